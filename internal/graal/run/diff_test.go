package run_test

import (
	"strings"
	"testing"

	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/run"
	"bgvfs/testdata"
)

// ending is a compilation of A.f() that ends by returning a constant.
type ending struct {
	constant, tier int
	entry          string
	outcome        run.Outcome
}

func runOf(t *testing.T, endings []ending) (all []*run.Compilation) {
	for i, e := range endings {
		c := compilationsOf(t, sourceOf(t, "a.bgv", testGroup{"1:A.f()", []int{e.constant}}))[0]
		c.Nth = i + 1
		c.Tier = e.tier
		c.Entry = e.entry
		c.Outcome = e.outcome
		all = append(all, c)
	}
	return all
}

func TestLikeIsPairedWithLike(t *testing.T) {
	for name, c := range map[string]struct {
		a, b []ending
		want []string
	}{
		"tiers": {
			[]ending{{constant: 100, tier: 1}, {constant: 7, tier: 2}}, []ending{{constant: 90, tier: 1}},
			[]string{"changed A.f() G G first=phase 0 nodes=2>2 allocs=0>0 calls=0>0 tier=1", "cause A.f() changed 1-Constant Constant - key=rawvalue a=100 b=90", "only-a A.f() G nth=2 nodes=2 tier=2"},
		},
		"an unknown tier": {[]ending{{tier: 2}}, []ending{{}}, nil},
		"entries":         {[]ending{{entry: "4"}}, []ending{{}}, []string{"only-a A.f() G nth=1 nodes=2", "only-b A.f() G nth=1 nodes=2"}},
		"unfinished": {
			[]ending{{constant: 1}}, []ending{{constant: 2, outcome: run.Unfinished}},
			[]string{"only-a A.f() G nth=1 nodes=2", "unfinished A.f() G nth=1 nodes=2 side=b last=phase 0"},
		},
		"failed": {
			[]ending{{constant: 1}}, []ending{{constant: 2, outcome: run.Failed}},
			[]string{"only-a A.f() G nth=1 nodes=2", "only-b A.f() G nth=1 nodes=2 outcome=failed"},
		},
	} {
		result, err := run.Compare(t.Context(), runOf(t, c.a), runOf(t, c.b), false, inlining.Refusals)
		testdata.Must(t, err)
		namer := func(run.Graph) string { return "G" }
		var rows []string
		for line := range strings.Lines(string(result.Text(namer, namer))) {
			if !strings.HasPrefix(line, "total") {
				rows = append(rows, strings.Join(strings.Fields(line), " "))
			}
		}
		testdata.Same(t, name, rows, c.want)
	}
}
