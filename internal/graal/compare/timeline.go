package compare

import "iter"

// Step is how much one phase changed.
type Step struct {
	Index                   int
	Title                   string
	Added, Removed, Changed int
	Nodes                   int
	Calls, Allocations      int
}

// Timeline returns a step for each graph of a group.
func Timeline(phases iter.Seq2[Phase, error]) (steps []Step, err error) {
	before := Start
	for phase, err := range phases {
		if err != nil {
			return nil, err
		}
		g := phase.Graph
		d := Phases(before.Graph, g)
		steps = append(steps, Step{
			Index: phase.Index, Title: phase.Title, Added: len(d.Added), Removed: len(d.Removed), Changed: len(d.Changed),
			Nodes: len(g.Nodes), Calls: len(g.Calls()), Allocations: len(g.Allocations()),
		})
		before = phase
	}
	return steps, nil
}
