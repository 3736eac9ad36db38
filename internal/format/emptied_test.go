package format

import (
	"io"
	"strings"
	"testing"

	"bgvfs/testdata"
)

func TestJSONWithEmptyGroupsWarns(t *testing.T) {
	text := []byte(`{"format":"bgv","groups":[{"name":"a"},{"name":"b","parent":0},{"name":"c","parent":0},{"name":"d"}],
		"graphs":[{"title":"x","group":1}]}`)
	remarks, err := Convert(io.Discard, inspect(t, text, ""), Target{Format: BGV})
	testdata.Must(t, err)
	testdata.Same(t, "the warnings for JSON", strings.Join(remarks.Warnings, "\n"),
		`the output holds the names and properties of 2 groups with no graph: "c", "d"; to cut a dump without them, use keep`)

	remarks, err = Convert(io.Discard, inspect(t, convert(t, text, Target{Format: BGV}), ""), Target{Format: BGV})
	testdata.Must(t, err)
	testdata.Same(t, "the number of warnings for BGV", len(remarks.Warnings), 0)
}
