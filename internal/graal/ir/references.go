// This file knows the nodes that pass on a reference to an object: casts, the nodes that yield a
// new object, and stores.

package ir

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// maxCommits bounds the users of a virtual object that are looked at.
	maxCommits = 2000
	// maxAliases bounds a chain of casts, which a malformed graph can close.
	maxAliases = 32
)

// SameObject returns the input that n yields under another type, encoding or
// place in the control flow, or nil if n is no such node. Unlike Aliased, it
// follows references only.
func (n *Node) SameObject() *Node {
	if n == nil {
		return nil
	}
	switch n.ShortClass() {
	case "Pi", "PiArray", "DynamicPi", "FixedValueAnchor", "GuardedValue", "StateSplitProxy":
		return n.Input("object")
	case "ValueProxy", "HotSpotCompression", "SubstrateCompression", "Compression", "Opaque", "OpaqueValue", "TrustedBoxedValue":
		return n.Input("value")
	case "PublishWrites":
		return n.Input("allocation")
	case "WordCast":
		// A barrier casts the other way, and only computes with the address.
		if strings.HasPrefix(n.Text("stamp"), "a") {
			return n.Input("input")
		}
	}
	return nil
}

func (n *Node) unaliased() *Node {
	for range maxAliases {
		original := n.SameObject()
		if original == nil {
			break
		}
		n = original
	}
	return n
}

// Values returns the nodes that yield the allocated object to its users.
func (a Allocation) Values() (values []*Node) {
	if a.Node.Is("FastInitializeInstance") && a.Node.Input("memory") != nil {
		return []*Node{a.Node.Input("memory")}
	}
	if a.Object == a.Node {
		return []*Node{a.Node}
	}
	usages := a.Object.Usages()
	for _, usage := range usages[:min(len(usages), maxCommits)] {
		if usage.By.IsCommittedObject() && usage.By.Input("commit") == a.Node {
			values = append(values, usage.By)
		}
	}
	return values
}

// storesFrom reports whether n writes the input at a port to the heap.
func (n *Node) storesFrom(port string) bool {
	if n.IsObfuscated() {
		return port != "address" && port != "lastLocationAccess" && n.Input("address") != nil && n.Text("stamp") == "void"
	}
	if port != "value" && port != "values" && port != "newValue" {
		return false
	}
	class := n.ShortClass()
	// Barriers and the locking of an object keep it only for the VM.
	if strings.Contains(class, "Barrier") || strings.Contains(n.Text("location"), "_lock_stack") {
		return false
	}
	return holdsAny(class, "Store", "Write", "CompareAnd")
}

// storedInto returns the object that a store changes, or nil for a static field.
func (n *Node) storedInto() *Node {
	return cmp.Or(n.Input("object"), n.Input("array"), n.Input("address").Input("base"))
}

// joinsSlowPath reports whether n is the phi that merges the fast and the slow path of a
// lowered allocation.
func (n *Node) joinsSlowPath() bool {
	if !n.IsValuePhi() || len(n.InputIDs("values")) != 2 {
		return false
	}
	return slices.ContainsFunc(n.InputList("values"), func(value *Node) bool {
		value = value.unaliased()
		return value != nil && value.RuntimeCall() != "" && value.Allocates()
	})
}
