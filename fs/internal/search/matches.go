package search

import (
	"slices"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/lines"
	"bgvfs/internal/query"
)

// match is a node that a query found.
type match struct {
	node   *ir.Node
	prefix string // precedes its id in text, if it is in a subgraph
	path   string // its directory, relative to that of the graph
}

// finder collects the matches in a graph and its subgraphs, in the order of its text.
type finder struct {
	matcher *query.Matcher
	found   []match
}

func (f *finder) searchGraph(g *ir.Graph, prefix, dir string) {
	tester := f.matcher.In(g)
	for _, n := range g.Nodes {
		if tester.Matches(n) {
			f.found = append(f.found, match{n, prefix, dir + "nodes/" + n.Name()})
		}
		if slices.ContainsFunc(n.Props, isSubgraph) {
			f.searchProps(n, n.Props, prefix, dir+"nodes/"+n.Name()+"/")
		}
	}
	if slices.ContainsFunc(g.Dumped.Props, isSubgraph) {
		f.searchProps(nil, g.Dumped.Props, prefix, dir)
	}
}

func isSubgraph(prop bgv.Prop) bool {
	_, ok := prop.Value.(*bgv.Graph)
	return ok
}

func (f *finder) searchProps(owner *ir.Node, props bgv.Props, prefix, dir string) {
	for i, name := range dump.PropNames(props) {
		if sub, ok := props[i].Value.(*bgv.Graph); ok {
			f.searchGraph(ir.New(sub), lines.SubgraphPrefix(prefix, owner, props[i].Key), dir+"props/"+name+"/")
		}
	}
}
