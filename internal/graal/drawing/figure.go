// Package drawing writes Graal's graphs in the languages of Graphviz (DOT) and Mermaid.
//
// There are two sorts of picture. A figure has a shape for each node and an arrow for each
// edge. It is built whole, simplified by hiding what says little about the program
// (simplify.go), and cropped to a neighbourhood or a loop if that is asked for. Arrows point
// the way that control or a value flows, so an input edge is drawn reversed. An outline has a
// box for each block of the listing, and shows only the control flow (outline.go). Both take
// their colours from style.go, and leave the layout to the program that reads them.
package drawing

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/memo"
	"bgvfs/internal/text/plain"
)

// Options say how much of a graph to draw.
type Options struct {
	// Around limits the picture to these nodes and their neighbours.
	Around []int32
	// All keeps frame states, and the nodes that only join others.
	All bool
	// Blocks draws the control flow alone.
	Blocks bool
	// Loop limits the picture to the loop that starts with this node.
	Loop *int32
}

// picture is a figure or an outline.
type picture interface {
	dot() []byte
	mermaid() []byte
}

// DOT returns a picture of g for Graphviz.
func DOT(g *ir.Graph, o Options) ([]byte, error) { return write(g, o, picture.dot) }

// Mermaid returns a picture of g as a flowchart.
func Mermaid(g *ir.Graph, o Options) ([]byte, error) { return write(g, o, picture.mermaid) }

func write(g *ir.Graph, o Options, language func(picture) []byte) ([]byte, error) {
	p, err := compose(g, o)
	if err != nil {
		return nil, err
	}
	return language(p), nil
}

func compose(g *ir.Graph, o Options) (p picture, err error) {
	if len(o.Around) > 0 && (o.Blocks || o.Loop != nil) {
		return nil, errors.New("a node's neighbourhood cannot be drawn with --blocks or --loop")
	}
	if o.Blocks && o.All {
		return nil, errors.New("--blocks draws no nodes: leave out --all")
	}
	var loop *ir.Loop
	if o.Loop != nil {
		if loop, err = findLoop(g, *o.Loop); err != nil {
			return nil, err
		}
	}
	if o.Blocks {
		return newOutline(g, loop)
	}
	f := newFigure(g)
	for _, id := range o.Around {
		n := g.Node(id)
		if n == nil {
			return nil, fmt.Errorf("the graph has no node %d", id)
		}
		f.shapes[n.Place].focus = true
	}
	if !o.All && f.kind == ir.IR {
		f.simplify()
	}
	if len(o.Around) > 0 {
		f.crop()
	}
	if loop != nil {
		f.cropToLoop(loop)
	}
	return f, nil
}

// figure is a picture of a graph's nodes. Simplifying and cropping hide its shapes and
// redirect its arrows.
type figure struct {
	graph   *ir.Graph
	kind    ir.Kind
	shapes  []*shape // one for each of graph.Nodes, and then for missing nodes
	missing memo.Map[int32, *shape]
	arrows  []*arrow
}

// shape is a node in a figure.
type shape struct {
	node    *ir.Node // nil if edges name a node that the graph lacks
	name    string
	id      int32
	in, out []*arrow
	hidden  bool
	focus   bool
	fringe  bool // has neighbours outside the picture
	// argument is the index of the guest function's argument that a folded load stands for.
	argument string
}

// arrow points the way that control or a value flows.
type arrow struct {
	from, to *shape
	meaning  meaning
	port     string
	label    string
	back     bool // against the order of execution, around a loop
	hidden   bool
}

func (a *arrow) isControl() bool { return a.meaning == flow || a.meaning == exception }

func (a *arrow) visible() bool { return !a.hidden && !a.from.hidden && !a.to.hidden }

func newFigure(g *ir.Graph) *figure {
	f := &figure{graph: g, kind: g.Kind()}
	for _, n := range g.Nodes {
		f.addShape(n.ID, n)
	}
	for _, n := range g.Nodes {
		keys := keysBySuccessor(n)
		for edge := range n.Edges() {
			a := f.arrowFor(f.shapes[n.Place], f.shapeOf(edge.To), edge)
			if edge.Successor && len(keys[edge.Index]) > 0 {
				a.label = keysLabel(keys[edge.Index])
			}
			a.port = edge.Port.Name
			a.from.out = append(a.from.out, a)
			a.to.in = append(a.to.in, a)
			f.arrows = append(f.arrows, a)
		}
	}
	return f
}

func (f *figure) addShape(id int32, n *ir.Node) *shape {
	s := &shape{node: n, id: id, name: "n" + strconv.FormatUint(uint64(uint32(id)), 10)}
	if f.graph.Node(id) != n { // the id repeats
		s.name += "_" + strconv.Itoa(len(f.shapes))
	}
	f.shapes = append(f.shapes, s)
	return s
}

func (f *figure) shapeOf(id int32) *shape {
	if n := f.graph.Node(id); n != nil {
		return f.shapes[n.Place]
	}
	return f.missing.Get(id, func() *shape { return f.addShape(id, nil) })
}

func (f *figure) arrowFor(owner, other *shape, edge bgv.Edge) *arrow {
	slot := plain.Cut(ir.Slot(edge), maxLabel)
	if f.kind != ir.IR {
		if f.kind == ir.CallTree || edge.Port.Name == "children" {
			slot = ""
		}
		return &arrow{from: owner, to: other, meaning: child, label: slot}
	}
	if edge.Successor {
		return successorArrow(owner, other, edge, slot)
	}
	a := &arrow{from: other, to: owner, meaning: data, label: slot}

	switch port := edge.Port.Name; {
	case port == "ends":
		a.meaning = flow
		a.label = ""
		if !owner.node.IsLoopBegin() {
			a.label = index(edge.Index)
		}
		return a
	case port == "loopBegin" && owner.node.IsLoopEnd():
		return &arrow{from: owner, to: other, meaning: flow, back: true}
	case port == "values" && owner.node.IsPhi():
		a.label = index(edge.Index)
		a.back = edge.Index > 0 && owner.node.Input("merge").IsLoopBegin()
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
			a.meaning = ordering
			a.label = ""
		case "Association", "Anchor", "Guard", "State":
			if edge.Port.Name != "address" {
				a.meaning = tie
			}
		}
	}
	return a
}

func successorArrow(owner, other *shape, edge bgv.Edge, slot string) *arrow {
	a := &arrow{from: owner, to: other, meaning: flow, label: slot}
	switch edge.Port.Name {
	case "next":
		a.label = ""
	case "exceptionEdge":
		a.meaning = exception
		a.label = "throws"
	case "trueSuccessor", "falseSuccessor":
		p, known := owner.node.Probability()
		a.label = "T"
		if edge.Port.Name == "falseSuccessor" {
			a.label = "F"
			p = 1 - p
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

// maxKeys is how many keys an edge spells out.
const maxKeys = 5

// keysBySuccessor returns the keys that lead to each successor of a switch.
func keysBySuccessor(n *ir.Node) map[int][]string {
	if !n.IsSwitch() {
		return nil
	}
	keys := map[int][]string{}
	for _, c := range n.Cases() {
		keys[c.Successor] = append(keys[c.Successor], plain.Cut(c.Key, maxLabel))
	}
	return keys
}

// keysLabel lists a few of the keys. It always includes the last, which may be "default".
func keysLabel(keys []string) string {
	if len(keys) <= maxKeys {
		return strings.Join(keys, ", ")
	}
	first := keys[:maxKeys-2]
	return fmt.Sprintf("%s, (%d more), %s", strings.Join(first, ", "), len(keys)-len(first)-1, keys[len(keys)-1])
}
