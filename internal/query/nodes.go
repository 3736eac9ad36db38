// This file tests the nodes of a decoded graph. For a term with steps, a node matches if any
// neighbour along the first step matches the rest of the term. The verdict on each neighbour
// is remembered for each step.

package query

import (
	"slices"
	"strconv"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/summary"
)

// Tester tests the nodes of one graph. It is for one goroutine.
type Tester struct {
	tests []*termTest
	graph *ir.Graph
	facts *summary.Index
	// reached holds the verdicts on neighbours, by each node's place. Without it, a chain of steps
	// would take time exponential in its length.
	reached map[remainingTerm][]verdict
}

// remainingTerm is what remains of a term after some of its steps.
type remainingTerm struct {
	termTest *termTest
	taken    int
}

type verdict uint8

const (
	untested verdict = iota
	met
	unmet
)

// In returns the tester of a graph's nodes.
func (m *Matcher) In(g *ir.Graph) *Tester {
	return &Tester{tests: m.tests, graph: g, facts: summary.NewIndex(g), reached: map[remainingTerm][]verdict{}}
}

// Matches reports whether a node meets all the terms on nodes.
func (r *Tester) Matches(n *ir.Node) bool {
	for _, t := range r.tests {
		if !t.IsOnGraphs() && !r.meets(remainingTerm{termTest: t}, n) {
			return false
		}
	}
	return true
}

func (r *Tester) meets(l remainingTerm, n *ir.Node) bool {
	if l.taken == len(l.termTest.steps) {
		return r.hasMatch(l.termTest, n) != l.termTest.negated
	}
	rest := remainingTerm{l.termTest, l.taken + 1}
	for neighbour := range l.termTest.steps[l.taken].neighbours(r.graph, n) {
		if r.neighbourMeets(rest, neighbour) {
			return true
		}
	}
	return false
}

func (r *Tester) neighbourMeets(l remainingTerm, n *ir.Node) bool {
	verdicts := r.reached[l]
	if verdicts == nil {
		verdicts = make([]verdict, len(r.graph.Nodes))
		r.reached[l] = verdicts
	}
	if verdicts[n.Place] == untested {
		verdicts[n.Place] = unmet
		if r.meets(l, n) {
			verdicts[n.Place] = met
		}
	}
	return verdicts[n.Place] == met
}

// hasMatch reports whether any value of the node's field passes the comparison.
func (r *Tester) hasMatch(t *termTest, n *ir.Node) bool {
	switch t.field {
	case fieldID:
		return t.matches(strconv.Itoa(int(n.ID)))
	case fieldClass:
		return t.matchesClass(n.ClassName())
	case fieldLabel:
		return t.matchesItem(n.AppendLabel(nil))
	case fieldKind:
		return slices.ContainsFunc(t.wanted, func(kind summary.Kind) bool { return r.facts.Is(n, kind) })
	case fieldSource:
		return slices.ContainsFunc(r.facts.Sources(n), func(source string) bool { return t.matchesItem([]byte(source)) })
	case fieldDepth:
		_, depth := summary.Heat(r.graph, n)
		return t.matchesFigure(depth)
	case fieldFreq:
		freq, _ := summary.Heat(r.graph, n)
		return t.matchesFigure(freq)
	case fieldMeasured:
		measured := summary.Measured(r.graph, n)
		return measured != "" && t.matches(measured)
	}
	for _, prop := range n.Props {
		if (t.field == fieldAny || prop.Key == t.key) && t.matchesValue(prop.Value) {
			return true
		}
	}
	return false
}
