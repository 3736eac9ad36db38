package compare

import (
	"slices"

	"bgvfs/internal/graal/ir"
)

// Cause is one of the differences that tell most about a Delta. It holds no graph.
type Cause struct {
	Kind                EventKind // Added, Removed or Changed
	Node, Label, Source string    // of the graph after, if it was added, and else of that before
	Key, Old, New       string    // of a change
}

// weight orders differences, the most telling first.
type weight int

const (
	ofEffect   weight = iota // a node of the control flow, or a guard, comes or goes
	ofValue                  // a floating node does
	ofProperty               // of a node that is neither state nor plumbing
	// The rest usually follow from those above.
	ofPlumbing
	ofEdge
	ofState
)

func weightOfNode(n *ir.Node) weight {
	switch {
	case n.IsState():
		return ofState
	case n.IsPlumbing():
		return ofPlumbing
	case n.IsFixed() || n.IsGuard():
		return ofEffect
	}
	return ofValue
}

func weightOfChange(n *ir.Node, d Difference) weight {
	if d.either().kind != property {
		return max(weightOfNode(n), ofEdge)
	}
	return max(weightOfNode(n), ofProperty)
}

// Causes returns at most limit differences, the most telling first. Those of
// edges, states and plumbing are given only if there are no others.
func (d *Delta) Causes(limit int) []Cause {
	type candidate struct {
		weight     weight
		kind       EventKind
		node       *ir.Node
		difference Difference
	}
	var candidates []candidate
	for _, n := range d.Added {
		candidates = append(candidates, candidate{weight: weightOfNode(n), kind: Added, node: n})
	}
	for _, n := range d.Removed {
		candidates = append(candidates, candidate{weight: weightOfNode(n), kind: Removed, node: n})
	}
	for _, c := range d.Changed {
		for _, difference := range c.Differences {
			candidates = append(candidates, candidate{weightOfChange(c.Old, difference), Changed, c.Old, difference})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return int(a.weight - b.weight) })

	// No kind gets more than half at first, so that many added nodes do not hide the call that they replace.
	turns := map[EventKind]int{}
	var chosen, spare []candidate
	for _, c := range candidates {
		if c.weight > max(ofProperty, candidates[0].weight) {
			break
		}
		turns[c.kind]++
		if turns[c.kind] <= (limit+1)/2 {
			chosen = append(chosen, c)
		} else {
			spare = append(spare, c)
		}
	}
	chosen = append(chosen, spare...)
	chosen = chosen[:min(limit, len(chosen))]
	slices.SortStableFunc(chosen, func(a, b candidate) int { return int(a.weight - b.weight) })

	causes := make([]Cause, len(chosen))
	for i, c := range chosen {
		causes[i] = Cause{Kind: c.kind, Node: c.node.Name(), Label: c.node.Label(), Source: c.node.Source()}
		if c.kind == Changed {
			causes[i].Key = c.difference.Key
			causes[i].Old = c.difference.Old(d.Before)
			causes[i].New = c.difference.New(d.After)
		}
	}
	return causes
}
