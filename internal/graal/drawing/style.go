package drawing

import "bgvfs/internal/graal/ir"

// role is what a node does.
type role int

const (
	control role = iota
	call
	allocation
	check
	memory
	effect
	value
	virtual
	state
	leaf
)

var roleAttributes = [...]string{
	control:    `fillcolor="#f6b8b8"`,
	call:       `fillcolor="#c62839" fontcolor=white`,
	allocation: `fillcolor="#ffb02e"`,
	check:      `fillcolor="#fff0a3"`,
	memory:     `fillcolor="#d5c2f0"`,
	effect:     `fillcolor="#f1e3dc"`,
	value:      `fillcolor="#a9e2da" style="filled,rounded"`,
	virtual:    `fillcolor="#ffe6bf" style="filled,rounded"`,
	state:      `fillcolor="#ececec" fontcolor="#555555" shape=note`,
	leaf:       `fillcolor="#e8f6f3" shape=ellipse fontsize=9 width=0.4 height=0.25 margin=0 color="#7fb8b0"`,
}

// meaning is what an edge stands for.
type meaning int

const (
	flow meaning = iota
	exception
	data
	ordering
	tie
	child
)

var meaningAttributes = [...]string{
	flow:      `color="#c62839" fontcolor="#c62839" penwidth=2.4 weight=8`,
	exception: `color="#c62839" fontcolor="#c62839" penwidth=1.6 weight=2 style=dashed`,
	data:      `color="#1d8f84" fontcolor="#17756c"`,
	ordering:  `color="#8a63c7" fontcolor="#8a63c7" style=dashed`,
	tie:       `color="#888888" fontcolor="#666666" style=dashed`,
	child:     `color="#555555" fontcolor="#555555" penwidth=1.4`,
}

func roleOf(n *ir.Node) role {
	switch {
	case n.IsState():
		return state
	case n.Allocates():
		return allocation
	case n.IsGuard() || n.IsDeopt() || n.Is("NullCheck"):
		return check
	case n.IsCall() || n.RuntimeCall() != "":
		return call
	case n.IsVirtual() || n.Is("AllocatedObject"):
		return virtual
	case n.AccessesMemory():
		return memory
	}
	switch n.Text("category") {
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

func roleInTree(inlining string) role {
	switch inlining {
	case "", "Inlined":
		return value
	case "Removed":
		return state
	}
	return call
}
