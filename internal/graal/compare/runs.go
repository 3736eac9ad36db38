package compare

import (
	"slices"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/bgv"
	"bgvfs/internal/row"
)

// AppendRuns appends what differs between graphs of two compilations, whose ids
// are unrelated. It appends nothing if they are the same. With all, nothing is
// masked or passed over.
func AppendRuns(dst []byte, a, b Phase, all bool) (out []byte, different bool) {
	digests := map[uint64]uint64{}
	left, right := newSide(a.Graph, digests), newSide(b.Graph, digests)
	match(left, right)
	d := matched(left, right, all)
	var ofGraph []difference
	if all {
		ofGraph = differences(propFields(a.Graph.Props), propFields(b.Graph.Props))
	}
	if len(d.added)+len(d.removed)+len(d.changed)+len(ofGraph) == 0 {
		return dst, false
	}

	dst = row.Append(dst, "before", row.None, a.Title)
	dst = row.Append(dst, "after", row.None, b.Title)
	dst = d.appendRemovedAndAdded(d.appendTotals(dst))
	for _, difference := range ofGraph {
		dst = row.Append(dst, append(difference.fields("graph", d.before, d.after), "graph")...)
	}
	for _, c := range d.changed {
		old, now := row.Node(c.old), row.Node(c.new)
		for _, difference := range c.differences {
			dst = row.Append(dst, append(difference.fields(old, d.before, d.after), now)...)
		}
	}
	return dst, true
}

// matched compares each node with its partner.
func matched(a, b *side, all bool) *delta {
	d := &delta{before: a.Graph, after: b.Graph}
	for j, n := range b.Nodes {
		if b.partners[j] == unmatched {
			d.added = append(d.added, n)
		}
	}
	// An edge is unchanged if it leads to the partner of its old target.
	// Edges that leave the graph are all alike.
	const dangling = 1 << 40
	inA := func(id int32) uint64 {
		if i, ok := a.Find(id); ok {
			return uint64(a.partners[i])
		}
		return dangling
	}
	inB := func(id int32) uint64 {
		if j, ok := b.Find(id); ok {
			return uint64(j)
		}
		return dangling
	}
	for i, old := range a.Nodes {
		if a.partners[i] == unmatched {
			d.removed = append(d.removed, old)
			continue
		}
		now := b.Nodes[a.partners[i]]
		found := differences(everyField(old), everyField(now))
		if !all {
			masked := differences(a.mask.fields(old), b.mask.fields(now))
			found, d.ignored = masked, d.ignored+max(len(found)-len(masked), 0)
		}
		if found = slices.Concat(found, differences(edgeFields(old, inA), edgeFields(now, inB))); len(found) > 0 {
			d.changed = append(d.changed, change{old, now, found})
		}
	}
	return d
}

// everyField is the properties of a node and its class, whose package may differ.
func everyField(n *bgv.Node) []field {
	return append(propFields(n.Props), field{key: "class", digest: xxh3.HashString(n.Class.Name), value: n.Class})
}
