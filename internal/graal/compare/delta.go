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

	"bgvfs/internal/graal/ir"
)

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
	d.Added, d.Removed = pairByID(before, after, func(old, now *ir.Node) {
		d.Ignored += len(propDifferences(old.Props, now.Props, ir.IsBookkeeping))
		if found := nodeDifferences(old, now); len(found) > 0 {
			d.Changed = append(d.Changed, Change{old, now, found})
		}
	})
	return d
}

// Effect is how many nodes a phase added, removed and changed.
type Effect struct{ Added, Removed, Changed int }

// EffectOf gives the totals of [Phases], without keeping the differences.
func EffectOf(before, after *ir.Graph) Effect {
	if after.SharesNodesWith(before) {
		return Effect{}
	}
	changed := 0
	added, removed := pairByID(before, after, func(old, now *ir.Node) {
		if len(propDifferences(old.Props, now.Props, isNodesOwn)) > 0 || len(edgeDifferences(old, now)) > 0 {
			changed++
		}
	})
	return Effect{len(added), len(removed), changed}
}

// pairByID returns the nodes that only one of two graphs has. It calls compare for each node of
// both, unless the graphs share that node's memory.
func pairByID(before, after *ir.Graph, compare func(old, now *ir.Node)) (added, removed []*ir.Node) {
	merge(before.Nodes, after.Nodes, ir.ByID, func(old, now *ir.Node) {
		if sameNode(old, now) {
			if !now.IsSharedWith(old) {
				compare(old, now)
			}
			return
		}
		if old != nil {
			removed = append(removed, old)
		}
		if now != nil {
			added = append(added, now)
		}
	})
	return added, removed
}

// sameNode reports whether two nodes with the same id are the same node. Graal can reuse an
// id, so their classes must agree.
func sameNode(old, now *ir.Node) bool {
	return old != nil && now != nil && old.ClassName() == now.ClassName()
}

// nodeDifferences compares a node with itself in a later phase.
func nodeDifferences(old, now *ir.Node) []Difference {
	return append(propDifferences(old.Props, now.Props, isNodesOwn), edgeDifferences(old, now)...)
}

func isNodesOwn(key string) bool { return !ir.IsBookkeeping(key) }

func edgeDifferences(old, now *ir.Node) []Difference {
	if old.Class.Hash() == now.Class.Hash() && sameIDs(old.Inputs, now.Inputs) && sameIDs(old.Successors, now.Successors) {
		return nil
	}
	return differences(edgeFields(old.Node, byID), edgeFields(now.Node, byID))
}

func sameIDs(a, b [][]int32) bool { return slices.EqualFunc(a, b, slices.Equal) }
