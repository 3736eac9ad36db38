package format

import (
	"testing"

	"bgvfs/index"
	"bgvfs/testdata"
)

func asked(format string) Clues   { return Clues{Origin: Given, Asked: Named(format)} }
func named(format string) Clues   { return Clues{Origin: Given, Name: "a." + format} }
func inInbox(format string) Clues { return Clues{Origin: InInbox, Asked: Named(format)} }

func TestCluesAgainstContent(t *testing.T) {
	dumps := samples(t)
	capture, graphs := string(dumps[MIX]), string(dumps[BGV])
	for _, c := range []struct {
		content string
		clues   Clues
		want    string
	}{
		{graphs, asked(MIX), MIX},
		{graphs, named(MIX), BGV},
		{capture, named(""), MIX},
		{capture, named(BGV), MIX},
		{`{"a":1}`, named(""), JSON},
		{`{"a":1}`, named(MIX), JSON},
		{"{}", named(""), JSON},
		{"[[]{}]", named(UBJSON), UBJSON},
		{"[1, 2]", named(UBJSON), JSON},
		{"{'a': 1}", named(UBJSON), JSON},
		{"42", named(MIX), JSON},
		{"T", named(""), UBJSON},
		{"hello", named(BGV), BGV},
		{`{"a":1}`, asked(UBJSON), UBJSON},
		{"{}", named(JSON), JSON},
		{"{}", named(UBJSON), UBJSON},
		{"{}\n", inInbox(UBJSON), JSON},
		{"BI", named(BGV), BGV},
		{"", named(MIX), MIX},
		{"\x00\x00", inInbox(MIX), MIX},
	} {
		head := []byte(c.content[:min(len(c.content), index.HeadSize)])
		if got := c.clues.tell(head).Name; got != c.want {
			t.Errorf("%.20q named %q, of origin %s, is taken for %s, want %s", head, c.clues.Name, c.clues.Origin, got, c.want)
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
