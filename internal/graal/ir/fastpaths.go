// This file finds how often a lowered allocation happens. The node that stands for it is the
// call on the slow path, which is rare. The object is made every time that control reaches the
// merge of the slow and the fast path, so that merge is found by following the call's result
// to a phi.

package ir

import "slices"

const (
	// maxWrappers bounds the casts and anchors that are followed from an object.
	maxWrappers = 6
	// maxPaths bounds the ways through an allocation's snippet.
	maxPaths = 16
)

// WorkBlock returns the block whose frequency says how often n's operation happens. For a
// lowered allocation it is the block where the fast and slow paths merge. For any other node
// it is the node's own block.
func (n *Node) WorkBlock() *Block {
	if n.RuntimeCall() == "" || !n.Allocates() {
		return n.Block()
	}
	for object, step := n, 0; object != nil && step < maxWrappers; step++ {
		var wrapper *Node
		for _, usage := range object.Usages() {
			switch user := usage.By; {
			case user.IsPhi() && (object.Is("WordCast") || user.hasFastPath()):
				return n.graph.Flow().fixedBlock(user.Input("merge"))
			case user.wrapped() == object || user.Is("WordCast"):
				wrapper = user
			}
		}
		object = wrapper
	}
	return n.Block()
}

// hasFastPath reports whether the phi n has an input that was allocated on a fast path. In
// Native Image that input comes through a second phi, which is null if the buffer had no room.
func (n *Node) hasFastPath() bool {
	return slices.ContainsFunc(n.fewValues(), func(value *Node) bool {
		return value.isRawMemory() || value.IsPhi() && slices.ContainsFunc(value.fewValues(), (*Node).isRawMemory)
	})
}

// fewValues returns the inputs of a phi, unless it is too wide to be a snippet's.
func (n *Node) fewValues() []*Node {
	if len(n.InputIDs("values")) > maxPaths {
		return nil
	}
	return n.InputList("values")
}

// isRawMemory reports whether n is an object that was cast from an address, as on a fast path.
func (n *Node) isRawMemory() bool {
	for range maxWrappers {
		if n.Is("WordCast") {
			return true
		}
		n = n.wrapped()
	}
	return false
}

// wrapped returns the object that a cast or an anchor stands for, or nil.
func (n *Node) wrapped() *Node {
	switch {
	case n.Is("Pi", "PiArray", "FixedValueAnchor"):
		return n.Input("object")
	case n.Is("PublishWrites"):
		return n.Input("allocation")
	}
	return nil
}
