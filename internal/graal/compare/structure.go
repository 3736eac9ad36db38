package compare

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"bgvfs/internal/graal/ir"
)

// Structure compares many graphs of two runs by their nodes, edges and
// properties. It remembers the text that it has masked, so it is not safe for
// concurrent use.
type Structure struct {
	withProfiles bool
	digests      map[uint64]uint64
}

// NewStructure returns a comparison in which probabilities and frequencies count only if asked.
func NewStructure(withProfiles bool) *Structure {
	return &Structure{withProfiles, map[uint64]uint64{}}
}

func (s *Structure) counts(f *field) bool { return s.withProfiles || !isProfile(f) }

// Delta returns what Runs does, less the differences that do not count.
func (s *Structure) Delta(before, after *ir.Graph) *Delta {
	d := byContent(before, after, false, s.digests)
	for i := range d.Changed {
		change := &d.Changed[i]
		change.Differences = slices.DeleteFunc(change.Differences, func(difference Difference) bool {
			return !s.counts(difference.either())
		})
	}
	d.Changed = slices.DeleteFunc(d.Changed, func(c Change) bool { return len(c.Differences) == 0 })
	return d
}

// Fingerprint hashes a whole graph, with its nodes numbered in the order in which edges reach
// them. Graphs with equal fingerprints are the same. Graphs with different fingerprints can
// still be the same, if the nodes that no edge leads to are in another order, so
// [Structure.Delta] must then decide.
func (s *Structure) Fingerprint(g *ir.Graph) (sum uint64) {
	mask := newMasker(g, s.digests)
	reached := make([]*ir.Node, 0, len(g.Nodes))
	numbers := make([]uint64, len(g.Nodes)) // by place; 0 until the node is reached
	number := func(n *ir.Node) uint64 {
		if n == nil {
			return 0
		}
		if numbers[n.Place] == 0 {
			reached = append(reached, n)
			numbers[n.Place] = uint64(len(reached))
		}
		return numbers[n.Place]
	}
	hashed := 0
	for _, root := range g.Nodes {
		number(root)
		for ; hashed < len(reached); hashed++ {
			n := reached[hashed]
			own := xxh3.HashString(n.ShortClass())
			for _, f := range mask.fields(n) {
				if s.counts(f) {
					own += mix(xxh3.HashString(f.key), f.digest)
				}
			}
			for edge := range n.Edges() {
				slot := mix(xxh3.HashString(edge.Port.Name), uint64(edge.Index))
				own += mix(slot, number(g.Node(edge.To)))
			}
			sum = mix(sum, own)
		}
	}
	return sum
}

// either returns the field of a side that has it.
func (d Difference) either() *field { return cmp.Or(d.old, d.new) }
