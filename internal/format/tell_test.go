package format

import (
	"testing"

	"bgvfs/index"
	"bgvfs/testdata"
)

func TestWeights(t *testing.T) {
	dumps := samples(t)
	capture, graphs := string(dumps[MIX]), string(dumps[BGV])
	for _, c := range []struct {
		content, suggested string
		weight             Weight
		want               string
	}{
		{graphs, MIX, Forced, MIX},
		{graphs, MIX, Presumed, BGV},
		{capture, "", Presumed, MIX},
		{capture, BGV, Presumed, MIX},
		{`{"a":1}`, "", Presumed, JSON},
		{`{"a":1}`, MIX, Presumed, JSON},
		{"{}", "", Presumed, JSON},
		{"[[]{}]", UBJSON, Presumed, UBJSON},
		{"[1, 2]", UBJSON, Presumed, JSON},
		{"{'a': 1}", UBJSON, Presumed, JSON},
		{"42", MIX, Presumed, JSON},
		{"T", "", Presumed, UBJSON},
		{"hello", BGV, Presumed, BGV},
		{`{"a":1}`, UBJSON, Forced, UBJSON},
		{"{}", JSON, Presumed, JSON},
		{"{}", UBJSON, Presumed, UBJSON},
		{"{}\n", UBJSON, Hinted, JSON},
		{"BI", BGV, Presumed, BGV},
		{"", MIX, Presumed, MIX},
		{"\x00\x00", MIX, Hinted, MIX},
	} {
		head := []byte(c.content[:min(len(c.content), index.HeadSize)])
		if got := Tell(head, Named(c.suggested), c.weight).Name; got != c.want {
			t.Errorf("%.20q with %q at weight %d is taken for %s, want %s", head, c.suggested, c.weight, got, c.want)
		}
	}
}

func TestEachSampleStartsOneFormat(t *testing.T) {
	contents := samples(t)
	contents[JSON] = []byte(`{"a":1}`)
	for _, row := range table {
		testdata.Same(t, "the row named "+row.Name, Named(row.Name) == row, true)
		for _, other := range table {
			testdata.Same(t, row.Name+" starts as "+other.Name, other.starts(contents[row.Name]), other == row)
		}
	}
}
