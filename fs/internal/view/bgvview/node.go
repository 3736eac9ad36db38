package bgvview

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/graal/drawing"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/names"
	"bgvfs/internal/text/plain"
)

type nodesDir struct{ *graph }

func (d nodesDir) At(ctx context.Context, position int) (tree.Entry, error) {
	m, err := d.load(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	if position >= len(m.Nodes) {
		return tree.Entry{}, io.EOF
	}
	dir := nodeMenu.For(node{d.graph, position, m.Nodes[position].ID})
	if d.isSubgraph() {
		dir.Menu = subgraphNodeMenu
	}
	return tree.Entry{Name: m.nodeNames().names[position], Slot: position, Dir: dir}, nil
}

func (d nodesDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	m, err := d.load(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	// The name of a node always has more than its id.
	if id, ok := nodeID(name); ok && m.Node(id) != nil {
		return alias(name, m.NameOf(id)), nil
	}
	return m.nodeNames().lookup(ctx, d, name)
}

// nodeID parses a name that is the id of a node.
func nodeID(name string) (int32, bool) {
	id, ok := names.Number(name)
	return int32(id), ok && id <= math.MaxInt32
}

type node struct {
	*graph
	place int
	id    int32
}

var (
	subgraphNodeMenu = slices.Concat(
		view.Walked("class", nodeFile(func(m *model, place int) []byte { return append([]byte(m.Nodes[place].ClassName()), '\n') })),
		view.Walked("label", nodeFile(func(m *model, place int) []byte { return append(m.Nodes[place].AppendLabel(nil), '\n') })),
		view.Walked("edges", nodeFile((*model).edgeLines)),
		view.Walked("props", node.propsDir),
		view.ByName("inputs", linksOf(ir.ToInput)),
		view.ByName("successors", linksOf(ir.ToSuccessor)),
		view.ByName("usages", linksOf(ir.ToUsage)),
		view.ByName("graph.svg", node.neighbourhood),
	)
	nodeMenu = slices.Concat(subgraphNodeMenu, view.ByName("history.txt", node.historyFile))
)

func nodeFile(render func(m *model, place int) []byte) func(node) tree.Entry {
	return func(n node) tree.Entry {
		return tree.Entry{File: func(ctx context.Context) (tree.Content, error) {
			m, err := n.load(ctx)
			if err != nil {
				return nil, err
			}
			return tree.Bytes(render(m, n.place)), nil
		}}
	}
}

func (n node) key() string { return n.path + "/" + strconv.Itoa(n.place) }

func (n node) propsDir() tree.Entry {
	return tree.Entry{Dir: propsDir{within: n.graph, owner: n.key, load: func(ctx context.Context) (*propList, error) {
		m, err := n.load(ctx)
		if err != nil {
			return nil, err
		}
		return m.propsOf(n.place), nil
	}}}
}

func (n node) neighbourhood() tree.Entry {
	return n.svg("around "+strconv.Itoa(int(n.id)), drawing.Options{Around: []int32{n.id}})
}

// directions are in the order of the edges file.
var directions = []ir.Direction{ir.ToInput, ir.ToSuccessor, ir.ToUsage, ir.ToPredecessor}

// nameAt returns the name of the node at the other end of an edge, or its id if the graph lacks it.
func nameAt(edge bgv.Edge, other *ir.Node) string {
	if other == nil {
		return strconv.Itoa(int(edge.To))
	}
	return other.Name()
}

func (m *model) edgeLines(place int) (text []byte) {
	for _, way := range directions {
		for edge, other := range m.Nodes[place].Neighbours(way) {
			text = fmt.Appendf(text, "%s\t%s", way, plain.Escape(edge.Port.Name))
			if edge.Port.List {
				text = fmt.Appendf(text, "[%d]", edge.Index)
			}
			text = fmt.Appendf(text, "\t%s\t", nameAt(edge, other))
			if edge.Port.Type != nil {
				text = plain.AppendEscaped(text, edge.Port.Type.Text())
			}
			text = append(text, '\n')
		}
	}
	return text
}

// linkList is the content of a linksDir.
type linkList struct {
	*roster
	targets []string
}

type linksKey struct {
	place int
	way   ir.Direction
}

func (m *model) linkList(key linksKey) *linkList {
	if known, ok := m.links.Load(key); ok {
		return known.(*linkList)
	}
	var all, targets []string
	var taken names.Set
	for edge, neighbour := range m.Nodes[key.place].Neighbours(key.way) {
		other := nameAt(edge, neighbour)
		name := names.Key(edge.Port.Name)
		switch {
		case key.way == ir.ToUsage && len(targets) > 0 && targets[len(targets)-1] == other:
			continue
		case key.way == ir.ToUsage:
			name = other
		case edge.Port.List:
			name += "." + strconv.Itoa(edge.Index)
		}
		all = append(all, taken.Claim(name))
		targets = append(targets, other)
	}
	list := &linkList{newRoster(all), targets}
	m.links.Store(key, list)
	return list
}

// linksDir has a link to each neighbour in one direction.
type linksDir struct {
	node
	way ir.Direction
}

func linksOf(way ir.Direction) func(node) tree.Entry {
	return func(n node) tree.Entry { return tree.Entry{Dir: linksDir{n, way}} }
}

func (d linksDir) At(ctx context.Context, position int) (tree.Entry, error) {
	m, err := d.load(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	list := m.linkList(linksKey{d.place, d.way})
	if position >= len(list.names) {
		return tree.Entry{}, io.EOF
	}
	return tree.Entry{Name: list.names[position], Slot: position, Link: "../../" + list.targets[position]}, nil
}

func (d linksDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	m, err := d.load(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	return m.linkList(linksKey{d.place, d.way}).lookup(ctx, d, name)
}
