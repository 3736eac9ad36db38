// Package sources finds which inlined methods a graph's nodes came from, and writes sources.txt.
package sources

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/java"
	"bgvfs/internal/plain"
)

// maxName bounds the work on a name that many frames share.
const maxName = 300

// Counts are what came from somewhere, counted as in summary.txt.
type Counts struct{ Nodes, Calls, Allocations, Deopts, Guards int }

func (c *Counts) add(other Counts) {
	c.Nodes += other.Nodes
	c.Calls += other.Calls
	c.Allocations += other.Allocations
	c.Deopts += other.Deopts
	c.Guards += other.Guards
}

// Frame is a method at the end of one call path.
type Frame struct {
	Method *bgv.Method // nil if the dump does not name it
	// Site is where the caller calls it, as "Shop.java:26" or "bci 7". A root has none.
	Site string
	// Guest is the line of the guest program that the frame runs, or nil.
	Guest      *bgv.Location
	Own, Total Counts
	// Callees are sorted by their total nodes, most first.
	Callees []*Frame

	caller *Frame
}

// Tree is the inlining tree of a graph.
type Tree struct {
	// Roots are sorted as callees are. Most graphs have one.
	Roots []*Frame
	// Unplaced counts the nodes that have no position.
	Unplaced Counts
}

// path tells a frame from all others. It holds no pointer into the dump, which
// may define one method or position many times.
type path struct {
	caller      *Frame
	method      int
	site, guest string
}

type builder struct {
	graph      *ir.Graph
	top        Frame    // the caller of the roots, which owns the nodes with no position
	frames     []*Frame // each after its caller
	byPath     map[path]*Frame
	byPosition map[*bgv.Position]*Frame
	methods    map[*bgv.Method]int
	signatures map[string]int
}

// Of returns the inlining tree of a graph.
func Of(g *ir.Graph) Tree {
	b := &builder{
		graph:      g,
		byPath:     map[path]*Frame{},
		byPosition: map[*bgv.Position]*Frame{},
		methods:    map[*bgv.Method]int{},
		signatures: map[string]int{},
	}
	for _, n := range g.Nodes {
		own := &b.frameOf(n).Own
		own.Nodes++
		if n.IsCall() {
			own.Calls++
		}
		if n.IsGuard() {
			own.Guards++
		}
	}
	for _, a := range g.Allocations() {
		b.frameOf(a.Object).Own.Allocations++
	}
	for _, d := range g.Deopts() {
		b.frameOf(d.Node).Own.Deopts++
	}
	for _, f := range slices.Backward(b.frames) {
		f.Total.add(f.Own)
		f.caller.Total.add(f.Total)
		slices.SortStableFunc(f.Callees, heaviestFirst)
	}
	slices.SortStableFunc(b.top.Callees, heaviestFirst)
	return Tree{Roots: b.top.Callees, Unplaced: b.top.Own}
}

func heaviestFirst(a, b *Frame) int { return cmp.Compare(b.Total.Nodes, a.Total.Nodes) }

// frameOf walks only the part of a node's stack that no other node has shown.
func (b *builder) frameOf(n *ir.Node) *Frame {
	frame := &b.top
	var unknown []*bgv.Position
	for position := n.Position(); position != nil; position = position.Caller {
		if known := b.byPosition[position]; known != nil {
			frame = known
			break
		}
		unknown = append(unknown, position)
	}
	for _, position := range slices.Backward(unknown) {
		frame = b.callee(frame, position)
		b.byPosition[position] = frame
	}
	return frame
}

func (b *builder) callee(caller *Frame, position *bgv.Position) *Frame {
	origin := b.graph.OriginOf(position)
	key := path{caller: caller, method: b.number(position.Method), site: site(position.Caller)}
	if origin.Guest != nil {
		key.guest = lineIn(origin.Guest.URI, origin.Guest.Line)
	}
	frame := b.byPath[key]
	if frame == nil {
		frame = &Frame{Method: position.Method, Site: key.site, caller: caller}
		b.byPath[key] = frame
		b.frames = append(b.frames, frame)
		caller.Callees = append(caller.Callees, frame)
	}
	if origin.Carries {
		frame.Guest = origin.Guest
	}
	return frame
}

// number is the same for all definitions of a method, and 0 for none.
func (b *builder) number(method *bgv.Method) int {
	if method == nil || b.methods[method] != 0 {
		return b.methods[method]
	}
	signature := string(bgv.AppendText(nil, method))
	if b.signatures[signature] == 0 {
		b.signatures[signature] = len(b.signatures) + 1
	}
	b.methods[method] = b.signatures[signature]
	return b.methods[method]
}

func site(caller *bgv.Position) string {
	if caller == nil {
		return ""
	}
	if line := ir.JavaLineOf(caller); line != nil && line.Line > 0 {
		return lineIn(fileName(line.URI), line.Line)
	}
	return "bci " + strconv.Itoa(int(caller.BCI))
}

func lineIn(file string, line int32) string { return tail(file) + ":" + strconv.Itoa(int(line)) }

func fileName(uri string) string {
	uri = tail(uri)
	return uri[strings.LastIndexByte(uri, '/')+1:]
}

func tail(name string) string { return name[max(0, len(name)-maxName):] }

// Name returns the frame's method with no package or parameters.
func (f *Frame) Name() string {
	if f.Method == nil {
		return "?"
	}
	return java.WithoutPackage(tail(f.Method.Class.Name)) + "." + plain.Cut(f.Method.Name, maxName)
}
