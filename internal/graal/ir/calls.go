package ir

import (
	"cmp"
	"strings"
)

// Call is a call of a Java method.
type Call struct {
	Node   *Node
	Target string
	Kind   string // Static, Special, Virtual or Interface
	Callee string // the guest function of a Truffle call, if the dump names it
}

// IsCall reports whether n calls a Java method.
func (n *Node) IsCall() bool { return n.Is("Invoke", "InvokeWithException") }

// Calls returns the calls of Java methods.
func (g *Graph) Calls() (calls []Call) {
	for _, n := range g.Nodes {
		if n.IsCall() {
			calls = append(calls, n.Call())
		}
	}
	return calls
}

// Call describes a node for which IsCall holds.
func (n *Node) Call() Call {
	target := n.Input("callTarget")
	call := Call{Node: n, Target: cmp.Or(target.Text("targetMethod"), n.Text("targetMethod")), Kind: target.Text("invokeKind")}
	if strings.HasSuffix(call.Target, "OptimizedCallTarget.callBoundary(java.lang.Object[])") {
		// A compiler with a heap of its own cannot print the receiver.
		receiver := target.Input("arguments").constant()
		if !strings.Contains(receiver, "OptimizedCallTarget") && !strings.HasPrefix(receiver, "IsolatedObjectConstant[") {
			call.Callee = receiver
		}
	}
	return call
}

// Boxes returns the box that a call such as java.lang.Integer.valueOf(int) makes, or "".
func (c Call) Boxes() string {
	box, parameters, ok := strings.Cut(head(c.Target), ".valueOf(")
	if !ok || !IsBox(box) || strings.Contains(parameters, "String") {
		return ""
	}
	return box
}

// constant returns the value of a constant node, or else "". Graal cuts a long
// one, and keeps the whole in toString.
func (n *Node) constant() string {
	value := n.Text("rawvalue")
	if strings.HasSuffix(value, "...") {
		value = cmp.Or(n.Text("toString"), value)
	}
	return head(value)
}

// RuntimeCall returns the name of the VM routine that n calls, or "".
func (n *Node) RuntimeCall() string {
	if !strings.HasPrefix(n.ShortClass(), "ForeignCall") {
		return ""
	}
	// A descriptor is "name(parameters)result", alone or in "Class{...}".
	name, _, _ := strings.Cut(n.Text("descriptorName", "descriptor"), "(")
	return name[strings.IndexByte(name, '{')+1:]
}
