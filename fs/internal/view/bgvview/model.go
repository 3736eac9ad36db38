package bgvview

import (
	"cmp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/lines"
	"bgvfs/internal/names"
)

// model is a decoded graph, with what its directories need. That is worked out
// at first use. Nodes are known by their place in order of id.
type model struct {
	*bgv.Graph
	nodes     []bgv.Node
	nodeNames func() *roster
	props     func() *propList
	nodeProps []atomic.Pointer[propList]
	incoming  func() [][]usage
	links     sync.Map // of *linkList, by linksKey
}

// usage is an edge as its target sees it.
type usage struct {
	from int
	bgv.Edge
}

func newModel(g *bgv.Graph) *model {
	m := &model{Graph: g, nodes: lines.ByID(g), nodeProps: make([]atomic.Pointer[propList], len(g.Nodes))}
	m.nodeNames = sync.OnceValue(func() *roster { return newRoster(NodeNames(m.nodes)) })
	m.props = sync.OnceValue(func() *propList { return newPropList(g.Props) })
	m.incoming = sync.OnceValue(m.findIncoming)
	return m
}

// NodeNames returns the names of the directories of nodes that are in order of id.
func NodeNames(nodes []bgv.Node) []string {
	all := make([]string, len(nodes))
	var repeats names.Set
	for i := range nodes {
		n := &nodes[i]
		all[i] = strconv.Itoa(int(n.ID)) + "-" + names.Slug(n.ShortClass())
		if i > 0 && nodes[i-1].ID == n.ID || i+1 < len(nodes) && nodes[i+1].ID == n.ID {
			all[i] = repeats.Claim(all[i])
		}
	}
	return all
}

// placeOf finds the first node with an id.
func (m *model) placeOf(id int32) (int, bool) {
	return slices.BinarySearchFunc(m.nodes, id, func(n bgv.Node, id int32) int { return cmp.Compare(n.ID, id) })
}

// nameOf names the node with an id. One that is not in the graph has no class.
func (m *model) nameOf(id int32) string {
	if place, ok := m.placeOf(id); ok {
		return m.nodeNames().names[place]
	}
	return strconv.Itoa(int(id))
}

func (m *model) propsOf(place int) *propList {
	if m.nodeProps[place].Load() == nil {
		m.nodeProps[place].Store(newPropList(m.nodes[place].Props))
	}
	return m.nodeProps[place].Load()
}

func (m *model) findIncoming() [][]usage {
	incoming := make([][]usage, len(m.nodes))
	for from := range m.nodes {
		for edge := range m.nodes[from].Edges() {
			if to, ok := m.placeOf(edge.To); ok {
				incoming[to] = append(incoming[to], usage{from, edge})
			}
		}
	}
	return incoming
}

// roster finds the names of a directory's entries.
type roster struct {
	names  []string
	places map[string]int // nil if there are few
}

func newRoster(names []string) *roster {
	r := &roster{names: names}
	if len(names) > 32 {
		r.places = make(map[string]int, len(names))
		for place, name := range names {
			r.places[name] = place
		}
	}
	return r
}

func (r *roster) find(name string) (place int, ok bool) {
	if r.places == nil {
		place = slices.Index(r.names, name)
		return place, place >= 0
	}
	place, ok = r.places[name]
	return place, ok
}
