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
	"sync"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/memo"
	"bgvfs/internal/text/row"
)

// Fact is one thing that a node does.
type Fact struct {
	Node    *ir.Node
	What    string
	Origin  *ir.Node // the node whose source position the row shows, or nil
	Details []row.Detail
	// Last ends the row, after the details that rows of all kinds have.
	Last []row.Detail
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
	return Totals{Calls: len(g.Calls()), Allocs: len(g.Allocations()), Boxes: len(boxes(g)), Deopts: len(g.Causes())}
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

// Kind is a sort of thing that a node does. It is the first field of a row of
// summary.txt, and a value of the query field @kind.
type Kind string

// These are the kinds that code refers to by name. [Definitions] lists all kinds.
const (
	Call   Kind = "call"
	Alloc  Kind = "alloc"
	Loop   Kind = "loop"
	Guard  Kind = "guard"
	Deopt  Kind = "deopt"
	AST    Kind = "ast"
	Callee Kind = "callee"
)

// Definition is all that summary.txt, the queries and the page know about a kind.
type Definition struct {
	Kind Kind
	// Title heads the kind's list on the page, where the lists are sorted by Rank.
	// A kind that has no facts has no title.
	Title string
	Rank  int

	graph ir.Kind // the kind of graph in which such nodes occur
	// mayHaveClass and keys let a search skip graphs: see [Kind.MayHaveClass].
	mayHaveClass func(class string) bool
	keys         []string
	// facts finds the kind's rows. A kind without facts has includes instead, which
	// tests a single node.
	facts    func(*ir.Graph) []Fact
	includes func(*ir.Node) bool
}

// Definitions is the table of kinds, in the order of summary.txt. To add a kind, add
// a row here. Loads and stores are too many to be facts, so only queries use them.
var Definitions = []Definition{
	{Kind: Call, Title: "Calls", Rank: 2, mayHaveClass: ir.MayCall, facts: calls},
	{Kind: "runtime", Title: "Runtime calls", Rank: 8, mayHaveClass: ir.MayCallRuntime, facts: perNode(isRuntimeCall, runtimeCall)},
	{Kind: Alloc, Title: "Allocations", Rank: 1, mayHaveClass: ir.MayAllocate, facts: allocations},
	{Kind: "virtual", Title: "Virtual objects", Rank: 9, mayHaveClass: ir.MayBeVirtual, facts: virtuals},
	{Kind: "box", Title: "Boxes", Rank: 3, mayHaveClass: ir.MayBox, facts: boxes},
	{Kind: Loop, Title: "Loops", Rank: 7, mayHaveClass: ir.MayLoop, facts: loops},
	{Kind: "branch", Title: "Branches", Rank: 10, mayHaveClass: ir.MayBranch, facts: perTest((*ir.Node).IsBranch, branch)},
	{Kind: Guard, Title: "Guards", Rank: 6, mayHaveClass: ir.MayGuard, facts: perTest((*ir.Node).IsGuard, guard)},
	{Kind: Deopt, Title: "Deoptimizations", Rank: 5, mayHaveClass: ir.MayDeopt, keys: []string{ir.CodeKey}, facts: deopts},
	{Kind: "lock", Title: "Locks", Rank: 4, mayHaveClass: ir.MayLock, facts: locks},
	{Kind: "load", mayHaveClass: ir.IsLoadClass, includes: (*ir.Node).IsLoad},
	{Kind: "store", mayHaveClass: ir.MayStore, includes: (*ir.Node).IsStore},
	{Kind: AST, graph: ir.AST, mayHaveClass: always[string], includes: always[*ir.Node]},
	{Kind: Callee, graph: ir.CallTree, mayHaveClass: always[string], includes: always[*ir.Node]},
}

func always[T any](T) bool { return true }

// NodeKinds are all the kinds.
var NodeKinds = kindsWhere(always)

// Kinds are the kinds that have facts.
var Kinds = kindsWhere(func(d Definition) bool { return d.facts != nil })

func kindsWhere(holds func(Definition) bool) []Kind {
	return lists.Map(lists.Where(Definitions, holds), func(d Definition) Kind { return d.Kind })
}

func (k Kind) definition() *Definition { return &Definitions[slices.Index(NodeKinds, k)] }

// MayHaveClass reports whether a node with this short class can be of the kind. If
// it cannot, the node is of the kind only if it has one of the kind's Keys.
func (k Kind) MayHaveClass(class string) bool { return k.definition().mayHaveClass(class) }

// Keys returns the properties that can make a node of any class one of the kind.
func (k Kind) Keys() []string { return k.definition().keys }

// Index answers what a graph's rows say of a node. It computes the facts of a kind when that
// kind is first asked for. It is not safe for concurrent use.
type Index struct {
	graph     *ir.Graph
	graphKind func() ir.Kind
	subjects  memo.Map[Kind, [][]string] // of each node's rows of the kind, by the node's place
}

// NewIndex returns the Index of a graph.
func NewIndex(g *ir.Graph) *Index {
	return &Index{graph: g, graphKind: sync.OnceValue(g.Kind)}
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
	return len(x.Subjects(n, kind)) > 0
}

// Subjects returns the subject of each row that a node has of one of NodeKinds.
func (x *Index) Subjects(n *ir.Node, kind Kind) []string {
	d := kind.definition()
	switch {
	case d.graph != x.graphKind():
		return nil
	case kind == Callee:
		return []string{n.Callee().Name}
	case kind == AST:
		return []string{n.Label()}
	case d.facts == nil || d.keys == nil && !d.mayHaveClass(n.ShortClass()):
		return nil
	}
	return x.subjects.Get(kind, func() [][]string {
		subjects := make([][]string, len(x.graph.Nodes))
		for _, fact := range d.facts(x.graph) {
			subjects[fact.Node.Place] = append(subjects[fact.Node.Place], fact.What)
		}
		return subjects
	})[n.Place]
}

// UnknownSource stands for a row that has no source, among the sources of a node's other rows.
const UnknownSource = "?"

// Sources returns the sources that a node's rows have, and their via details: the node's own, and
// those of the objects that it allocates and of the checks for which it deoptimizes.
func (x *Index) Sources(n *ir.Node) []string {
	origins := lists.Map(n.Allocations(), func(a ir.Allocation) *ir.Node { return a.Object })
	if !n.IsDeopt() {
		origins = append(origins, n.SourceNode())
	}
	for _, d := range n.Deopts() {
		origins = append(origins, d.Origin)
	}
	var sources []string
	for _, origin := range origins {
		sources = append(sources, origin.Source(), origin.Via())
	}
	hasSource := func(origin *ir.Node) bool { return origin.Source() != "" }
	if n.IsDeopt() && slices.ContainsFunc(origins, hasSource) && len(lists.Without(origins, hasSource)) > 0 {
		sources = append(sources, UnknownSource)
	}
	if x.graphKind() == ir.CallTree {
		sources = []string{n.Callee().Source}
	}
	return slices.DeleteFunc(sources, func(source string) bool { return source == "" })
}
