package compare

import (
	"cmp"
	"iter"

	"bgvfs/internal/graal/ir"
)

// Step is how much one phase changed.
type Step struct {
	Effect
	Index              int
	Title              string
	Nodes              int
	Calls, Allocations int
}

// Timeline returns a step for each graph of a group. Each graph is compared with the latest
// earlier graph of its kind, so that a tree among the IR does not count as a change.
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

		step := Step{Index: phase.Index, Title: phase.Title, Effect: EffectOf(before, g), Nodes: len(g.Nodes)}
		if g.SharesNodesWith(before) {
			step.Calls = latestSteps[kind].Calls
			step.Allocations = latestSteps[kind].Allocations
		} else {
			step.Calls = len(g.Calls())
			step.Allocations = len(g.Allocations())
		}
		steps = append(steps, step)
		latest[kind] = g
		latestSteps[kind] = step
	}
	return steps, nil
}
