package summary

import (
	"slices"

	"bgvfs/internal/graal/ir"
)

// Kind is a sort of thing that a node does. It is the first field of a row of
// summary.txt, and a value of the query field @kind.
type Kind string

// These are the kinds that code refers to by name. [Definitions] lists all kinds.
const (
	Call   Kind = "call"
	Alloc  Kind = "alloc"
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
	{Kind: "loop", Title: "Loops", Rank: 7, mayHaveClass: ir.MayLoop, facts: perNode((*ir.Node).IsLoopBegin, loop)},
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

func kindsWhere(holds func(Definition) bool) (kinds []Kind) {
	for _, d := range Definitions {
		if holds(d) {
			kinds = append(kinds, d.Kind)
		}
	}
	return kinds
}

func (k Kind) definition() *Definition { return &Definitions[slices.Index(NodeKinds, k)] }

// MayHaveClass reports whether a node with this short class can be of the kind. If
// it cannot, the node is of the kind only if it has one of the kind's Keys.
func (k Kind) MayHaveClass(class string) bool { return k.definition().mayHaveClass(class) }

// Keys returns the properties that can make a node of any class one of the kind.
func (k Kind) Keys() []string { return k.definition().keys }
