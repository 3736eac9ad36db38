// This file has the pass over the graphs of a compilation. Timelines, histories and the table of
// a run's phases are all made by it.

package compare

import (
	"cmp"
	"context"

	"bgvfs/internal/graal/ir"
)

// Phase is a graph that is decoded when it is needed, with its number and what to call it.
type Phase struct {
	Index int
	Title string
	Load  func(context.Context) (*ir.Graph, error)
}

// Start stands for the empty graph before a compilation's first phase.
var Start = Phase{Index: -1, Load: func(context.Context) (*ir.Graph, error) { return ir.Empty, nil }}

// walk decodes each phase in turn. It visits the graph together with the latest earlier graph of
// its kind, or ir.Empty, so that a tree among the IR does not count as a change.
func walk(ctx context.Context, phases []Phase, visit func(position int, before, after *ir.Graph)) error {
	latest := map[ir.Kind]*ir.Graph{}
	for position, phase := range phases {
		if err := ctx.Err(); err != nil {
			return err
		}
		g, err := phase.Load(ctx)
		if err != nil {
			return err
		}
		kind := g.Kind()
		visit(position, cmp.Or(latest[kind], ir.Empty), g)
		latest[kind] = g
	}
	return nil
}

// Step is how much one phase changed.
type Step struct {
	Effect
	Index              int
	Title              string
	Nodes              int
	Calls, Allocations int
	// Origin is the position of the latest step up to this one that changed anything on which
	// a listing depends. The graphs of both steps have the same code.
	Origin int
}

// Timeline returns a step for each phase. If found is not nil, it is given each graph that is its
// own origin, so that the caller need not decode that graph again.
func Timeline(ctx context.Context, phases []Phase, found func(position int, g *ir.Graph)) ([]Step, error) {
	steps := make([]Step, len(phases))
	latest := map[ir.Kind]Step{}
	err := walk(ctx, phases, func(position int, before, after *ir.Graph) {
		kind := after.Kind()
		step, hasEarlier := latest[kind]
		step.Index = phases[position].Index
		step.Title = phases[position].Title
		step.Effect = EffectOf(before, after)
		if !hasEarlier || step.Effect != (Effect{}) || !after.HasScheduleOf(before) {
			step.Origin = position
			step.Nodes = len(after.Nodes)
			step.Calls = len(after.Calls())
			step.Allocations = len(after.Allocations())
			if found != nil {
				found(position, after)
			}
		}
		steps[position] = step
		latest[kind] = step
	})
	return steps, err
}
