package bgvview

import (
	"context"

	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/graal/ir"
)

// Part is the group, the graph or the node that a directory shows.
type Part struct {
	// Number is that of the group or the graph. A subgraph has the number of the graph that holds it.
	Number int
	// Load decodes the graph. It is nil for a group.
	Load   func(context.Context) (*ir.Graph, error)
	IsNode bool
	NodeID int32
}

// PartOf returns what a directory in dumps/ shows, or false for any other directory. A subgraph
// that lies in no graph is no part, as it cannot be exported.
func PartOf(dir tree.Dir) (Part, bool) {
	switch d := dir.(type) {
	case groupDir:
		return Part{Number: d.Owner.group}, true
	case graphDir:
		return d.Owner.part()
	case view.MenuDir[node]:
		part, ok := d.Owner.part()
		part.IsNode = true
		part.NodeID = d.Owner.id
		return part, ok
	}
	return Part{}, false
}

func (g *graph) part() (Part, bool) {
	return Part{Number: g.number, Load: g.decoded}, g.number != noGraph
}
