package ir

import (
	"cmp"
	"strings"

	"bgvfs/codec/bgv"
)

// Call is a call of a Java method.
type Call struct {
	Node   *bgv.Node
	Target string
	Kind   string // Static, Special, Virtual or Interface
	Callee string // the guest function of a Truffle call, if the dump names it
}

// IsCall reports whether n calls a Java method.
func IsCall(n *bgv.Node) bool {
	class := n.ShortClass()
	return class == "Invoke" || class == "InvokeWithException"
}

// Calls returns the calls of Java methods.
func (g *Graph) Calls() (calls []Call) {
	for _, n := range g.Nodes {
		if IsCall(n) {
			calls = append(calls, g.Call(n))
		}
	}
	return calls
}

// Call describes a node for which IsCall holds.
func (g *Graph) Call(n *bgv.Node) Call {
	target := g.Input(n, "callTarget")
	call := Call{Node: n, Target: cmp.Or(g.text(target, "targetMethod"), n.Props.Text("targetMethod")), Kind: g.text(target, "invokeKind")}
	if strings.HasSuffix(call.Target, "OptimizedCallTarget.callBoundary(java.lang.Object[])") {
		// A compiler with a heap of its own cannot print the receiver.
		receiver := g.constant(g.Input(target, "arguments"))
		if receiver = head(receiver); !strings.Contains(receiver, "OptimizedCallTarget") && !strings.HasPrefix(receiver, "IsolatedObjectConstant[") {
			call.Callee = receiver
		}
	}
	return call
}

// constant returns the value of a constant node, uncut, or else "".
func (g *Graph) constant(n *bgv.Node) string {
	value := g.text(n, "rawvalue")
	if strings.HasSuffix(value, "...") {
		return cmp.Or(g.text(n, "toString"), value)
	}
	return value
}

// RuntimeCall returns the name of the VM routine that n calls, or "".
func RuntimeCall(n *bgv.Node) string {
	if !strings.HasPrefix(n.ShortClass(), "ForeignCall") {
		return ""
	}
	// A descriptor is "name(parameters)result", alone or in "Class{...}".
	name, _, _ := strings.Cut(FirstText(n, "descriptorName", "descriptor"), "(")
	return name[strings.IndexByte(name, '{')+1:]
}

// InliningState returns what the inliner decided for a node of a call tree.
func InliningState(n *bgv.Node) string {
	// The oldest call trees say only whether a call was inlined.
	switch n.Props.Text("inlined") {
	case "true":
		return "Inlined"
	case "false":
		return "NotInlined"
	}
	return n.Props.Text("state")
}
