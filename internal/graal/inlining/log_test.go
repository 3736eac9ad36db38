package inlining

import (
	"strings"
	"testing"

	"bgvfs/internal/graal/run/runtest"
	"bgvfs/testdata"
)

const (
	wholeTree = `{"methodName": "A.f()", "compilationId": "7", "inliningTree": {"methodName": "A.f()", "reason": null,` +
		` "invokes": [{"methodName": "A.g()", "callsiteBci": 3, "reason": ["too large"]}]}`
	wholeLine = wholeTree + `, "optimizationTree": {}}` + "\n"
)

func treesIn(t *testing.T, log string) []loggedCall { return loggedTrees(t.Context(), logOf(log), "7") }

func TestAGrowingLogIsReadOn(t *testing.T) {
	runtest.CheckReadingOn(t, LogKind, "\ufeff"+wholeLine+"other\n"+wholeLine)
}

func TestOptimizationLogGivesWhatIsWhole(t *testing.T) {
	for name, c := range map[string]struct {
		log   string
		trees int
	}{
		"two runs":           {wholeLine + wholeLine, 2},
		"BOM and CRLF":       {"\ufeff" + strings.ReplaceAll(wholeLine+wholeLine, "\n", "\r\n"), 2},
		"after a long line":  {strings.Repeat("x", 200_000) + "\n" + wholeLine, 1},
		"cut after the tree": {wholeTree, 1},
		"cut in the tree":    {wholeTree[:len(wholeTree)-1] + "\n" + wholeLine, 1},
		"another id":         {strings.Replace(wholeLine, "7", "77", 1), 0},
	} {
		trees := treesIn(t, c.log)
		testdata.Same(t, name, len(trees), c.trees)
		for _, tree := range trees {
			testdata.Same(t, name, tree.Calls[0].Reasons, []string{"too large"})
		}
	}
}

func FuzzOptimizationLog(f *testing.F) {
	f.Add(wholeLine)
	f.Fuzz(func(t *testing.T, damage string) {
		before := len(treesIn(t, damage))
		testdata.Same(t, "trees", len(treesIn(t, damage+"\n"+wholeLine)), before+1)
	})
}
