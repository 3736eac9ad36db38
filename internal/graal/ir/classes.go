package ir

import (
	"slices"
	"strings"
)

// IsState reports whether n describes the interpreter's state at a deoptimization.
func (n *Node) IsState() bool {
	return n != nil && (n.Is("FrameState") || strings.HasSuffix(n.ShortClass(), "ObjectState"))
}

// IsPhi reports whether n chooses an input by the way that control came.
func (n *Node) IsPhi() bool { return n != nil && strings.HasSuffix(n.ShortClass(), "Phi") }

// IsBegin reports whether n starts a basic block. The oldest dumps have no categories.
func (n *Node) IsBegin() bool {
	if category := n.Text("category"); category != "" {
		return category == "begin" || category == "merge"
	}
	class := n.ShortClass()
	return strings.HasSuffix(class, "Begin") || strings.HasSuffix(class, "Start") || n.Is("Merge", "LoopExit", "ExceptionObject", "EntryMarker")
}

func (n *Node) isMerge() bool { return n.inputIDs("ends") != nil }

// AccessesMemory reports whether n reads, writes or orders memory.
func (n *Node) AccessesMemory() bool {
	words := []string{"Load", "Store", "Read", "Write", "CompareAndSwap", "Memory", "Membar", "Monitor"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(n.ShortClass(), word) })
}

// IsBookkeeping reports the properties that the dumper derives from the schedule
// and the cost model, and that change with no change to the node.
func IsBookkeeping(key string) bool {
	switch key {
	case "nodeToBlock", "node-to-block", "relativeFrequency", "objectId":
		return true
	}
	return strings.HasPrefix(key, "nodeCost") || strings.HasPrefix(key, "NodeCost")
}
