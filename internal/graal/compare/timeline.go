package compare

import (
	"cmp"
	"iter"

	"bgvfs/internal/graal/ir"
)

// Step is how much one phase changed.
type Step struct {
	Index                   int
	Title                   string
	Added, Removed, Changed int
	Nodes                   int
	Calls, Allocations      int
}

// Timeline returns a step for each graph of a group, from the last one of its kind.
func Timeline(phases iter.Seq2[Phase, error]) (steps []Step, err error) {
	latest := map[ir.Kind]*ir.Graph{}
	latestSteps := map[ir.Kind]Step{}
	for phase, err := range phases {
		if err != nil {
			return nil, err
		}
		g := phase.Graph
		kind := g.Kind()
		before := cmp.Or(latest[kind], ir.Empty)
		e := EffectOf(before, g)
		step := Step{Index: phase.Index, Title: phase.Title, Added: e.Added, Removed: e.Removed, Changed: e.Changed, Nodes: len(g.Nodes)}
		if g.SharesNodesWith(before) {
			step.Calls = latestSteps[kind].Calls
			step.Allocations = latestSteps[kind].Allocations
		} else {
			step.Calls = countCalls(g)
			step.Allocations = len(g.Allocations())
		}
		steps = append(steps, step)
		latest[kind] = g
		latestSteps[kind] = step
	}
	return steps, nil
}

func countCalls(g *ir.Graph) (calls int) {
	for _, n := range g.Nodes {
		if n.IsCall() {
			calls++
		}
	}
	return calls
}
