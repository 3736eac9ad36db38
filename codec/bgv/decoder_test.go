package bgv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"bgvfs/codec"
	"bgvfs/testdata"
)

func TestSamples(t *testing.T) {
	for name, data := range samples(t) {
		t.Run(name, func(t *testing.T) { sameEverywhere(t, data) })
	}
}

func TestEveryKindAsText(t *testing.T) {
	g := graphsOf(decode(t, kinds(t)))[0]
	sum := &g.Nodes[2]
	wantProps(t, sum.Props, map[string]string{
		"string": "String größe\t\"1\"", "bytes": "String a\xff", "null": "<nil> null", "bool": "Bool true", "int": "Int -7",
		"long": "Long -9223372036854775808", "double": "Double 2.0", "zero": "Double -0.0", "float": "Float 0.3",
		"nan": "Double NaN", "odd nan": "Float NaN", "infinity": "Double -Infinity",
		"ints": "Ints 1, 2", "no ints": "Ints null", "doubles": "Doubles 0.25, 3.0", "list": "List a, null, LARGE",
		"enum": "Enum SMALL", "class": "Class shop.Till", "enum class": "Class shop.Size", "field": "Field shop.Till.cents",
		"method": "Method shop.Till.price(java.lang.String, int[])", "signature": "Signature (byte[][])boolean",
		"position": "Position shop.Till.price(Till.java:12) bci=0, shop.Till.add(Till.java:30) bci=4, ruby till.rb:2",
		"node":     "NodeRef 0-Start", "node class": "NodeClass shop.SumNode", "graph": "Graph graph of 1 nodes",
	})
	var edges []string
	for edge := range sum.Edges() {
		edges = append(edges, fmt.Sprint(edge.Port.Name, edge.Index, edge.To))
	}
	if want := []string{"values0 2", "values2 0", "x-1 99"}; !slices.Equal(edges, want) {
		t.Errorf("the edges are %q, want %q", edges, want)
	}
}

func TestTitles(t *testing.T) {
	phase := complete(t, &Class{Name: "org.graalvm.InliningPhase$Inner"})
	for want, g := range map[string]Graph{
		"100%s literal":       {Format: "100%s literal"},
		"After Inlining 50%":  {Format: "After %s %d%%", Args: []Value{phase, Int(50)}},
		"b a":                 {Format: "%2$s %1$s", Args: []Value{newString("a"), newString("b")}},
		"ffffffff 0.50 [  A]": {Format: "%x %.2f [%3S]", Args: []Value{Int(-1), Double(0.5), newString("a")}},
		"null %s %":           {Format: "%s %s %", Args: []Value{nil}},
	} {
		if got := g.Title(); got != want {
			t.Errorf("%q gives %q, want %q", g.Format, got, want)
		}
	}
}

func TestLabels(t *testing.T) {
	n := graphsOf(decode(t, kinds(t)))[0].Nodes[2]
	n.Props = append(n.Props, Prop{"rawvalue", newString("a lo...")}, Prop{"toString", newString("a long one")})
	for template, want := range map[string]string{
		"":                            "Sum",
		"{i#values} {p#absent}":       "2, 0 ?",
		"{p#method/s}, {p#method/m}":  "Till.price, shop.Till.price",
		"{p#method/l}":                "shop.Till.price(java.lang.String, int[])",
		"{p#field/s} {p#class/s} {x}": "Till.cents Till {x}",
		"C({p#rawvalue}) {":           "C(a long one) {",
	} {
		class := *n.Class
		class.Template, n.Class = template, &class
		if got := string(n.AppendLabel(nil)); got != want {
			t.Errorf("%q gives %q, want %q", template, got, want)
		}
	}
}

