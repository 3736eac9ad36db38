package compare

import (
	"slices"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/memo"
)

// This part prepares a graph for matching, by colour refinement. A node's colour at level 0 is
// a hash of its class and its masked properties. Its colour at each further level is a hash of
// its own and its neighbours' colours at the level before. Two nodes with the same colour at
// level k therefore have the same surroundings for k edges.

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

func newSide(g *ir.Graph, digests memo.Map[uint64, uint64]) *colouredGraph {
	s := &colouredGraph{Graph: g, mask: newMasker(g, digests), links: make([][]neighbourLink, len(g.Nodes))}
	for i, n := range g.Nodes {
		class := xxh3.HashString(n.ShortClass())
		content := class + fieldsDigest(slices.DeleteFunc(s.mask.fields(n), isProfile))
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
func (s *colouredGraph) digest() uint64 {
	return lists.Sum(s.colours[levels-1], func(colour uint64) uint64 { return colour })
}

// This part pairs the nodes of two graphs whose ids are unrelated. It first pairs nodes whose
// colour occurs once in each graph, starting with the colours that take in the
// most surroundings. From each new pair it spreads to the neighbours at the same edge. It then
// spreads again and asks only for equal classes, which pairs the nodes that changed. Remaining
// ties are settled in the order of the ids. Each pass takes linear time, and a pair is never
// undone.

// matcher is the state of pairing the nodes of two graphs.
type matcher struct {
	a, b *colouredGraph
	// fresh holds the nodes of a whose partner's neighbours are yet to be tried.
	fresh []int
	// loose lets neighbours of one class pair although their properties differ.
	loose bool
}

// likeness returns a key for a node. Two nodes may be paired only if their keys are equal.
type likeness func(s *colouredGraph, node int) uint64

func byColour(level int) likeness {
	return func(s *colouredGraph, node int) uint64 { return s.colours[level][node] }
}

func byColourAndPosition(level int) likeness {
	return func(s *colouredGraph, node int) uint64 { return mix(s.colours[level][node], s.positions[node]) }
}

func byClass(s *colouredGraph, node int) uint64 { return s.classes[node] }

func match(a, b *colouredGraph) {
	m := &matcher{a: a, b: b}
	for level := levels - 1; level > 0; level-- {
		m.pairUnique(byColour(level))
	}
	m.spread()
	for _, like := range []likeness{byColour(0), byColourAndPosition(0)} {
		m.pairUnique(like)
		m.spread()
	}

	m.loose = true
	for i, partner := range a.partners {
		if partner != unmatched {
			m.fresh = append(m.fresh, i)
		}
	}
	m.spread()
	for level := levels - 1; level > 0; level-- {
		m.pairInOrder(byColourAndPosition(level))
		m.pairInOrder(byColour(level))
	}
	m.pairUnique(byClass)
	m.spread()
}

func (m *matcher) pair(i, j int) {
	if m.a.partners[i] == unmatched && m.b.partners[j] == unmatched {
		m.a.partners[i] = j
		m.b.partners[j] = i
		m.fresh = append(m.fresh, i)
	}
}

// candidate is a node under the key that a partner must share.
type candidate struct {
	key  uint64
	node int
}

// pairUnique pairs the nodes whose key occurs exactly once in each graph.
func (m *matcher) pairUnique(like likeness) {
	all := func(s *colouredGraph) []candidate {
		return lists.Map(s.Nodes, func(n *ir.Node) candidate { return candidate{like(s, n.Place), n.Place} })
	}
	m.pairSole(all(m.a), all(m.b))
}

// spread pairs the neighbours that the two nodes of a new pair have at the same edge, and goes
// on from those pairs.
func (m *matcher) spread() {
	free := func(s *colouredGraph, node int, like likeness) (candidates []candidate) {
		for _, l := range s.links[node] {
			if s.partners[l.node] == unmatched {
				candidates = append(candidates, candidate{mix(l.slot, like(s, l.node)), l.node})
			}
		}
		return candidates
	}
	likenesses := []likeness{byColour(1), byColour(0), byColourAndPosition(0)}
	if m.loose {
		likenesses = append(likenesses, byClass)
	}
	for ; len(m.fresh) > 0; m.fresh = m.fresh[1:] {
		i := m.fresh[0]
		for _, like := range likenesses {
			m.pairSole(free(m.a, i, like), free(m.b, m.a.partners[i], like))
		}
	}
}

// pairSole pairs the candidates whose key occurs once on each side.
func (m *matcher) pairSole(a, b []candidate) {
	if len(a) == 0 || len(b) == 0 {
		return
	}
	soleA := sole(a)
	soleB := sole(b)
	for _, c := range a {
		if j, ok := soleB[c.key]; ok && j != unmatched && soleA[c.key] != unmatched {
			m.pair(c.node, j)
		}
	}
}

func sole(candidates []candidate) map[uint64]int {
	nodes := make(map[uint64]int, len(candidates))
	for _, c := range candidates {
		if _, repeated := nodes[c.key]; repeated {
			c.node = unmatched
		}
		nodes[c.key] = c.node
	}
	return nodes
}

// pairInOrder settles ties by id. It spreads from each choice before the next,
// so that like parts of a graph are paired whole.
func (m *matcher) pairInOrder(like likeness) {
	waiting := map[uint64][]int{}
	for j, partner := range m.b.partners {
		if partner == unmatched {
			waiting[like(m.b, j)] = append(waiting[like(m.b, j)], j)
		}
	}
	for i := range m.a.Nodes {
		key := like(m.a, i)
		for m.a.partners[i] == unmatched && len(waiting[key]) > 0 {
			m.pair(i, waiting[key][0])
			waiting[key] = waiting[key][1:]
		}
		m.spread()
	}
}
