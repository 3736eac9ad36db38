package bgvview

import (
	"context"
	"io"
	"io/fs"
	"math"
	"slices"
	"strconv"

	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/graal/drawing"
	"bgvfs/internal/text/names"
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
	if place, ok := m.nodeNames().find(name); ok {
		return d.At(ctx, place)
	}
	if id, ok := names.Number(name); ok && id <= math.MaxInt32 {
		if n := m.Node(int32(id)); n != nil {
			return alias(name, n.Name()), nil
		}
	}
	return tree.Entry{}, fs.ErrNotExist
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
		view.ByName("inputs", linksOf(inputs)),
		view.ByName("successors", linksOf(successors)),
		view.ByName("usages", linksOf(usages)),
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
