package beside_test

import (
	"strings"
	"testing"

	"bgvfs/internal/graal/beside"
	"bgvfs/internal/graal/beside/besidetest"
	"bgvfs/testdata"
)

const (
	wholeTree = `{"methodName": "A.f()", "compilationId": "7", "inliningTree": {"methodName": "A.f()", "reason": null,` +
		` "invokes": [{"methodName": "A.g()", "callsiteBci": 3, "reason": ["too large"]}]}`
	wholeLine = wholeTree + `, "optimizationTree": {}}` + "\n"
)

func loggedTrees(t *testing.T, log string) []beside.LoggedCall {
	t.Helper()
	trees, err := beside.InliningTrees(t.Context(), besidetest.File("1", beside.OptimizationLog, log), "7")
	testdata.Must(t, err)
	return trees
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
		trees := loggedTrees(t, c.log)
		testdata.Same(t, name, len(trees), c.trees)
		for _, tree := range trees {
			testdata.Same(t, name, tree.Calls[0].Reasons, []string{"too large"})
		}
	}
}

func FuzzOptimizationLog(f *testing.F) {
	f.Add(wholeLine)
	f.Fuzz(func(t *testing.T, damage string) {
		before := len(loggedTrees(t, damage))
		testdata.Same(t, "trees", len(loggedTrees(t, damage+"\n"+wholeLine)), before+1)
	})
}
