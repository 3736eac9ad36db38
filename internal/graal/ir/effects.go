// This file sorts nodes by what they do, in terms that hold from parsing to lowered code. A
// StoreField and the Write that it is lowered to have the same sort of effect on the same subject.

package ir

import "strings"

// EffectSort is what a node does, whichever form it has.
type EffectSort int

// The sorts of effect.
const (
	Computes EffectSort = iota // also all that has no other sort
	Loads
	Stores // also an atomic operation, which loads as well
	Invokes
	Creates
	Checks
	Describes // the interpreter's state
)

// Sort returns the sort of n's effect.
func (n *Node) Sort() EffectSort {
	switch {
	case n.Allocates(), n.IsCommittedObject():
		return Creates
	case n.IsStore():
		return Stores
	case n.IsLoad(), n.Is("ArrayLength", "Unbox", "LoadHub", "LoadMethod", "ClassGetHub", "HubGetClass", "KlassLayoutHelper"):
		return Loads
	case n.IsCall(), n.RuntimeCall() != "":
		return Invokes
	case n.IsGuard():
		return Checks
	case n.IsState():
		return Describes
	}
	return Computes
}

// Subject returns what n's effect is on: the field or kind of element that it accesses, the name
// of the method that it calls, or the reason for which it deoptimizes. It is "" if the dump
// does not tell, as for an unsafe access that may touch any memory.
func (n *Node) Subject() string {
	switch {
	case n.IsCall():
		// The class is left out, because it changes when a call is devirtualized.
		method, _, _ := strings.Cut(head(n.Call().Target), "(")
		return method[strings.LastIndexByte(method, '.')+1:]
	case n.RuntimeCall() != "":
		return head(n.RuntimeCall())
	case n.IsGuard():
		return head(n.Text("reason"))
	case n.Is("ArrayLength"):
		return "[].length"
	}
	location := strings.TrimSuffix(head(n.Text("location", "locationIdentity")), ":final")
	if location == "ANY_LOCATION" {
		return ""
	}
	return location
}

// Unconverted returns the value that n only casts, compresses, widens or narrows, or else n.
// Lowering puts such nodes between a read and its users.
func (n *Node) Unconverted() *Node {
	for range maxAliases {
		original := n.SameObject()
		if n.Is("SignExtend", "ZeroExtend", "Narrow") {
			original = n.Input("value")
		}
		if original == nil {
			break
		}
		n = original
	}
	return n
}

// KeepsOperandOrder reports whether n is known not to commute, so that Graal never swaps its x and y.
func (n *Node) KeepsOperandOrder() bool {
	return n.Is("Sub", "LeftShift", "RightShift", "UnsignedRightShift", "IntegerLessThan", "IntegerBelow", "FloatLessThan",
		"FloatDiv", "SignedDiv", "SignedRem", "UnsignedDiv", "UnsignedRem")
}

// IsAddressArithmetic reports whether n is one of the steps by which lowering computes an address.
func (n *Node) IsAddressArithmetic() bool {
	return n.Is("OffsetAddress", "Add", "LeftShift", "SignExtend", "ZeroExtend")
}
