// Package sources finds which inlined methods a graph's nodes came from, and writes
// sources.txt.
//
// Each node has a stack of inlined frames. [Of] merges those stacks into a tree, as a profiler
// merges samples: two stacks share a [Frame] for as long as they have the same methods, call
// sites and guest lines. A node counts in Own of its innermost frame, and in Total of that
// frame and all its callers. [Text] prints the tree with the largest callee first.
package sources

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/memo"
	"bgvfs/internal/text/java"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/text/row"
)

// maxName bounds the work on a name that many frames share.
const maxName = 300

// Counts are the nodes and facts that came from a frame, counted as in summary.txt.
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
	// Position is the first of the positions that the frame stands for.
	Position *bgv.Position
	// Invokes are the calls that remain in the frame itself. Only [ByCallSite] sets them.
	Invokes []*ir.Node
	// Nodes are the ids of the other nodes of the frame itself. Only [ByCallSite] sets them.
	Nodes []int32

	caller *Frame
}

// callPath identifies a frame. It holds no pointer into the dump, because a dump may define one
// method or position many times.
type callPath struct {
	caller      *Frame
	method      int
	site, guest string
}

type builder struct {
	graph      *ir.Graph
	top        Frame    // the caller of the roots, which owns the nodes with no position
	frames     []*Frame // each after its caller
	byPath     memo.Map[callPath, *Frame]
	byPosition memo.Map[*bgv.Position, *Frame]
	methods    memo.Map[*bgv.Method, int]
	signatures memo.Map[string, int]
	site       func(caller *bgv.Position) string
}

// ByCallSite returns a tree in which two calls from one line stay apart. The frame that it
// returns is the caller of the roots, and has the calls with no position. Nothing is counted
// or sorted.
func ByCallSite(g *ir.Graph) *Frame {
	b := &builder{graph: g, site: bytecodeSite}
	for _, n := range g.Nodes {
		frame := b.frameOf(n.Position())
		if n.IsCall() {
			frame.Invokes = append(frame.Invokes, n)
		} else {
			frame.Nodes = append(frame.Nodes, n.ID)
		}
	}
	return &b.top
}

// Of returns the inlining tree of a graph. The frame that it returns is the caller of the roots, of
// which most graphs have one. Its Own counts the nodes that have no position.
func Of(g *ir.Graph) *Frame {
	b := &builder{graph: g, site: lineSite}
	for _, n := range g.Nodes {
		own := &b.frameOf(n.Position()).Own
		own.Nodes++
		if n.IsCall() {
			own.Calls++
		}
		if n.IsGuard() {
			own.Guards++
		}
	}
	for _, a := range g.Allocations() {
		b.frameOf(a.Object.Position()).Own.Allocations++
	}
	for _, d := range g.Deopts() {
		b.frameOf(d.Origin.Position()).Own.Deopts++
	}
	for _, f := range slices.Backward(b.frames) {
		f.Total.add(f.Own)
		f.caller.Total.add(f.Total)
		slices.SortStableFunc(f.Callees, heaviestFirst)
	}
	slices.SortStableFunc(b.top.Callees, heaviestFirst)
	return &b.top
}

func heaviestFirst(a, b *Frame) int { return cmp.Compare(b.Total.Nodes, a.Total.Nodes) }

// frameOf returns the innermost frame of a stack, and adds those of its frames that the tree lacks.
func (b *builder) frameOf(position *bgv.Position) *Frame {
	if position == nil {
		return &b.top
	}
	return b.byPosition.Get(position, func() *Frame { return b.callee(b.frameOf(position.Caller), position) })
}

