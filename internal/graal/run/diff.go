package run

import (
	"cmp"
	"context"
	"slices"

	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/parallel"
)

// Two runs are compared method by method. First the compilations of each method are
// paired (diff_pair.go). Then each pair whose last graphs differ is compared phase by
// phase, to find where the two sides part (diff_explain.go). Graphs are compared by their
// structure, so node ids, addresses and hashes do not count.

// Result is how two runs differ.
type Result struct {
	Same         int
	Changed      []Change // the largest first
	OnlyA, OnlyB []*Compilation
	// The last graph of an unfinished compilation is not its result, so it is not compared.
	UnfinishedA, UnfinishedB []*Compilation
	// FlagsA and FlagsB are the VM arguments that only that side has, masked as by [Compilation.Flags].
	FlagsA, FlagsB []string
}

// Differs reports whether any compilation changed, or has no partner.
func (r *Result) Differs() bool { return len(r.Changed)+len(r.OnlyA)+len(r.OnlyB) > 0 }

// Change is a pair of compilations whose last graphs differ.
type Change struct {
	Method string
	Tier   int
	// First is the earliest step after which the two sides' graphs differ.
	First, Last Step
	// Causes are differences that last to the end.
	Causes []compare.Cause
	// Lasting is set if the graphs are the same again at some step after First. It is then
	// the step from which they differ to the end.
	Lasting *Step
	// A and B are the figures of the last graphs.
	A, B Figures
	// Unmatched counts the nodes of the last graphs that have no partner on the other
	// side. Altered counts the nodes that differ from their partners.
	Unmatched, Altered int
}

// Figures are the numbers of nodes, allocations and calls in a graph.
type Figures struct{ Nodes, Allocations, Calls int }

func figuresOf(g *ir.Graph) Figures {
	return Figures{len(g.Nodes), len(g.Allocations()), len(g.Calls())}
}

// Compare compares two runs on every core, each of which holds two graphs at a time.
func Compare(ctx context.Context, a, b []*Compilation, withProfiles bool) (*Result, error) {
	result := &Result{}
	if err := result.compareFlags(ctx, a, b); err != nil {
		return nil, err
	}
	a, result.UnfinishedA = partition(a, isUnfinished)
	b, result.UnfinishedB = partition(b, isUnfinished)
	pairings, err := parallel.Map(ctx, byMethod(a, b), func(ctx context.Context, m *method) (pairing, error) {
		return newComparer(ctx, withProfiles).pair(m)
	})
	if err != nil {
		return nil, err
	}
	var suspects []pair
	for _, p := range pairings {
		result.Same += p.same
		result.OnlyA = append(result.OnlyA, p.onlyA...)
		result.OnlyB = append(result.OnlyB, p.onlyB...)
		suspects = append(suspects, p.suspects...)
	}
	changes, err := parallel.Map(ctx, suspects, func(ctx context.Context, p pair) (*Change, error) {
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

func isUnfinished(c *Compilation) bool { return c.Outcome == Unfinished }

// partition returns the compilations that fail a test, and those that pass it.
func partition(all []*Compilation, test func(*Compilation) bool) (failing, passing []*Compilation) {
	for _, c := range all {
		if test(c) {
			passing = append(passing, c)
		} else {
			failing = append(failing, c)
		}
	}
	return failing, passing
}

// comparer compares graphs for one goroutine.
type comparer struct {
	ctx       context.Context
	structure *compare.Structure
}

func newComparer(ctx context.Context, withProfiles bool) *comparer {
	return &comparer{ctx, compare.NewStructure(withProfiles)}
}

// phasesOf returns the graphs to compare, of which there is at least one. They are the
// compilation's phases, or all its graphs if it has no phases.
func phasesOf(c *Compilation) []Graph {
	if len(c.Phases) > 0 {
		return c.Phases
	}
	return c.Graphs
}

func lastOf(c *Compilation) Graph {
	phases := phasesOf(c)
	return phases[len(phases)-1]
}
