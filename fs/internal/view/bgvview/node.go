package bgvview

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"slices"
	"strconv"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/drawing"
	"bgvfs/internal/names"
)

type nodesDir struct{ *graph }

var _ tree.SlowDir = nodesDir{}

func (d nodesDir) At(position int) (tree.Entry, error) {
	return d.AtContext(context.Background(), position)
}

func (d nodesDir) AtContext(ctx context.Context, position int) (tree.Entry, error) {
	m, err := d.load(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	if position >= len(m.Nodes) {
		return tree.Entry{}, io.EOF
	}
	dir := menuDir[node]{nodeMenu, node{d.graph, position, m.Nodes[position].ID}}
	if d.isSubgraph() {
		dir.menu = subgraphNodeMenu
	}
	return tree.Entry{Name: m.nodeNames().names[position], Slot: position, Dir: dir}, nil
}

func (d nodesDir) Lookup(name string) (tree.Entry, error) {
	return d.LookupContext(context.Background(), name)
}

func (d nodesDir) LookupContext(ctx context.Context, name string) (tree.Entry, error) {
	m, err := d.load(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	if place, ok := m.nodeNames().find(name); ok {
		return d.AtContext(ctx, place)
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
		walked("class", nodeFile(func(m *model, place int) []byte { return append([]byte(m.Nodes[place].ClassName()), '\n') })),
		walked("label", nodeFile(func(m *model, place int) []byte { return append(m.Nodes[place].AppendLabel(nil), '\n') })),
		walked("edges", nodeFile((*model).edgeLines)),
		walked("props", node.propsDir),
		byName("inputs", linksOf(inputs)),
		byName("successors", linksOf(successors)),
		byName("usages", linksOf(usages)),
		byName("graph.svg", node.neighbourhood),
	)
	nodeMenu = slices.Concat(subgraphNodeMenu, byName("history.txt", node.history))
)

func nodeFile(render func(m *model, place int) []byte) func(node) tree.Entry {
	return func(n node) tree.Entry {
		return tree.Entry{File: func() (tree.Content, error) {
			m, err := n.load(context.Background())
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

// history links to the group's file for the id, unless that tells of another kind of graph.
func (n node) history() tree.Entry {
	id := strconv.Itoa(int(n.id))
	c, err := n.Contents()
	if err != nil {
		return file(func() ([]byte, error) { return nil, err })
	}
	group := c.Graph(n.number).Group
	kind, err := c.Kind(n.number)
	mainKind, mainErr := c.mainKind(group)
	if err := errors.Join(err, mainErr); err != nil {
		return file(func() ([]byte, error) { return nil, err })
	}
	if kind == mainKind {
		return tree.Entry{Link: "../../../history/" + id}
	}
	return n.growingFile(n.key(), "history.txt", func(ctx context.Context, c *Contents) ([]byte, error) {
		return c.history(ctx, group, kind, n.id)
	})
}
