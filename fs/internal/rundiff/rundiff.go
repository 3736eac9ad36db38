// Package rundiff finds which compilations differ between two runs, and from which phase.
package rundiff

import (
	"cmp"
	"context"
	"slices"

	"bgvfs/fs/internal/runs"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/parallel"
)

// Result is how two runs differ.
type Result struct {
	Same         int
	Changed      []Change // the largest first
	OnlyA, OnlyB []*runs.Compilation
}

// Differs reports whether any compilation changed, or has no partner.
func (r *Result) Differs() bool { return len(r.Changed)+len(r.OnlyA)+len(r.OnlyB) > 0 }

// Change is a pair of compilations whose last graphs differ.
type Change struct {
	Method string
	// First is the earliest step after which they differ, and Causes tell how.
	First  Step
	Causes []compare.Cause
	// Lasting is set if they are the same again after First. From this step on they are not.
	Lasting *Step
	// A and B are of the last graphs.
	A, B Figures
	// Unmatched and Altered count nodes of the last graphs: those with no partner, and those unlike theirs.
	Unmatched, Altered int
}

// Figures are what a graph holds.
type Figures struct{ Nodes, Allocations, Calls int }

func figuresOf(g *ir.Graph) Figures {
	return Figures{len(g.Nodes), len(g.Allocations()), len(g.Calls())}
}

// Compare compares two runs on every core, each of which holds two graphs at a time.
func Compare(ctx context.Context, a, b []*runs.Compilation, withProfiles bool) (*Result, error) {
	pairings, err := parallel.Map(byMethod(a, b), func(m *method) (pairing, error) {
		return newComparer(ctx, withProfiles).pair(m)
	})
	if err != nil {
		return nil, err
	}
	result := &Result{}
	var suspects []pair
	for _, p := range pairings {
		result.Same += p.same
		result.OnlyA = append(result.OnlyA, p.onlyA...)
		result.OnlyB = append(result.OnlyB, p.onlyB...)
		suspects = append(suspects, p.suspects...)
	}
	changes, err := parallel.Map(suspects, func(p pair) (*Change, error) {
		return newComparer(ctx, withProfiles).explain(p)
	})
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		if change == nil {
			result.Same++
		} else {
			result.Changed = append(result.Changed, *change)
		}
	}
	slices.SortStableFunc(result.Changed, func(x, y Change) int {
		return cmp.Or(y.Unmatched-x.Unmatched, y.Altered-x.Altered)
	})
	return result, nil
}

// comparer compares graphs for one goroutine.
type comparer struct {
	ctx       context.Context
	structure *compare.Structure
}

func newComparer(ctx context.Context, withProfiles bool) *comparer {
	return &comparer{ctx, compare.NewStructure(withProfiles)}
}

func (c *comparer) visit(g runs.Graph, visit func(*ir.Graph)) error {
	return g.Visit(c.ctx, visit)
}

// phasesOf returns the graphs to compare, of which there is at least one. Trees
// stand in where no IR was dumped.
func phasesOf(c *runs.Compilation) []runs.Graph {
	if len(c.Phases) > 0 {
		return c.Phases
	}
	return c.Graphs
}

func lastOf(c *runs.Compilation) runs.Graph {
	phases := phasesOf(c)
	return phases[len(phases)-1]
}
