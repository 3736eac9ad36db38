package bgv

import (
	"bytes"
	"slices"
	"testing"

	"bgvfs/testdata"
)

func TestABadReferenceSpoilsOneValue(t *testing.T) {
	undefined := func(kind poolKind) []byte { return wire(kind, u16(7000)) }
	for want, value := range map[string][]byte{
		"String <bad pool reference: pool slot 7000 is used before it is defined>":      undefined(kindString),
		"String <bad pool reference: part of this value is missing>":                    define(1, kindEnum, undefined(kindClass), 0),
		"Signature (<bad pool reference: pool slot 7000 is used before it is defined>)": define(1, kindSignature, u16(1), undefined(kindString), defined(2, "")),
	} {
		data := slices.Concat(kinds(t), graphWith(wire(byte(tagPool), value)), graphWith([]byte{tagTrue}))
		records, err := decodeAll(data)
		testdata.WantError(t, err, "pool slot 7000 is used before it is defined, so that value is marked")
		graphs := graphsOf(records)
		wantProps(t, graphs[len(graphs)-2].Props, map[string]string{"key": want})
		wantProps(t, graphs[len(graphs)-1].Props, map[string]string{"key": "Bool true"})

		// A scan that stops within each record in turn must come to the same.
		store := testdata.NewStore(data)
		summary, scanErr := Scan(bytes.NewReader(kinds(t)), store)
		for cut := len(kinds(t)) + 1; cut <= len(data) && scanErr == nil; cut++ {
			summary, scanErr = Resume(bytes.NewReader(data[summary.End:cut]), store, summary, store.Get)
		}
		testdata.Must(t, scanErr)
		testdata.Same(t, "damage", summary.Damage.Error(), err.Error())
		a, c := open(t, store, summary)
		sameContent(t, content(archived(t, a, c)), content(records))
		checkSieve(t, a, c)
	}
}

func TestTheCaseOfABadReference(t *testing.T) {
	for _, path := range testdata.Cases(t, "sources/bad-pool-reference.bgv.gz") {
		data := load(t, path)
		records, err := decodeAll(data)
		testdata.WantError(t, err, "in graph 39")
		a, c := scan(t, data)
		testdata.Same(t, "graphs", c.NumGraphs(), 55)
		sameContent(t, content(archived(t, a, c)), content(records))
	}
}

func TestAnUnknownMinorVersionIsRead(t *testing.T) {
	known := samples(t)["shop.bgv"]
	later := slices.Clone(known)
	later[len(Magic)+1] = 1
	a, c := scan(t, later)
	testdata.Same(t, "version", a.Summary().Version, Version{7, 1})
	testdata.Same(t, "export", bytes.Equal(archivedJSON(t, a, c), toJSON(t, known)), true)
	testdata.Same(t, "conversion", bytes.Equal(toJSON(t, later), toJSON(t, known)), true)
	_, err := decodeAll([]byte("BIGV\x08\x01"))
	testdata.WantError(t, err, "unknown BGV version 8.1")
}
