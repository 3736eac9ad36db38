// Package ir is the one model of a Graal graph, and knows what its nodes mean.
// It goes by simple class names, as packages differ between releases.
//
// A Graph never changes, so any number of goroutines may share one. What is
// derived from it is worked out at first use, and callers must not modify that.
package ir

import (
	"cmp"
	"slices"
	"sync"

	"bgvfs/codec/bgv"
)

// Graph is a dumped graph whose nodes know their neighbours.
type Graph struct {
	Dumped *bgv.Graph
	// Nodes are sorted by id. Repeats of an id keep their order.
	Nodes []*Node

	usages      lazy[[][]Usage]
	names       lazy[[]string]
	byID        lazy[[]*Node]
	flow        lazy[*Flow]
	schedule    lazy[*Schedule]
	allocations lazy[[]Allocation]
	deopts      lazy[[]Deopt]
	origins     origins
}

// lazy is a value that is worked out once.
type lazy[T any] struct {
	once  sync.Once
	value T
}

func (l *lazy[T]) get(compute func() T) T {
	l.once.Do(func() { l.value = compute() })
	return l.value
}

// Empty is what comes before the first graph of a compilation.
var Empty = New(&bgv.Graph{})

// New returns the model of a graph.
func New(dumped *bgv.Graph) *Graph {
	g := &Graph{Dumped: dumped, Nodes: make([]*Node, len(dumped.Nodes))}
	nodes := make([]Node, len(dumped.Nodes))
	for i := range nodes {
		nodes[i] = Node{Node: &dumped.Nodes[i], graph: g}
		g.Nodes[i] = &nodes[i]
	}
	if !slices.IsSortedFunc(g.Nodes, ByID) {
		slices.SortStableFunc(g.Nodes, ByID)
	}
	for place, n := range g.Nodes {
		n.Place = place
	}
	return g
}

// ByID orders nodes.
func ByID(a, b *Node) int { return cmp.Compare(a.ID, b.ID) }

// Node returns the first node with the id, or nil.
func (g *Graph) Node(id int32) *Node {
	if table := g.byID.get(g.tabulate); id >= 0 && int(id) < len(table) {
		return table[id]
	}
	place, found := slices.BinarySearchFunc(g.Nodes, id, func(n *Node, id int32) int { return cmp.Compare(n.ID, id) })
	if !found {
		return nil
	}
	return g.Nodes[place]
}

// tabulate covers as many ids as Graal is likely to have given out.
func (g *Graph) tabulate() []*Node {
	if len(g.Nodes) == 0 {
		return nil
	}
	largest := int(g.Nodes[len(g.Nodes)-1].ID)
	table := make([]*Node, max(0, min(largest+1, 16*len(g.Nodes))))
	for _, n := range slices.Backward(g.Nodes) {
		if n.ID >= 0 && int(n.ID) < len(table) {
			table[n.ID] = n
		}
	}
	return table
}

// Usage is an edge as its target sees it.
type Usage struct {
	By *Node
	bgv.Edge
}

func (g *Graph) findUsages() [][]Usage {
	counts := make([]int, len(g.Nodes))
	total := 0
	for _, n := range g.Nodes {
		for edge := range n.Edges() {
			if to := g.Node(edge.To); to != nil {
				counts[to.Place]++
				total++
			}
		}
	}
	usages := make([][]Usage, len(g.Nodes))
	room := make([]Usage, total) // one allocation for all
	for place, count := range counts {
		usages[place] = room[:0:count]
		room = room[count:]
	}
	for _, n := range g.Nodes {
		for edge := range n.Edges() {
			if to := g.Node(edge.To); to != nil {
				usages[to.Place] = append(usages[to.Place], Usage{n, edge})
			}
		}
	}
	return usages
}
