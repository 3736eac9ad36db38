// Package compare finds what changed between two graphs.
//
// Within one compilation a node keeps its id, so [Phases] walks both graphs by id and compares
// the properties and edges of each pair. [Timeline] counts those changes for every phase, and
// [History] follows one node through them. Allocations need more, because phases replace their
// nodes: [Fates] says which were eliminated and which only changed form.
//
// Between two runs the ids are unrelated. [Runs] first masks what differs between any two
// runs, such as addresses (mask.go), hashes each node with its surroundings (colours.go), and
// pairs the nodes by those hashes (match.go).
//
// Both comparisons give a [Delta], and text.go renders the results.
package compare

import (
	"slices"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
)

// Phase is a graph with its number in the dump and what to call it.
type Phase struct {
	Index int
	Title string
	Graph *ir.Graph
}

// Start stands for the empty graph before a compilation's first phase.
var Start = Phase{Index: -1, Graph: ir.Empty}

// Delta is the result of a comparison.
type Delta struct {
	Before, After  *ir.Graph
	Added, Removed []*ir.Node
	Changed        []Change
	OfGraph        []Difference // in the graphs' own properties, if those were compared
	Ignored        int          // differences that were passed over
}

// Change is a node that is on both sides, but not the same.
type Change struct {
	Old, New    *ir.Node
	Differences []Difference
}

// Differs reports whether there is any difference that counts.
func (d *Delta) Differs() bool { return len(d.Added)+len(d.Removed)+len(d.Changed)+len(d.OfGraph) > 0 }

// Phases compares two graphs of one compilation, where nodes keep their ids.
func Phases(before, after *ir.Graph) *Delta {
	d := &Delta{Before: before, After: after}
	merge(before.Nodes, after.Nodes, ir.ByID, func(old, now *ir.Node) {
		if sameNode(old, now) {
			found, ignored := nodeDifferences(old, now)
			d.Ignored += ignored
			if len(found) > 0 {
				d.Changed = append(d.Changed, Change{old, now, found})
			}
			return
		}
		if old != nil {
			d.Removed = append(d.Removed, old)
		}
		if now != nil {
			d.Added = append(d.Added, now)
		}
	})
	return d
}

// sameNode reports whether two nodes with the same id are the same node. Graal can reuse an
// id, so their classes must agree.
func sameNode(old, now *ir.Node) bool {
	return old != nil && now != nil && old.ClassName() == now.ClassName()
}

// nodeDifferences compares a node with itself in a later phase.
func nodeDifferences(old, now *ir.Node) (found []Difference, ignored int) {
	if now.IsSharedWith(old) {
		return nil, 0
	}
	ignored, ok := differOnlyInBookkeeping(old.Props, now.Props)
	if !ok {
		all := differences(propFields(old.Props), propFields(now.Props))
		found = slices.DeleteFunc(all, func(d Difference) bool { return ir.IsBookkeeping(d.Key) })
		ignored = len(all) - len(found)
	}
	return append(found, edgeDifferences(old, now)...), ignored
}

func edgeDifferences(old, now *ir.Node) []Difference {
	if old.Class.Hash() == now.Class.Hash() && sameIDs(old.Inputs, now.Inputs) && sameIDs(old.Successors, now.Successors) {
		return nil
	}
	return differences(edgeFields(old.Node, byID), edgeFields(now.Node, byID))
}

// differOnlyInBookkeeping reports whether two lists have the same keys in the same order, and
// differ in bookkeeping values at most. It counts those values. This is the usual case, and
// testing for it saves sorting.
func differOnlyInBookkeeping(old, now bgv.Props) (ignored int, ok bool) {
	if len(old) != len(now) {
		return 0, false
	}
	for i, p := range old {
		if p.Key != now[i].Key {
			return 0, false
		}
		if !sameValue(p.Value, now[i].Value) {
			if !ir.IsBookkeeping(p.Key) {
				return 0, false
			}
			ignored++
		}
	}
	return ignored, true
}

func sameIDs(a, b [][]int32) bool { return slices.EqualFunc(a, b, slices.Equal) }
