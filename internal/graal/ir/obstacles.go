// This file finds why an object is allocated although it does not escape. Escape analysis keeps
// the entries of an object as separate values. It cannot do so for an array whose length is unknown
// or large, nor for a reference that may be to either of two objects.

package ir

import (
	"slices"
	"strconv"
	"strings"
)

// maxVirtualLength is the default of Graal's option MaximumEscapeAnalysisArrayLength.
const maxVirtualLength = 128

// Obstacle returns what keeps escape analysis from removing an object that does not escape:
// "variable length", "phi" with the phi's name, or "too long". It is "" if the graph shows none of
// these, and before escape analysis, which may yet overcome them.
func (a Allocation) Obstacle() string {
	isAnalysed := a.Node.IsCommit() || strings.Contains(a.Node.graph.Dumped.Props.Text("StageFlags"), "PARTIAL_ESCAPE")
	if !isAnalysed || a.Escape() != nil {
		return ""
	}
	length := a.length()
	count, _ := strconv.Atoi(length.constant())
	// The snippet of a box has a phi of its own, which chooses between the new box and a cached one.
	isLoweredBox := IsBox(a.Type) && !a.Node.IsBoxing() && !a.Node.IsCommit()
	switch phi := a.bestExit(); {
	case length != nil && !length.IsConstant():
		return "variable length"
	case phi != nil && !isLoweredBox:
		return "phi " + phi.Name()
	case count > maxVirtualLength:
		return "too long"
	}
	return ""
}

// length returns the node that gives the length of a new array, or nil.
func (a Allocation) length() *Node {
	length := a.Node.Input("length")
	if arguments := a.Node.InputList("arguments"); strings.HasPrefix(a.Node.RuntimeCall(), "new_array") && len(arguments) > 1 {
		length = arguments[1]
	}
	return length.behind((*Node).Aliased)
}

// joinsObjects reports whether n is a phi of different objects, and not only of the paths through
// the snippet of one allocation. The slow path stands for all those paths.
func (n *Node) joinsObjects() bool {
	if !n.IsValuePhi() || !strings.HasPrefix(n.Text("stamp"), "a") {
		return false
	}
	var first *Node
	for _, value := range n.InputList("values") {
		switch object := value.unaliased(); {
		case object == nil || object == n || object == first || value.isSpareWayToAllocate():
		case first != nil:
			return true
		default:
			first = object
		}
	}
	return false
}

// isSpareWayToAllocate reports whether n is an object from a path of a snippet other than the
// slow path that stands for the allocation.
func (n *Node) isSpareWayToAllocate() bool {
	object := n.unaliased()
	if object.IsValuePhi() {
		// The fast path of Native Image ends in a phi of the object and null.
		values := object.fewValues()
		return slices.ContainsFunc(values, (*Node).isRawMemory) && !slices.ContainsFunc(values, (*Node).isSlowPath)
	}
	return n.isRawMemory() || object.isSlowPath() && len(object.Allocations()) == 0
}
