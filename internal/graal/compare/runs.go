package compare

import (
	"slices"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
)

// Runs compares graphs of two compilations, whose ids are unrelated. With all,
// nothing is masked or passed over.
func Runs(before, after *ir.Graph, all bool) *Delta {
	return byContent(before, after, all, map[uint64]uint64{})
}

func byContent(before, after *ir.Graph, all bool, digests map[uint64]uint64) *Delta {
	a := newSide(before, digests)
	b := newSide(after, digests)
	match(a, b)

	d := &Delta{Before: before, After: after}
	if all {
		d.OfGraph = propDifferences(before.Dumped.Props, after.Dumped.Props, anyKey)
	}
	for j, n := range b.Nodes {
		if b.partners[j] == unmatched {
			d.Added = append(d.Added, n)
		}
	}
	// An edge is unchanged if it leads to the partner of its old target.
	inA := a.identity(func(place int) int { return a.partners[place] })
	inB := b.identity(func(place int) int { return place })
	for i, old := range a.Nodes {
		if a.partners[i] == unmatched {
			d.Removed = append(d.Removed, old)
			continue
		}
		now := b.Nodes[a.partners[i]]
		found := unmaskedDifferences(old, now)
		if !all {
			masked := differences(a.mask.fields(old), b.mask.fields(now))
			d.Ignored += max(len(found)-len(masked), 0)
			found = masked
		}
		found = append(found, differences(edgeFields(old.Node, inA), edgeFields(now.Node, inB))...)
		if len(found) > 0 {
			d.Changed = append(d.Changed, Change{old, now, found})
		}
	}
	return d
}

// identity numbers the targets of edges. Those that the graph lacks are all alike.
func (s *colouredGraph) identity(number func(place int) int) func(id int32) uint64 {
	const dangling = 1 << 40
	return func(id int32) uint64 {
		if n := s.Node(id); n != nil {
			return uint64(number(n.Place))
		}
		return dangling
	}
}

// unmaskedDifferences compares the properties of two nodes, and their classes, whose packages may differ.
func unmaskedDifferences(old, now *ir.Node) []Difference {
	if old.Class.Name == now.Class.Name {
		return propDifferences(old.Props, now.Props, anyKey)
	}
	withClass := func(n *ir.Node) bgv.Props {
		return append(slices.Clip(n.Props), bgv.Prop{Key: "class", Value: n.Class})
	}
	return propDifferences(withClass(old), withClass(now), anyKey)
}