func TestConcatenatedStreams(t *testing.T) {
	old, _ := invent(t, 3, 10)
	leftOpen := wire(header, byte(tokenGroup), defined(0, "open"), null, null, 0, u16(0))
	data := slices.Concat(old, leftOpen, kinds(t), old)
	want := slices.Concat(decode(t, old), decode(t, leftOpen), decode(t, kinds(t)), decode(t, old))
	sameContent(t, content(decode(t, data)), content(want))
	sameEverywhere(t, data)
}

func TestCutAtEveryByte(t *testing.T) {
	data := kinds(t)
	whole, clean := decode(t, data), 0
	for cut := range data {
		records, err := decodeAll(data[:cut])
		if cut < len(header) {
			testdata.WantError(t, err, []string{"is empty", "header is cut short"}[min(cut, 1)])
			continue
		}
		var damage *codec.Damage
		if err == nil {
			clean++
		} else if !errors.As(err, &damage) || !damage.Truncated || damage.Offset != int64(cut) {
			t.Fatalf("cut at %d: %v", cut, err)
		}
		want := content(whole[:len(records)])
		sameContent(t, content(records), want)

		a, c := scan(t, data[:cut])
		sameContent(t, content(archived(t, a, c)), want)
		var text bytes.Buffer
		if exportErr := ToJSON(&text, opener(data[:cut])); fmt.Sprint(exportErr, a.Summary().Damage) != fmt.Sprint(err, damage) {
			t.Fatalf("cut at %d: the decoder says %v, the scan %v, the export %v", cut, err, a.Summary().Damage, exportErr)
		}
		sameContent(t, content(decode(t, fromJSON(t, text.Bytes(), Version{}))), want)
	}
	if want := len(whole) + 2; clean != want { // before each record, and each closing of the two groups
		t.Errorf("%d cuts passed for a clean end, want %d", clean, want)
	}
}

func TestReadErrorIsTheCause(t *testing.T) {
	failing := io.MultiReader(iotest.OneByteReader(bytes.NewReader(kinds(t)[:400])), iotest.ErrReader(errors.New("bad checksum")))
	summary, err := Scan(failing, testdata.NewStore(nil))
	testdata.Must(t, err)
	testdata.WantError(t, summary.Damage, "corrupt at byte 400, in graph 0: bad checksum")
}

func TestCorruptionKeepsWhatPrecedesIt(t *testing.T) {
	good := kinds(t)
	for want, tail := range map[string][]byte{
		"unknown record type 9":          {9},
		"closed, but none is open":       {tokenClose},
		"unknown BGV version 9.0":        []byte("BIGV\x09\x00"),
		"negative count -2":              wire(byte(tokenGraph), 0, -2),
		"unknown value tag 9":            graphWith([]byte{9}),
		"unknown pool tag 11":            graphWith([]byte{tagPool, 11}),
		"unknown array element tag 2":    graphWith(wire(byte(tagArray), byte(tagLong), 0)),
		"expected a class, found null":   graphWith(wire(byte(tagPool), define(1, kindEnum, null, 0))),
		"enum E has no constant 3":       graphWith(wire(byte(tagPool), define(1, kindEnum, define(2, kindClass, "E", byte(1), 0), 3))),
		"expected a name, found a class": graphWith(wire(byte(tagPool), define(1, kindSignature, u16(0), define(2, kindClass, "C", byte(0))))),
	} {
		data := slices.Concat(good, tail)
		records, err := decodeAll(data)
		testdata.WantError(t, err, want)
		sameContent(t, content(records), content(decode(t, good)))
		a, _ := scan(t, data)
		if s := a.Summary(); s.Damage == nil || s.Damage.Truncated || s.Damage.Error() != err.Error() || s.End != int64(len(good)) {
			t.Errorf("%s: the scan ends at %d with %v", want, s.End, s.Damage)
		}
	}
}

func TestNotADump(t *testing.T) {
	if _, err := Scan(bytes.NewReader([]byte("hello")), discardRecords{}); !errors.Is(err, ErrNotBGV) {
		t.Errorf("got %v", err)
	}
}
