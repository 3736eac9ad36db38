package summary

import (
	"slices"
	"sync"

	"bgvfs/internal/graal/ir"
)

// Index answers what a graph's rows say of a node. It computes the facts of a kind when that
// kind is first asked for. It is not safe for concurrent use.
type Index struct {
	graph     *ir.Graph
	graphKind func() ir.Kind
	isOfKind  map[Kind][]bool         // whether each node is of the kind, by the node's place
	objects   map[*ir.Node][]*ir.Node // the objects that each node allocates
}

// NewIndex returns the Index of a graph.
func NewIndex(g *ir.Graph) *Index {
	return &Index{graph: g, graphKind: sync.OnceValue(g.Kind), isOfKind: map[Kind][]bool{}}
}

// Is reports whether a node is of one of NodeKinds.
func (x *Index) Is(n *ir.Node, kind Kind) bool {
	d := kind.definition()
	if d.graph != x.graphKind() {
		return false
	}
	if d.facts == nil {
		return d.includes(n)
	}
	isOfKind := x.isOfKind[kind]
	if isOfKind == nil {
		isOfKind = make([]bool, len(x.graph.Nodes))
		for _, fact := range d.facts(x.graph) {
			isOfKind[fact.Node.Place] = true
		}
		x.isOfKind[kind] = isOfKind
	}
	return isOfKind[n.Place]
}

// Sources returns the sources that a node's rows have, and their via details: the node's own, and
// those of the objects that it allocates and of the checks for which it deoptimizes.
func (x *Index) Sources(n *ir.Node) []string {
	if x.objects == nil {
		x.objects = map[*ir.Node][]*ir.Node{}
		for _, a := range x.graph.Allocations() {
			x.objects[a.Node] = append(x.objects[a.Node], a.Object)
		}
	}
	origins := slices.Clone(x.objects[n])
	if !n.IsDeopt() {
		origins = append(origins, n)
	}
	for _, d := range n.Deopts() {
		origins = append(origins, d.Origin)
	}
	var sources []string
	for _, origin := range origins {
		sources = append(sources, origin.Source(), origin.Via())
	}
	if x.graphKind() == ir.CallTree {
		sources = []string{n.Callee().Source}
	}
	return slices.DeleteFunc(sources, func(source string) bool { return source == "" })
}
