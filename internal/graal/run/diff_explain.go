package run

import (
	"cmp"
	"context"

	"bgvfs/internal/align"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/lists"
)

const maxCauses = 4

// Side is one of the two runs.
type Side string

// The sides, as the rows name them.
const (
	A Side = "a"
	B Side = "b"
)

// Step is a phase, with the graph that each side has after it.
type Step struct {
	A, B Graph
	// Only names the side that ran the phase, if the other side did not. The other
	// side's graph is then the latest graph that it had before this step.
	Only Side
}

// Title returns the phase's title. If both sides ran a phase in this step, it returns
// the title on side A.
func (s Step) Title() string {
	if s.Only == B {
		return s.B.Title()
	}
	return s.A.Title()
}

// stepsOf aligns the phases of two compilations by their titles. In a step that only
// one side ran, the other side stays at its last graph. There is no step before both
// sides have a graph.
func stepsOf(p pair) []Step {
	a := phasesOf(p.a)
	b := phasesOf(p.b)
	var steps []Step
	reached := align.Pair{A: align.None, B: align.None}
	for _, ran := range align.Pairs(len(a), len(b), align.Nearest(lists.Map(a, Graph.Title), lists.Map(b, Graph.Title))) {
		reached = align.Pair{A: max(reached.A, ran.A), B: max(reached.B, ran.B)}
		if reached.A == align.None || reached.B == align.None {
			continue
		}
		step := Step{A: a[reached.A], B: b[reached.B]}
		switch {
		case ran.B == align.None:
			step.Only = A
		case ran.A == align.None:
			step.Only = B
		}
		steps = append(steps, step)
	}
	return steps
}

// explain returns how a pair differs, or nil if its last graphs are the same after all.
func (c *comparer) explain(p pair) (*Change, error) {
	steps := stepsOf(p)
	last := len(steps) - 1
	change := &Change{Method: p.a.Method, Tier: cmp.Or(p.a.Tier, p.b.Tier), Last: steps[last], pair: p}
	delta := c.delta(steps[last])
	if delta == nil {
		return nil, c.err
	}
	change.A = figuresOf(delta.Before)
	change.B = figuresOf(delta.After)
	change.Unmatched = len(delta.Added) + len(delta.Removed)
	change.Altered = len(delta.Changed)

	// Graphs can differ and converge again, so a bisection would not find the earliest.
	first := 0
	var early *compare.Delta
	for ; first < last; first++ {
		if early = c.delta(steps[first]); early != nil {
			break
		}
	}
	change.First = steps[first]
	if lasting := c.lastingFrom(steps, first); lasting != first {
		change.Lasting = &steps[lasting]
		early = c.delta(steps[lasting])
	}
	change.Causes = delta.Causes(maxCauses, early)
	change.shareable = delta.Shareable(change.Causes)
	return change, c.err
}

// lastingFrom returns the step from which the graphs differ to the end, given the first step in
// which they differ.
func (c *comparer) lastingFrom(steps []Step, first int) int {
	for i := len(steps) - 2; i > first; i-- {
		// Graphs of different sizes need no decoding.
		if steps[i].A.Nodes() == steps[i].B.Nodes() && c.delta(steps[i]) == nil {
			return i + 1
		}
	}
	return first
}

// delta returns how the graphs of a step differ, or nil if they do not.
func (c *comparer) delta(step Step) *compare.Delta {
	a := c.load(step.A)
	b := c.load(step.B)
	if c.err != nil || len(a.Nodes) == len(b.Nodes) && c.structure.Fingerprint(a) == c.structure.Fingerprint(b) {
		return nil
	}
	if delta := c.structure.Delta(a, b); delta.Differs() {
		return delta
	}
	return nil
}

// causesBetween returns the differences that tell most about the last graphs of two compilations,
// or nothing if those graphs are the same. It decodes no other graph.
func causesBetween(ctx context.Context, earlier, later *Compilation) ([]compare.Cause, error) {
	c := newComparer(ctx, false)
	if delta := c.delta(Step{A: lastOf(earlier), B: lastOf(later)}); delta != nil {
		return delta.Causes(maxCauses, nil), nil
	}
	return nil, c.err
}
