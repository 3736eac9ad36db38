package ir

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"bgvfs/internal/lists"
	"bgvfs/internal/text/java"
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
func (g *Graph) Calls() []Call { return lists.Map(lists.Where(g.Nodes, (*Node).IsCall), (*Node).Call) }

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

// IsIndirect reports whether the method that is called depends on the receiver's type.
func (c Call) IsIndirect() bool { return c.Kind == "Virtual" || c.Kind == "Interface" }

// IsForOtherReceivers reports whether the call is the copy that Graal leaves, after its tests of the
// receiver, for the types that it does not test for. Graal marks that copy as never to be inlined.
func (c Call) IsForOtherReceivers() bool {
	return c.Node.Text("inlineControl") == "Never" || c.Node.Text("useForInlining") == "false"
}

// EntersGuest reports whether the call is Truffle's call of a guest function.
func (c Call) EntersGuest() bool {
	return strings.Contains(c.Target, "OptimizedCallTarget.callBoundary(") || strings.Contains(c.Target, "OptimizedCallTarget.callDirect(")
}

// HasConstantReceiver reports whether the call's first argument is a constant.
func (c Call) HasConstantReceiver() bool {
	return c.Node.Input("callTarget").Input("arguments").Is("Constant")
}

// Boxes returns the box that a call such as java.lang.Integer.valueOf(int) makes, or "".
func (c Call) Boxes() string {
	box, parameters, ok := strings.Cut(head(c.Target), ".valueOf(")
	if !ok || !IsBox(box) || strings.Contains(parameters, "String") {
		return ""
	}
	return box
}

// constant returns the value of a constant node, or "" for any other node. Graal cuts a long
// value short in "rawvalue", and keeps all of it in "toString".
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

// ArgumentIndex returns the constant index at which n loads from an array that is a
// parameter, or "". A guest function of Truffle reads its arguments in that way.
func (n *Node) ArgumentIndex() string {
	if !n.Is("LoadIndexed") || !n.Input("index").Is("Constant") {
		return ""
	}
	const maxCasts = 8 // a damaged graph may have a ring of them
	array := n.Input("array")
	for i := 0; i < maxCasts && array.IsCast(); i++ {
		array = array.Input("object")
	}
	if !array.IsParameter() {
		return ""
	}
	return n.Input("index").Constant().Text
}

// This part reads the profile of a call's receivers. The dump has it as JVMCI prints it:
//
//	JavaTypeProfile<nullSeen=FALSE, types=[0.800000:HotSpotType<LShop;, resolved>], notRecorded:0.200000>

// OtherTypes stands for the receivers for which the VM's profile had no room.
const OtherTypes = "(other)"

// Receiver is a type on which a method was called, with its share of the calls.
type Receiver struct {
	Type  string
	Share float64
}

// Receivers is the profile of a call, with the most frequent type first and OtherTypes last.
type Receivers []Receiver

// The decimal mark is that of the VM's locale.
var profiledType = regexp.MustCompile(`(\d[.,]\d+):\w+<([^<>, ]+)|notRecorded:(\d[.,]\d+)`)

// Receivers returns the profile of a call. Lowering drops it.
func (n *Node) Receivers() (receivers Receivers) {
	for _, match := range profiledType.FindAllStringSubmatch(n.Input("callTarget").Text("typeProfile", "profile"), -1) {
		share, _ := strconv.ParseFloat(strings.Replace(match[1]+match[3], ",", ".", 1), 64)
		switch {
		case match[2] != "":
			receivers = append(receivers, Receiver{java.TypeName(match[2]), share})
		case share > 0 && len(receivers) > 0:
			receivers = append(receivers, Receiver{OtherTypes, share})
		}
	}
	return receivers
}

// Text returns the profile as rows have it, such as "Square:0.8,Circle:0.2".
func (r Receivers) Text() string {
	parts := lists.Map(r, func(each Receiver) string { return each.Type + ":" + strconv.FormatFloat(each.Share, 'g', 4, 64) })
	return strings.Join(parts, ",")
}
