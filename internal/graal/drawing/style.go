package drawing

import (
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/mermaid"
)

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

// look is how the nodes of a role are drawn.
type look struct {
	fill, text string
	more       string // attributes for Graphviz
}

var roleLooks = [...]look{
	control:    {"#f6b8b8", "black", ""},
	call:       {"#c62839", "white", ""},
	allocation: {"#ffb02e", "black", ""},
	check:      {"#fff0a3", "black", ""},
	memory:     {"#d5c2f0", "black", ""},
	effect:     {"#f1e3dc", "black", ""},
	value:      {"#a9e2da", "black", ` style="filled,rounded"`},
	virtual:    {"#ffe6bf", "black", ` style="filled,rounded"`},
	state:      {"#ececec", "#555555", ` shape=note`},
	leaf:       {"#e8f6f3", "black", ` shape=ellipse fontsize=9 width=0.4 height=0.25 margin=0 color="#7fb8b0"`},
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

// meaningLooks say how the edges of each meaning are drawn by Mermaid, and by Graphviz.
var meaningLooks = [...]struct {
	stroke     mermaid.Stroke
	attributes string
}{
	flow:      {mermaid.Thick, `color="#c62839" fontcolor="#c62839" penwidth=2.4 weight=8`},
	exception: {mermaid.Dotted, `color="#c62839" fontcolor="#c62839" penwidth=1.6 weight=2 style=dashed`},
	data:      {mermaid.Thin, `color="#1d8f84" fontcolor="#17756c"`},
	ordering:  {mermaid.Dotted, `color="#8a63c7" fontcolor="#8a63c7" style=dashed`},
	tie:       {mermaid.Dotted, `color="#888888" fontcolor="#666666" style=dashed`},
	child:     {mermaid.Thin, `color="#555555" fontcolor="#555555" penwidth=1.4`},
}

func roleOf(n *ir.Node) role {
	switch {
	case n.IsState():
		return state
	case n.Allocates():
		return allocation
	case n.IsGuard() || n.IsDeopt() || n.IsNullCheck():
		return check
	case n.IsCall() || n.RuntimeCall() != "":
		return call
	case n.IsVirtual() || n.IsCommittedObject():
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
