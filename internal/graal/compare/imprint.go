package compare

import (
	"github.com/zeebo/xxh3"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
)

// Imprint is enough of a graph to count what the next phase does to it, and
// outlives the graph.
type Imprint []nodeImprint

type nodeImprint struct {
	id      int32
	class   string
	content uint64
}

// ImprintOf returns g's imprint, in the memory of one that is no longer needed.
func ImprintOf(g *ir.Graph, spare Imprint) Imprint {
	imprint := spare[:0]
	for _, n := range g.Nodes {
		imprint = append(imprint, nodeImprint{n.ID, n.ClassName(), contentDigest(n.Node)})
	}
	return imprint
}

// contentDigest is a sum, as the order of properties and of edges means nothing.
func contentDigest(n *bgv.Node) (sum uint64) {
	for _, p := range n.Props {
		if !ir.IsBookkeeping(p.Key) {
			sum += mix(xxh3.HashString(p.Key), digest(p.Value))
		}
	}
	for edge := range n.Edges() {
		slot := mix(xxh3.HashString(edge.Port.Name), uint64(edge.Index))
		sum += mix(slot, uint64(edge.To))
	}
	return sum
}

// Effect is how many nodes a phase added, removed and changed.
type Effect struct{ Added, Removed, Changed int }

// EffectOf gives the totals of [Phases].
func EffectOf(before, after Imprint) (e Effect) {
	for len(before) > 0 && len(after) > 0 {
		old := &before[0]
		now := &after[0]
		switch {
		case old.id < now.id:
			e.Removed++
			before = before[1:]
			continue
		case old.id > now.id:
			e.Added++
			after = after[1:]
			continue
		case old.class != now.class:
			e.Removed++
			e.Added++
		case old.content != now.content:
			e.Changed++
		}
		before = before[1:]
		after = after[1:]
	}
	e.Removed += len(before)
	e.Added += len(after)
	return e
}
