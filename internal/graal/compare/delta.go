// Package compare finds what changed between graphs: by id between the phases
// of one compilation, and by content and neighbours between runs.
package compare

import (
	"cmp"
	"slices"
	"strconv"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/row"
)

// Phase is a graph with its number in the dump and what to call it.
type Phase struct {
	Index int
	Title string
	Graph *bgv.Graph
}

// delta is the result of a comparison.
type delta struct {
	before, after  *ir.Graph
	added, removed []*bgv.Node
	changed        []change
	ignored        int // differences that were passed over
}

// change is a node that is on both sides, but not the same.
type change struct {
	old, new    *bgv.Node
	differences []difference
}

// between compares two phases of one compilation, where nodes keep their ids.
func between(before, after *ir.Graph) *delta {
	d := &delta{before: before, after: after}
	order := func(a, b *bgv.Node) int { return cmp.Compare(a.ID, b.ID) }
	merge(before.Nodes, after.Nodes, order, func(old, now **bgv.Node) {
		if old != nil && now != nil && sameNode(*old, *now) {
			found, ignored := nodeDifferences(*old, *now)
			d.ignored += ignored
			if len(found) > 0 {
				d.changed = append(d.changed, change{*old, *now, found})
			}
			return
		}
		if old != nil {
			d.removed = append(d.removed, *old)
		}
		if now != nil {
			d.added = append(d.added, *now)
		}
	})
	return d
}

// sameNode reports whether two nodes of one id are one node.
func sameNode(old, now *bgv.Node) bool {
	return old != nil && now != nil && old.ClassName() == now.ClassName()
}

// nodeDifferences compares a node with itself in a later phase.
func nodeDifferences(old, now *bgv.Node) (found []difference, ignored int) {
	ignored, ok := differOnlyInBookkeeping(old.Props, now.Props)
	if !ok {
		all := differences(propFields(old.Props), propFields(now.Props))
		found = slices.DeleteFunc(all, func(d difference) bool { return isBookkeeping(d.key) })
		ignored = len(all) - len(found)
	}
	if old.Class.Hash() != now.Class.Hash() || !sameIDs(old.Inputs, now.Inputs) || !sameIDs(old.Successors, now.Successors) {
		found = append(found, differences(edgeFields(old, byID), edgeFields(now, byID))...)
	}
	return found, ignored
}

// differOnlyInBookkeeping is the usual case, and needs no sorting.
func differOnlyInBookkeeping(old, now bgv.Props) (ignored int, ok bool) {
	if len(old) != len(now) {
		return 0, false
	}
	for i, p := range old {
		if p.Key != now[i].Key {
			return 0, false
		}
		if digest(p.Value) != digest(now[i].Value) {
			if !isBookkeeping(p.Key) {
				return 0, false
			}
			ignored++
		}
	}
	return ignored, true
}

func sameIDs(a, b [][]int32) bool { return slices.EqualFunc(a, b, slices.Equal) }

func (d *delta) appendTotals(dst []byte) []byte {
	dst = row.Append(dst, "total", "removed", strconv.Itoa(len(d.removed)))
	dst = row.Append(dst, "total", "added", strconv.Itoa(len(d.added)))
	dst = row.Append(dst, "total", "changed", strconv.Itoa(len(d.changed)))
	return row.Append(dst, "total", "ignored", strconv.Itoa(d.ignored))
}

func (d *delta) appendRemovedAndAdded(dst []byte) []byte {
	for _, n := range d.removed {
		dst = row.Append(dst, nodeFields("removed", n)...)
	}
	for _, n := range d.added {
		dst = row.Append(dst, nodeFields("added", n)...)
	}
	return dst
}

func nodeFields(event string, n *bgv.Node) []string {
	return []string{event, row.Node(n), string(n.AppendLabel(nil)), ir.Source(n)}
}

func (d difference) fields(node string, before, after *ir.Graph) []string {
	return []string{"changed", node, d.key, d.old.text(before), d.new.text(after)}
}
