package drawing

import (
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
)

// kind is what a node does, as the attributes that show it.
type kind string

const (
	control    kind = `fillcolor="#f6b8b8"`
	call       kind = `fillcolor="#c62839" fontcolor=white`
	allocation kind = `fillcolor="#ffb02e"`
	check      kind = `fillcolor="#fff0a3"`
	memory     kind = `fillcolor="#d5c2f0"`
	effect     kind = `fillcolor="#f1e3dc"`
	value      kind = `fillcolor="#a9e2da" style="filled,rounded"`
	virtual    kind = `fillcolor="#ffe6bf" style="filled,rounded"`
	state      kind = `fillcolor="#ececec" fontcolor="#555555" shape=note`
	leaf       kind = `fillcolor="#e8f6f3" shape=ellipse fontsize=9 width=0.4 height=0.25 margin=0 color="#7fb8b0"`
)

func kindOf(n *bgv.Node) kind {
	class := n.ShortClass()
	switch {
	case isState(n):
		return state
	case ir.Allocates(n):
		return allocation
	case ir.IsGuard(n) || ir.IsDeopt(n) || class == "NullCheck":
		return check
	case ir.IsCall(n) || ir.RuntimeCall(n) != "":
		return call
	case ir.IsVirtual(n) || class == "AllocatedObject":
		return virtual
	case accessesMemory(class):
		return memory
	}
	switch n.Props.Text("category") {
	case "begin", "end", "merge", "controlSplit", "controlSink":
		return control
	case "fixed":
		return effect
	}
	if n.HasPredecessor || len(n.Class.Successors) > 0 {
		return control
	}
	return value
}

func treeKindOf(n *bgv.Node) kind {
	switch ir.InliningState(n) {
	case "", "Inlined":
		return value
	case "Removed":
		return state
	}
	return call
}

func isState(n *bgv.Node) bool {
	class := n.ShortClass()
	return class == "FrameState" || strings.HasSuffix(class, "ObjectState")
}

func accessesMemory(class string) bool {
	for _, word := range []string{"Load", "Store", "Read", "Write", "CompareAndSwap", "Memory", "Membar", "Monitor"} {
		if strings.Contains(class, word) {
			return true
		}
	}
	return false
}
