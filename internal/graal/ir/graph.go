// Package ir knows what the nodes of Graal's graphs mean. It goes by simple
// class names, as packages differ between releases.
package ir

import (
	"cmp"
	"slices"
	"strings"

	"bgvfs/codec/bgv"
)

// Graph is a graph whose nodes can be found by id.
type Graph struct {
	// Nodes are sorted by id. Repeats of an id keep their order.
	Nodes []*bgv.Node
	texts map[textKey]string
}

type textKey struct {
	node *bgv.Node
	prop string
}

// New indexes g. A nil graph has no nodes.
func New(g *bgv.Graph) *Graph {
	if g == nil {
		return &Graph{}
	}
	nodes := make([]*bgv.Node, len(g.Nodes))
	for i := range nodes {
		nodes[i] = &g.Nodes[i]
	}
	slices.SortStableFunc(nodes, func(a, b *bgv.Node) int { return cmp.Compare(a.ID, b.ID) })
	return &Graph{Nodes: nodes, texts: map[textKey]string{}}
}

// Find returns the place in Nodes of the first node with the id.
func (g *Graph) Find(id int32) (int, bool) {
	return slices.BinarySearchFunc(g.Nodes, id, func(n *bgv.Node, id int32) int { return cmp.Compare(n.ID, id) })
}

// Node returns the first node with the id, or nil.
func (g *Graph) Node(id int32) *bgv.Node {
	if i, ok := g.Find(id); ok {
		return g.Nodes[i]
	}
	return nil
}

// Input returns the first node of an input port, or nil.
func (g *Graph) Input(n *bgv.Node, port string) *bgv.Node {
	if ids := inputs(n, port); len(ids) > 0 && ids[0] >= 0 {
		return g.Node(ids[0])
	}
	return nil
}

func inputs(n *bgv.Node, port string) []int32 {
	if n == nil {
		return nil
	}
	for i := range n.Class.Inputs {
		if n.Class.Inputs[i].Name == port {
			return n.Inputs[i]
		}
	}
	return nil
}

// text is Props.Text for a node that was reached by an edge. It may be nil, and
// any number of edges may lead to it.
func (g *Graph) text(n *bgv.Node, prop string) string {
	if n == nil {
		return ""
	}
	text, ok := g.texts[textKey{n, prop}]
	if !ok {
		text = n.Props.Text(prop)
		g.texts[textKey{n, prop}] = text
	}
	return text
}

// IsTree reports whether the graph is an AST or a call tree rather than IR.
func (g *Graph) IsTree() bool {
	if len(g.Nodes) == 0 || slices.ContainsFunc(g.Nodes, func(n *bgv.Node) bool { return len(n.Class.Inputs) > 0 }) {
		return false
	}
	root := g.Nodes[0]
	return root.Props.Get("label") != nil || g.IsCallTree()
}

// IsCallTree tells a call tree from an AST, among trees.
func (g *Graph) IsCallTree() bool {
	root := g.Nodes[0]
	if root.Props.Get("label") != nil {
		return strings.HasSuffix(root.ShortClass(), "OptimizedCallTarget")
	}
	return slices.ContainsFunc(root.Class.Successors, func(p bgv.Port) bool { return p.Name == "children" })
}

// FirstText returns the text of the first of the properties that has any.
func FirstText(n *bgv.Node, keys ...string) string {
	for _, key := range keys {
		if text := n.Props.Text(key); text != "" {
			return text
		}
	}
	return ""
}
