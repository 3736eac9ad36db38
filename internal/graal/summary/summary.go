// Package summary finds what a graph calls, allocates and checks, and writes summary.txt.
//
// A [Fact] is one thing that one node does, and becomes one row:
//
//	alloc	12-NewInstance	Shop$Receipt	SOURCE	escapes=39-Return	freq=1	depth=0
//
// Each fact has a [Kind], and each kind is a row of [Definitions]. [Of] collects the facts of
// all kinds, for summary.txt and the page. An [Index] answers a query's questions about single
// nodes, and computes only the kinds that are asked for. A graph that is a tree has no facts,
// and its summary is the tree itself.
package summary

import (
	"cmp"
	"slices"

	"bgvfs/internal/graal/ir"

	"bgvfs/internal/text/row"
)

// Fact is one thing that a node does.
type Fact struct {
	Node    *ir.Node
	What    string
	Origin  *ir.Node // the node whose source position the row shows, or nil
	Details []row.Detail
}

// Summary is the facts about a graph of IR.
type Summary map[Kind][]Fact

// Of returns the summary of a graph of IR.
func Of(g *ir.Graph) Summary {
	s := Summary{}
	for _, kind := range Kinds {
		s[kind] = kind.definition().facts(g)
	}
	return s
}

// Totals are how many facts of some kinds a graph's summary has.
type Totals struct{ Calls, Allocs, Boxes, Deopts int }

// TotalsOf counts the facts of a graph of IR, without working out their details.
func TotalsOf(g *ir.Graph) Totals {
	return Totals{Calls: len(g.Calls()), Allocs: len(g.Allocations()), Boxes: len(boxes(g)), Deopts: len(g.Deopts())}
}

// ClassCount is how many nodes a class has.
type ClassCount struct {
	Class string
	Nodes int
}

// Classes counts the nodes of each class, most frequent first.
func Classes(g *ir.Graph) (all []ClassCount) {
	counts := map[string]int{}
	for _, n := range g.Nodes {
		counts[n.ShortClass()]++
	}
	for class, nodes := range counts {
		all = append(all, ClassCount{class, nodes})
	}
	slices.SortFunc(all, func(a, b ClassCount) int { return cmp.Or(b.Nodes-a.Nodes, cmp.Compare(a.Class, b.Class)) })
	return all
}
