package dump

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/testdata"
)

func TestANullCheckIsFoundInTheTierBefore(t *testing.T) {
	const (
		guard = `"nodes": [{"id": 8, "class": "GuardNode", "props": {"reason": "NullCheckException",
			"nodeSourcePosition": {"position": {"method": {"class": "A", "name": "f", "params": [], "returns": "V"}, "bci": 2}}}}]`
		trap = `"nodes": [{"id": 3, "class": "ReadNode", "props": {"deoptReasonAndAction": "int[-2059|0x]"}}]`
		text = `{"format": "bgv",
		"groups": [{"name": "A.f()"}, {"name": "phases", "parent": 0}, {"name": "B.g()"}],
		"graphs": [
			{"title": "After high tier", "group": 0, ` + guard + `},
			{"title": "within a tier", "group": 1, ` + trap + `},
			{"title": "After low tier", "group": 0, ` + trap + `},
			{"title": "After low tier", "group": 2, ` + trap + `}]}`
	)
	var data bytes.Buffer
	testdata.Must(t, bgv.FromJSON(&data, func() (io.Reader, error) { return strings.NewReader(text), nil }, bgv.Version{}))
	hasSource := lists.Map(answers(t, 1, 3, open(t, data.Bytes()).Graph), func(g *ir.Graph) bool { return g.Deopts()[0].Origin != nil })
	testdata.Same(t, "checks with a source", hasSource, []bool{true, true, false})
}
