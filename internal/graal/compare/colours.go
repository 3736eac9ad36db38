// This file prepares a graph for matching, by colour refinement. A node's colour at level 0 is
// a hash of its class and its masked properties. Its colour at each further level is a hash of
// its own and its neighbours' colours at the level before. Two nodes with the same colour at
// level k therefore have the same surroundings for k edges.

package compare

import (
	"slices"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
)

const (
	// Colours take in this many steps of operands and control flow, and then as
	// many of usages too. Usages come last, as through a shared constant one
	// change recolours the whole graph.
	steps  = 3
	levels = 2*steps + 1

	unmatched = -1
)

// colouredGraph is one of two graphs to be matched. Nodes are known by their place in Nodes.
type colouredGraph struct {
	*ir.Graph
	mask      *masker
	links     [][]neighbourLink
	classes   []uint64
	positions []uint64 // of the source position; 0 if there is none
	colours   [levels][]uint64
	partners  []int
}

// neighbourLink is an edge as seen from either of its ends.
type neighbourLink struct {
	slot    uint64 // the port, the index and the direction
	node    int
	isUsage bool
}

func newSide(g *ir.Graph, digests map[uint64]uint64) *colouredGraph {
	s := &colouredGraph{Graph: g, mask: newMasker(g, digests), links: make([][]neighbourLink, len(g.Nodes))}
	for i, n := range g.Nodes {
		class := xxh3.HashString(n.ShortClass())
		content := class
		for _, f := range s.mask.fields(n) {
			if !isProfile(f) {
				content += mix(xxh3.HashString(f.key), f.digest)
			}
		}
		for _, f := range edgeFields(n.Node, byID) {
			slot := xxh3.HashString(f.key)
			if to := g.Node(f.to); to != nil {
				s.links[i] = append(s.links[i], neighbourLink{slot, to.Place, false})
				s.links[to.Place] = append(s.links[to.Place], neighbourLink{^slot, i, f.kind == input})
			} else {
				content += slot
			}
		}
		s.classes = append(s.classes, class)
		s.colours[0] = append(s.colours[0], content)
		s.positions = append(s.positions, digest(n.Props.Get(ir.PositionKey)))
		s.partners = append(s.partners, unmatched)
	}
	for level := 1; level < levels; level++ {
		s.colours[level] = s.refine(s.colours[level-1], level > steps)
	}
	return s
}

// isProfile reports whether a field is a measurement, such as a probability. A change in it is
// reported, but it varies too much between runs to recognise a node by.
func isProfile(f *field) bool {
	switch f.value.(type) {
	case bgv.Double, bgv.Float, bgv.Doubles:
		return true
	}
	return slices.Contains([]string{"profileData", "profile", "typeProfile", "shortCircuitProbability", "successorProbabilityCache"}, f.key)
}

// refine gives each node a colour made of its own and its neighbours'.
func (s *colouredGraph) refine(colours []uint64, withUsages bool) []uint64 {
	refined := make([]uint64, len(colours))
	for i, links := range s.links {
		var around uint64
		for _, l := range links {
			if withUsages || !l.isUsage {
				around += mix(l.slot, colours[l.node])
			}
		}
		refined[i] = mix(colours[i], around)
	}
	return refined
}

// digest returns a hash that is equal for graphs that differ only in ids and in what is
// masked.
func (s *colouredGraph) digest() (sum uint64) {
	for _, colour := range s.colours[levels-1] {
		sum += colour
	}
	return sum
}
