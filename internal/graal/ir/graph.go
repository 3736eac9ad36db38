// Package ir is the model of one Graal graph, and the place that knows what its nodes mean.
// Other packages ask it questions, such as whether a node allocates, and do not test Graal's
// class names themselves. The exception is the table of notations in package listing.
//
// Graal's IR is a "sea of nodes". A fixed node is part of the control flow, and has successor
// edges to what runs next. A floating node, such as an addition, has only inputs, and may run
// wherever those are ready. Edges are grouped in named ports, such as "x" or "values". A node
// is recognised by its short class, which has no package and no "Node" at its end, because
// packages differ between releases.
//
// [New] wraps a decoded graph. All else is computed at first use: [Graph.Flow] finds blocks,
// dominators, loops and frequencies; [Graph.Schedule] puts the floating nodes into those
// blocks; and [Graph.Allocations], [Graph.Deopts] and [Graph.Locks] find those operations in
// every form that they take on the way from parsing to lowered code. Tables of nodes are
// slices that are indexed by a node's place, which is its index in [Graph.Nodes].
//
// A dump may be damaged or taken in the middle of a phase, so every walk is bounded and every
// edge may be missing. A Graph never changes, and any number of goroutines may share it.
// Callers must not modify what it returns.
package ir

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sort"
	"strconv"
	"sync"
	"sync/atomic"

	"bgvfs/codec/bgv"
	"bgvfs/internal/text/plain"
)

// Graph is a dumped graph whose nodes know their neighbours.
type Graph struct {
	Dumped *bgv.Graph
	// Nodes are sorted by id. Repeats of an id keep their order.
	Nodes []*Node
	// Bytes is about how much memory the dumped graph takes, if its decoder has said so.
	Bytes int
	// Earlier returns the checks of the graph that ended the tier before. It is nil unless the decoder has set it.
	Earlier func() CheckPositions

	usages        lazy[[][]Usage]
	names         lazy[[]string]
	byID          lazy[[]*Node]
	flow          lazy[*Flow]
	schedule      lazy[*Schedule]
	allocations   lazy[[]Allocation]
	exits         lazy[map[reference][]*Node]
	pending       lazy[[]bool]
	causes        lazy[[]Deopt]
	deopts        lazy[[]Deopt]
	switchOrigins lazy[map[*Node]*Node]
	origins       origins
}

// lazy is a value that is computed at its first use. Unlike sync.Once, it does not
// count a computation that panicked as done: the server recovers from panics, and
// the next request must not be given the zero value as if it were the result.
type lazy[T any] struct {
	mu    sync.Mutex // is held while value is computed
	done  atomic.Bool
	value T
}

func (l *lazy[T]) get(compute func() T) T {
	if !l.done.Load() {
		l.fill(compute)
	}
	return l.value
}

func (l *lazy[T]) fill(compute func() T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.done.Load() {
		l.value = compute()
		l.done.Store(true)
	}
}

// Empty is a graph with no nodes. The first graph of a compilation is compared with it.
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

// ByID orders nodes by their ids.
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

// nodeNumbered returns the node whose id a text from a property spells, or nil.
func (g *Graph) nodeNumbered(text string) *Node {
	id, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return nil
	}
	return g.Node(int32(id))
}

// about returns the items that are about n, out of a list that is in the order of its nodes.
func about[T any](n *Node, all []T, nodeOf func(T) *Node) []T {
	from := func(place int) int {
		return sort.Search(len(all), func(i int) bool { return nodeOf(all[i]).Place >= place })
	}
	return all[from(n.Place):from(n.Place+1)]
}

// tabulate returns the nodes in a slice that is indexed by id. The slice is at most 16 times
// as long as the graph, so that a huge id costs no memory. [Graph.Node] searches for the ids
// beyond it.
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

// Usage is an edge together with the node that it comes from.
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

// SharesNodesWith reports whether g has the very nodes of another graph: see [Node.IsSharedWith].
func (g *Graph) SharesNodesWith(other *Graph) bool {
	mine := g.Dumped.Nodes
	theirs := other.Dumped.Nodes
	return len(mine) > 0 && len(mine) == len(theirs) && &mine[0] == &theirs[0]
}

// Repeats reports whether g shares the nodes of another graph, and has its kind
// and its blocks too. What is derived from the nodes is then the same for both.
func (g *Graph) Repeats(other *Graph) bool {
	return g.SharesNodesWith(other) && g.isOracleCallTree() == other.isOracleCallTree() &&
		slices.EqualFunc(g.Dumped.Blocks, other.Dumped.Blocks, sameBlock)
}

// HasScheduleOf reports whether two graphs agree in the bookkeeping that [Graph.Flow] and
// [Graph.Schedule] may use: the dumped blocks, and each node's frequency and predecessor.
func (g *Graph) HasScheduleOf(other *Graph) bool {
	if !slices.EqualFunc(g.Dumped.Blocks, other.Dumped.Blocks, sameBlock) {
		return false
	}
	return g.SharesNodesWith(other) || slices.EqualFunc(g.Nodes, other.Nodes, func(a, b *Node) bool {
		const key = "relativeFrequency"
		return a.IsSharedWith(b) || a.HasPredecessor == b.HasPredecessor && cmp.Compare(a.Number(key), b.Number(key)) == 0
	})
}

func sameBlock(a, b bgv.Block) bool {
	return a.ID == b.ID && slices.Equal(a.Nodes, b.Nodes) && slices.Equal(a.Successors, b.Successors)
}

// MissingNode is an id that an edge or a block names, but that no node has.
type MissingNode struct {
	ID    int32
	Where string // such as "the edge x of 12-Add"
}

// Missing yields the missing nodes of the graph, and of the graphs in its nodes' properties.
func (g *Graph) Missing() iter.Seq[MissingNode] {
	return func(yield func(MissingNode) bool) { g.yieldMissing("", yield) }
}

func (g *Graph) yieldMissing(within string, yield func(MissingNode) bool) bool {
	for _, n := range g.Nodes {
		for edge := range n.Edges() {
			if g.Node(edge.To) == nil && !yield(MissingNode{edge.To, "the edge " + Slot(edge) + " of " + n.Name() + within}) {
				return false
			}
		}
		for _, p := range n.Props {
			sub, isGraph := p.Value.(*bgv.Graph)
			if isGraph && !New(sub).yieldMissing(" in "+plain.Cut(p.Key, maxName)+" of "+n.Name()+within, yield) {
				return false
			}
		}
	}
	for _, block := range g.Dumped.Blocks {
		for _, id := range block.Nodes {
			if id >= 0 && g.Node(id) == nil && !yield(MissingNode{id, fmt.Sprint("block ", block.ID, within)}) {
				return false
			}
		}
	}
	return true
}
