package ir

import (
	"cmp"
	"slices"

	"bgvfs/codec/bgv"
)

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
