package rundiff

import (
	"cmp"

	"bgvfs/fs/internal/runs"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/ir"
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
	A, B runs.Graph
	// Only is set if just one side has the phase. The other's graph is then its latest.
	Only Side
}

// Title returns the phase's title. If both sides ran one and their titles differ, it is A's.
func (s Step) Title() string {
	if s.Only == B {
		return s.B.Title()
	}
	return s.A.Title()
}

func stepsOf(p pair) []Step {
	a := phasesOf(p.a)
	b := phasesOf(p.b)
	var steps []Step
	for _, at := range align(titles(a), titles(b)) {
		step := Step{A: a[at.a], B: b[at.b]}
		switch {
		case !at.ranB:
			step.Only = A
		case !at.ranA:
			step.Only = B
		}
		steps = append(steps, step)
	}
	return steps
}

func titles(graphs []runs.Graph) []string {
	all := make([]string, len(graphs))
	for i, g := range graphs {
		all[i] = g.Title()
	}
	return all
}

// explain returns how a pair differs, or nil if its last graphs are the same after all.
func (c *comparer) explain(p pair) (*Change, error) {
	steps := stepsOf(p)
	last := len(steps) - 1
	change := &Change{Method: p.a.Method}
	differs, err := c.differs(steps[last], func(d *compare.Delta) {
		change.A = figuresOf(d.Before)
		change.B = figuresOf(d.After)
		change.Unmatched = len(d.Added) + len(d.Removed)
		change.Altered = len(d.Changed)
	})
	if err != nil || !differs {
		return nil, err
	}

	// Graphs can differ and converge again, so a bisection would not find the earliest.
	first := 0
	for ; first <= last; first++ {
		differs, err := c.differs(steps[first], func(d *compare.Delta) { change.Causes = d.Causes(maxCauses) })
		if err != nil {
			return nil, err
		}
		if differs {
			break
		}
	}
	change.First = steps[first]

	for i := last - 1; i > first; i-- {
		if steps[i].A.Nodes() != steps[i].B.Nodes() {
			continue // known without decoding
		}
		differs, err := c.differs(steps[i], func(*compare.Delta) {})
		if err != nil {
			return nil, err
		}
		if !differs {
			change.Lasting = &steps[i+1]
			break
		}
	}
	return change, nil
}

// differs reports whether a step's graphs differ, and if so lends their delta to use.
func (c *comparer) differs(step Step, use func(*compare.Delta)) (differs bool, err error) {
	var errB error
	errA := c.visit(step.A, func(a *ir.Graph) {
		errB = c.visit(step.B, func(b *ir.Graph) {
			if len(a.Nodes) == len(b.Nodes) && c.structure.Fingerprint(a) == c.structure.Fingerprint(b) {
				return
			}
			delta := c.structure.Delta(a, b)
			differs = delta.Differs()
			if differs {
				use(delta)
			}
		})
	})
	return differs, cmp.Or(errA, errB)
}
