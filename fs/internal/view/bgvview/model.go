package bgvview

import (
	"slices"
	"sync"
	"sync/atomic"

	"bgvfs/internal/graal/ir"
)

// model is a graph with the listings of its directories, which are made at first use.
type model struct {
	*ir.Graph
	nodeNames func() *roster
	props     func() *propList
	nodeProps func() []atomic.Pointer[propList] // by place
	links     sync.Map                          // of *linkList, by linksKey
}

func newModel(g *ir.Graph) *model {
	m := &model{Graph: g}
	m.nodeProps = sync.OnceValue(func() []atomic.Pointer[propList] { return make([]atomic.Pointer[propList], len(m.Nodes)) })
	m.nodeNames = sync.OnceValue(func() *roster { return newRoster(m.Names()) })
	m.props = sync.OnceValue(func() *propList { return newPropList(g.Dumped.Props) })
	return m
}

func (m *model) propsOf(place int) *propList {
	list := &m.nodeProps()[place]
	if list.Load() == nil {
		list.Store(newPropList(m.Nodes[place].Props))
	}
	return list.Load()
}

// roster finds the position of a name among a directory's entries.
type roster struct {
	names     []string
	positions map[string]int // positions is nil if there are so few names that a scan is quicker.
}

func newRoster(names []string) *roster {
	r := &roster{names: names}
	if len(names) > 32 {
		r.positions = make(map[string]int, len(names))
		for position, name := range names {
			r.positions[name] = position
		}
	}
	return r
}

func (r *roster) find(name string) (position int, ok bool) {
	if r.positions == nil {
		position = slices.Index(r.names, name)
		return position, position >= 0
	}
	position, ok = r.positions[name]
	return position, ok
}
