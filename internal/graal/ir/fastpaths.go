package ir

import "slices"

const (
	// maxWrappers bounds the casts and anchors that are followed from an object.
	maxWrappers = 6
	// maxPaths bounds the ways through an allocation's snippet.
	maxPaths = 16
)

// WorkBlock returns the block that runs as often as what n stands for happens.
// That is its own, but for a lowered allocation: its node is the rare call of
// the slow path, and the object is made whenever that meets the fast path.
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

// hasFastPath reports a phi that may be an object from a fast path. In Native
// Image that comes through another phi, which is null if there was no room.
func (n *Node) hasFastPath() bool {
	return slices.ContainsFunc(n.fewValues(), func(value *Node) bool {
		return value.isRawMemory() || value.IsPhi() && slices.ContainsFunc(value.fewValues(), (*Node).isRawMemory)
	})
}

// fewValues returns the inputs of a phi, unless it is too wide to be a snippet's.
func (n *Node) fewValues() []*Node {
	if len(n.inputIDs("values")) > maxPaths {
		return nil
	}
	return n.InputList("values")
}

// isRawMemory reports an object that is cast from an address, as in a fast path.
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
