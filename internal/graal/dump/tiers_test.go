package dump

import (
	"strings"
	"testing"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/testdata"
)

const (
	guard = `"nodes": [{"id": 8, "class": "GuardNode", "props": {"reason": "NullCheckException",
			"nodeSourcePosition": {"position": {"method": {"class": "A", "name": "f", "params": [], "returns": "V"}, "bci": 2}}}}]`
	trap = `"nodes": [{"id": 3, "class": "ReadNode", "props": {"deoptReasonAndAction": "int[-2059|0x]"}}]`
)

func TestANullCheckIsFoundInTheTierBefore(t *testing.T) {
	const (
		text = `{"format": "bgv",
		"groups": [{"name": "A.f()"}, {"name": "phases", "parent": 0}, {"name": "B.g()"}],
		"graphs": [
			{"title": "After high tier", "group": 0, ` + guard + `},
			{"title": "within a tier", "group": 1, ` + trap + `},
			{"title": "After low tier", "group": 0, ` + trap + `},
			{"title": "After low tier", "group": 2, ` + trap + `}]}`
	)
	testdata.Same(t, "checks with a source", haveSources(t, text, 1, 3), []bool{true, true, false})
}

func TestALongChainOfTiersIsNotFollowed(t *testing.T) {
	chain := func(length int) string {
		graphs := strings.Repeat(`, {"title": "After mid tier", `+trap+`}`, length)
		return `{"format": "bgv", "graphs": [{"title": "After high tier", ` + guard + `}` + graphs + `]}`
	}
	testdata.Same(t, "the end of a short chain", haveSources(t, chain(3), 3, 3), []bool{true})
	testdata.Same(t, "the end of a long chain", haveSources(t, chain(50), 50, 50), []bool{false})
}

// haveSources tells for some graphs of a dump whether their first deoptimization has a source.
func haveSources(t *testing.T, document string, first, last int) []bool {
	graphs := answers(t, first, last, openJSON(t, document).Graph)
	return lists.Map(graphs, func(g *ir.Graph) bool { return g.Deopts()[0].Origin != nil })
}
