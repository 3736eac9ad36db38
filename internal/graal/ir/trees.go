package ir

import (
	"cmp"
	"slices"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/lists"
)

// Kind says whether a graph is compiler IR, or one of the trees that are dumped among the IR:
// a Truffle AST or an inliner's call tree.
type Kind int

// The kinds of graph.
const (
	IR Kind = iota
	AST
	CallTree
)

// Kind returns what sort of graph g is. A graph in which any class has an input port is IR.
func (g *Graph) Kind() Kind {
	hasInputs := func(n *Node) bool { return len(n.Class.Inputs) > 0 }
	if len(g.Nodes) == 0 || slices.ContainsFunc(g.Nodes, hasInputs) {
		return IR
	}
	if g.isOracleCallTree() {
		return CallTree
	}
	root := g.Nodes[0]
	switch labelled := root.Props.Get("label") != nil; {
	case labelled && root.classEndsWith("OptimizedCallTarget"):
		return CallTree
	case labelled:
		return AST
	case slices.ContainsFunc(root.Class.Successors, func(p bgv.Port) bool { return p.Name == "children" }):
		return CallTree
	}
	return IR
}

// isOracleCallTree reports whether g is a tree of Oracle GraalVM's inliner, whose classes,
// ports and most keys are obfuscated.
func (g *Graph) isOracleCallTree() bool {
	name, ok := g.Dumped.Props.Get("graph").(*bgv.String)
	return ok && strings.HasPrefix(name.Text(), "call-tree")
}

// Branch is a node in its place in a tree.
type Branch struct {
	Node  *Node
	Slot  string // of the parent
	Depth int
}

// Tree returns each node once, in preorder, below the first parent that reaches it.
func (g *Graph) Tree() (branches []Branch) {
	// Children start a tree of their own only if they lie on a cycle.
	var roots, children []Branch
	for _, n := range g.Nodes {
		if len(g.Node(n.ID).Usages()) > 0 {
			children = append(children, Branch{Node: n})
		} else {
			roots = append(roots, Branch{Node: n})
		}
	}
	stack := slices.Concat(roots, children)
	slices.Reverse(stack)
	visited := make([]bool, len(g.Nodes))
	for len(stack) > 0 {
		b := lists.Pop(&stack)
		if b.Node == nil || visited[b.Node.Place] {
			continue
		}
		visited[b.Node.Place] = true
		branches = append(branches, b)
		first := len(stack)
		for edge := range b.Node.Edges() {
			stack = append(stack, Branch{g.Node(edge.To), Slot(edge), b.Depth + 1})
		}
		slices.Reverse(stack[first:])
	}
	return branches
}

// Callee is what a node of a call tree says of a call.
type Callee struct{ Name, State, Frequency, Size, Source string }

// Callee describes a node of a call tree.
func (n *Node) Callee() Callee {
	callee := Callee{
		Name:      cmp.Or(n.Text("directCallTarget", "truffleAST", "targetMethod"), n.Label()),
		State:     n.Text("state"),
		Frequency: n.Text("Frequency", "frequency"),
		Size:      n.Text("IR Nodes", "nodeCount"),
		Source:    n.Source(),
	}
	if n.graph.isOracleCallTree() {
		callee.State = n.oracleState()
		callee.Source = n.oracleCallSite()
	}
	// The oldest call trees say only whether a call was inlined.
	switch n.Text("inlined") {
	case "true":
		callee.State = "Inlined"
	case "false":
		callee.State = "NotInlined"
	}
	return callee
}

// IsGuestCallTree reports whether g is the call tree of Truffle's inliner.
func (g *Graph) IsGuestCallTree() bool { return g.Kind() == CallTree && !g.isOracleCallTree() }

// InvokeIn returns the call that a node of Truffle's call tree stands for, or nil. The graph
// must be the caller's, from before the inliner ran.
func (n *Node) InvokeIn(caller *Graph) *Node {
	id, _, _ := strings.Cut(n.Text("invoke"), "-")
	invoke := caller.nodeNumbered(id)
	if !invoke.IsCall() || !invoke.Call().EntersGuest() {
		return nil
	}
	return invoke
}

// oracleState reads the word that starts a label, as in "Cutoff [P = ?]" or
// "Sg(21) #Shop.checkout". A subgraph is a callee whose graph was parsed.
func (n *Node) oracleState() string {
	word, _, _ := strings.Cut(n.Label(), " ")
	word, _, _ = strings.Cut(word, "(")
	switch {
	case word != "Sg":
		return word
	case len(n.Usages()) == 0: // the method that is being compiled
		return ""
	}
	return "Expanded"
}

// oracleCallSite finds the call's position by its type, as its key is obfuscated.
func (n *Node) oracleCallSite() string {
	for _, p := range n.Props {
		if position, ok := p.Value.(*bgv.Position); ok {
			return position.Text()
		}
	}
	return ""
}

// CallTarget returns the function that an AST's root is, or that another of its nodes calls.
func (n *Node) CallTarget() string { return n.Text("field.callTarget", "callTarget") }
