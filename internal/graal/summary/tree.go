package summary

import (
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/row"
)

// maxIndent keeps the output of a long chain from growing with its square.
const maxIndent = 100

type branch struct {
	node  *bgv.Node
	slot  string
	depth int
}

// appendTree writes each node once, below the first parent that reaches it.
func appendTree(dst []byte, g *ir.Graph) []byte {
	isChild := map[int32]bool{}
	for _, n := range g.Nodes {
		for edge := range n.Edges() {
			isChild[edge.To] = true
		}
	}
	// Children start a tree of their own only if they lie on a cycle.
	var roots, children []branch
	for _, n := range g.Nodes {
		if isChild[n.ID] {
			children = append(children, branch{node: n})
		} else {
			roots = append(roots, branch{node: n})
		}
	}
	stack := slices.Concat(roots, children)
	slices.Reverse(stack)

	calls, written := g.IsCallTree(), map[*bgv.Node]bool{nil: true}
	for len(stack) > 0 {
		b := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if written[b.node] {
			continue
		}
		written[b.node] = true
		dst = row.Append(dst, b.fields(calls)...)
		first := len(stack)
		for edge := range b.node.Edges() {
			stack = append(stack, branch{g.Node(edge.To), row.Slot(edge), b.depth + 1})
		}
		slices.Reverse(stack[first:])
	}
	return dst
}

func (b branch) fields(call bool) []string {
	n := b.node
	name, depth := strings.Repeat("  ", min(b.depth, maxIndent))+row.Node(n), strconv.Itoa(b.depth)
	if !call {
		key := "callee"
		if b.depth == 0 {
			key = "function"
		}
		return withDetails([]string{"ast", name, string(n.AppendLabel(nil)), ir.Source(n)},
			"depth", depth, "slot", b.slot, key, ir.FirstText(n, "field.callTarget", "callTarget"))
	}
	callee := ir.FirstText(n, "directCallTarget", "truffleAST", "targetMethod")
	if callee == "" {
		callee = string(n.AppendLabel(nil))
	}
	return withDetails([]string{"callee", name, callee, ir.Source(n)},
		"depth", depth, "state", ir.InliningState(n), "frequency", ir.FirstText(n, "Frequency", "frequency"),
		"nodes", ir.FirstText(n, "IR Nodes", "nodeCount"))
}
