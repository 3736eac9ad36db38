// Package drawing writes Graal's graphs in Graphviz's DOT language.
package drawing

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/plain"
	"bgvfs/internal/row"
)

// Options say how much of a graph to draw.
type Options struct {
	// Around limits the picture to these nodes and their neighbours.
	Around []int32
	// All keeps frame states, and the nodes that only join others.
	All bool
}

// DOT returns a picture of g.
func DOT(g *bgv.Graph, o Options) ([]byte, error) {
	f := newFigure(g)
	for _, id := range o.Around {
		i, ok := f.graph.Find(id)
		if !ok {
			return nil, fmt.Errorf("the graph has no node %d", id)
		}
		f.shapes[i].focus = true
	}
	if !o.All && !f.isTree {
		f.simplify()
	}
	if len(o.Around) > 0 {
		f.crop()
	}
	return f.appendDOT(nil, g), nil
}

// figure is a graph on its way to becoming a picture.
type figure struct {
	graph     *ir.Graph
	isTree    bool
	shapes    []*shape // one for each of graph.Nodes, and then for missing nodes
	arrows    []*arrow
	allocated map[*bgv.Node]objects
}

// objects are what a node allocates.
type objects struct {
	first string // its type
	count int
}

type shape struct {
	node    *bgv.Node // nil if edges name a node that the graph lacks
	name    string
	id      int32
	in, out []*arrow
	loopPhi bool
	hidden  bool
	focus   bool
	fringe  bool // has neighbours outside the picture
}

// arrow points the way that control or a value flows.
type arrow struct {
	from, to *shape
	style    style
	port     string
	label    string
	back     bool // against the order of execution, around a loop
	hidden   bool
}

// style is what an edge means, as the attributes that show it.
type style string

const (
	flow      style = `color="#c62839" fontcolor="#c62839" penwidth=2.4 weight=8`
	exception style = `color="#c62839" fontcolor="#c62839" penwidth=1.6 weight=2 style=dashed`
	data      style = `color="#1d8f84" fontcolor="#17756c"`
	ordering  style = `color="#8a63c7" fontcolor="#8a63c7" style=dashed`
	tie       style = `color="#888888" fontcolor="#666666" style=dashed`
	child     style = `color="#555555" fontcolor="#555555" penwidth=1.4`
)

func (a *arrow) isControl() bool { return a.style == flow || a.style == exception }

func (a *arrow) visible() bool { return !a.hidden && !a.from.hidden && !a.to.hidden }

func newFigure(g *bgv.Graph) *figure {
	f := &figure{graph: ir.New(g), allocated: map[*bgv.Node]objects{}}
	f.isTree = f.graph.IsTree()
	for _, a := range slices.Backward(f.graph.Allocations()) {
		f.allocated[a.Node] = objects{a.Type, f.allocated[a.Node].count + 1}
	}
	byID := map[int32]*shape{}
	add := func(id int32, n *bgv.Node) {
		s := &shape{node: n, id: id, name: "n" + strconv.FormatUint(uint64(uint32(id)), 10)}
		if byID[id] == nil {
			byID[id] = s
		} else {
			s.name += "_" + strconv.Itoa(len(f.shapes))
		}
		f.shapes = append(f.shapes, s)
	}
	for _, n := range f.graph.Nodes {
		add(n.ID, n)
	}
	for i, n := range f.graph.Nodes {
		merge := f.graph.Input(n, "merge")
		f.shapes[i].loopPhi = merge != nil && merge.ShortClass() == "LoopBegin"
		for edge := range n.Edges() {
			if byID[edge.To] == nil {
				add(edge.To, nil)
			}
			a := f.arrowFor(f.shapes[i], byID[edge.To], edge)
			a.port = edge.Port.Name
			a.from.out, a.to.in, f.arrows = append(a.from.out, a), append(a.to.in, a), append(f.arrows, a)
		}
	}
	return f
}

func (f *figure) arrowFor(owner, other *shape, edge bgv.Edge) *arrow {
	slot := plain.Cut(row.Slot(edge), maxLabel)
	if f.isTree {
		if edge.Port.Name == "children" {
			slot = ""
		}
		return &arrow{from: owner, to: other, style: child, label: slot}
	}
	if edge.Successor {
		return successorArrow(owner, other, edge, slot)
	}
	a := &arrow{from: other, to: owner, style: data, label: slot}
	class := owner.node.ShortClass()
	switch port := edge.Port.Name; {
	case port == "ends":
		a.style, a.label = flow, ""
		if class != "LoopBegin" {
			a.label = index(edge.Index)
		}
		return a
	case port == "loopBegin" && class == "LoopEnd":
		return &arrow{from: owner, to: other, style: flow, back: true}
	case port == "values" && strings.HasSuffix(class, "Phi"):
		a.label, a.back = index(edge.Index), edge.Index > 0 && owner.loopPhi
	case port == "values":
		a.label = index(edge.Index)
	case port == "arguments":
		a.label = "arg" + index(edge.Index)
	case port == "value" || port == "condition" || port == "result" || port == "address" || port == "merge" || port == "loopExit":
		a.label = ""
	}
	if edge.Port.Type != nil {
		switch edge.Port.Type.Text() {
		case "Memory":
			a.style, a.label = ordering, ""
		case "Association", "Anchor", "Guard", "State":
			if edge.Port.Name != "address" {
				a.style = tie
			}
		}
	}
	return a
}

func successorArrow(owner, other *shape, edge bgv.Edge, slot string) *arrow {
	a := &arrow{from: owner, to: other, style: flow, label: slot}
	switch edge.Port.Name {
	case "next":
		a.label = ""
	case "exceptionEdge":
		a.style, a.label = exception, "throws"
	case "successors":
		a.label = "case " + strconv.Itoa(edge.Index)
	case "trueSuccessor", "falseSuccessor":
		p, known := ir.Probability(owner.node)
		if a.label = "T"; edge.Port.Name == "falseSuccessor" {
			a.label, p = "F", 1-p
		}
		if known {
			a.label += fmt.Sprintf(" %.3g%%", math.Round(p*1000)/10)
		}
	}
	return a
}

func index(i int) string {
	if i < 0 {
		return ""
	}
	return "[" + strconv.Itoa(i) + "]"
}
