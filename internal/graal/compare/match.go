// This file pairs the nodes of two graphs whose ids are unrelated. It first pairs nodes whose
// colour (see colours.go) occurs once in each graph, starting with the colours that take in the
// most surroundings. From each new pair it spreads to the neighbours at the same edge. It then
// spreads again and asks only for equal classes, which pairs the nodes that changed. Remaining
// ties are settled in the order of the ids. Each pass takes linear time, and a pair is never
// undone.

package compare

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
		candidates := make([]candidate, len(s.Nodes))
		for i := range candidates {
			candidates[i] = candidate{like(s, i), i}
		}
		return candidates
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
