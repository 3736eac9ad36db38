package ir

import (
	"fmt"
	"iter"

	"bgvfs/codec/bgv"
	"bgvfs/internal/text/plain"
)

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