func (b *builder) callee(caller *Frame, position *bgv.Position) *Frame {
	origin := b.graph.OriginOf(position)
	key := callPath{caller: caller, method: b.number(position.Method)}
	if position.Caller != nil {
		key.site = b.site(position.Caller)
	}
	if origin.Guest != nil {
		key.guest = lineIn(origin.Guest.URI, origin.Guest.Line)
	}
	frame := b.byPath.Get(key, func() *Frame {
		frame := &Frame{Method: position.Method, Site: key.site, Position: position, caller: caller}
		b.frames = append(b.frames, frame)
		caller.Callees = append(caller.Callees, frame)
		return frame
	})
	if origin.Carries {
		frame.Guest = origin.Guest
	}
	return frame
}

// number returns the same number for all definitions of a method, and 0 for nil.
func (b *builder) number(method *bgv.Method) int {
	if method == nil {
		return 0
	}
	return b.methods.Get(method, func() int {
		return b.signatures.Get(string(bgv.AppendText(nil, method)), func() int { return len(b.signatures) + 1 })
	})
}

func lineSite(caller *bgv.Position) string {
	if line := ir.JavaLineOf(caller); line != nil && line.Line > 0 {
		return lineIn(fileName(line.Path()), line.Line)
	}
	return bytecodeSite(caller)
}

func bytecodeSite(caller *bgv.Position) string {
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

// levelsPerLap is where the indentation starts again, so that a deep tree stays
// on the screen, and its text does not grow with the square of its depth.
const levelsPerLap = 30

const (
	noPositions   = "# No node of this graph has a source position. Dump IR with the option TrackNodeSourcePosition=true to get them.\n"
	textPositions = "# This dump has source positions only as text, as BGV did before 4.0. See each node's props/.\n"
)

// Text returns sources.txt.
func Text(g *ir.Graph) []byte {
	top := Of(g)
	if len(top.Callees) == 0 {
		if slices.ContainsFunc(g.Nodes, func(n *ir.Node) bool { return n.Source() != "" }) {
			return []byte(textPositions)
		}
		return []byte(noPositions)
	}
	text := row.Append(nil, "nodes", "own", "calls", "allocs", "deopts", "guards", "frame")
	text = appendFrames(text, top.Callees, 0, "")
	if top.Own != (Counts{}) {
		text = appendFrame(text, &Frame{Own: top.Own, Total: top.Own}, "(no position)")
	}
	return text
}

// appendFrames appends some frames with their callees. A callee that holds all its caller's nodes
// is not indented further, and has a mark before its name.
func appendFrames(text []byte, frames []*Frame, level int, mark string) []byte {
	for _, f := range frames {
		text = appendFrame(text, f, Indentation(level)+mark+f.Name())
		if len(f.Callees) == 1 && f.Own.Nodes == 0 {
			text = appendFrames(text, f.Callees, level, "> ")
		} else {
			text = appendFrames(text, f.Callees, level+1, "")
		}
	}
	return text
}

// Indentation returns what stands before a name at a level of a tree.
func Indentation(level int) string {
	inLap := level % levelsPerLap
	indentation := strings.Repeat("  ", inLap)
	if level >= levelsPerLap {
		indentation = "[" + strconv.Itoa(level-inLap) + "] " + indentation
	}
	return indentation
}

func appendFrame(dst []byte, f *Frame, name string) []byte {
	counts := []int{f.Total.Nodes, f.Own.Nodes, f.Total.Calls, f.Total.Allocations, f.Total.Deopts, f.Total.Guards}
	fields := append(lists.Map(counts, strconv.Itoa), name)
	guest := ""
	if f.Guest != nil {
		guest = lineIn(fileName(f.Guest.Path()), f.Guest.Line)
	}
	return row.AppendDetailed(dst, fields,
		row.Detail{Key: "at", Value: f.Site},
		row.Detail{Key: "guest", Value: guest},
		row.Detail{Key: "own-calls", Value: row.UnlessZero(f.Own.Calls)},
		row.Detail{Key: "own-allocs", Value: row.UnlessZero(f.Own.Allocations)},
		row.Detail{Key: "own-deopts", Value: row.UnlessZero(f.Own.Deopts)},
		row.Detail{Key: "own-guards", Value: row.UnlessZero(f.Own.Guards)})
}
