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
	for phase, err := range phases {
		if err != nil {
			return nil, err
		}
		g := phase.Graph
		kind := g.Kind()
		d := Phases(cmp.Or(latest[kind], ir.Empty), g)
		steps = append(steps, Step{
			Index: phase.Index, Title: phase.Title, Added: len(d.Added), Removed: len(d.Removed), Changed: len(d.Changed),
			Nodes: len(g.Nodes), Calls: len(g.Calls()), Allocations: len(g.Allocations()),
		})
		latest[kind] = g
	}
	return steps, nil
}
