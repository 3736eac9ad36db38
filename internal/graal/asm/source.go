// This file gives the instructions their sources. An instruction has the position of the node that
// its operation was generated for (trace.go), as it has in HotSpot's own record for profilers.
//
// The states in the code are no sources. A state tells where the interpreter would resume, which is
// after the last side effect. Only the state of a call to a Java method is at that very call.

package asm

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/lists"
)

// Source is what some instructions were made from.
type Source struct {
	// Node is the id of their node in the last graph, or -1.
	Node int
	// origin is the node whose position they have. Without it, stack may tell the position.
	origin *ir.Node
	stack  []cfg.Frame
}

var noSource = Source{Node: -1}

// Brief writes the source as code.txt does: its file and line, and the method if that was inlined.
// It is "" if the source is not known.
func (s Source) Brief() string {
	if len(s.stack) == 0 {
		return listing.Source(s.origin)
	}
	frame := s.stack[0]
	names := strings.Split(frame.Method, ".")
	if frame.File == "" {
		return "in " + shortName(strings.Join(names[max(0, len(names)-2):], "."))
	}
	text := frame.File + ":" + strconv.Itoa(frame.Line)
	if len(s.stack) > 1 {
		text += " in " + names[len(names)-1]
	}
	return text
}

// Frames returns the source and then each of its callers. A guest line comes before all Java frames.
func (s Source) Frames() []string {
	frames := lists.Map(s.stack, frameText)
	origin := s.origin.Origin()
	if origin.Guest != nil {
		frames = append(frames, origin.Text())
	}
	for frame := origin.Java; frame != nil; frame = frame.Caller {
		frames = append(frames, frame.Text())
	}
	return frames
}

// frameText spells a frame as the rows of the analyses do.
func frameText(f cfg.Frame) string {
	where := cmp.Or(f.File, "Unknown Source")
	if f.Line > 0 {
		where += ":" + strconv.Itoa(f.Line)
	}
	return fmt.Sprintf("%s(%s) bci=%d", f.Method, where, f.BCI)
}

// sourceAt returns a source with the position of origin. A position that only names a method is none.
func sourceAt(node int, origin *ir.Node) Source {
	if frame := origin.Origin().Java; frame == nil || frame.BCI < 0 || origin.SourceNode() == nil {
		return Source{Node: node}
	}
	return Source{Node: node, origin: origin}
}

// span gives a source to the code from its offset up to that of the next span.
type span struct {
	offset int
	Source
}

func (l *Listing) sourceOf(in *Instruction) Source {
	after := sort.Search(len(l.spans), func(i int) bool { return l.spans[i].offset > in.Offset })
	if after == 0 || in.Kind == Data {
		return noSource
	}
	return l.spans[after-1].Source
}

// addSources traces the code block by block. generated is the first LIR, and blocks are of the last.
func (l *Listing) addSources(generated *cfg.Pass, blocks map[int]*cfg.Block, graph *ir.Graph) {
	first := lists.Index(generated.Blocks, func(b *cfg.Block) int { return b.ID })
	l.HasPositions = slices.ContainsFunc(generated.Blocks, (*cfg.Block).HasPositions)
	finder := newSourceFinder(graph)
	for i, start := range l.code.Blocks {
		end := len(l.code.Operations)
		if i+1 < len(l.code.Blocks) {
			end = l.code.Blocks[i+1].FirstOperation
		}
		final := stepsOf(l.code.Operations[start.FirstOperation:max(start.FirstOperation, end)])
		if b := first[start.ID]; b != nil {
			delete(first, start.ID) // A damaged file may name a large block many times.
			traceFinal(final, finder.noteCalls(traceFirst(b)))
		}
		l.spans = append(l.spans, finder.spansOf(final, leadsToDeopt(blocks, start.ID))...)
	}
	if end := l.endOfBlocks(l.code); end >= 0 && end < len(l.code.Bytes) {
		l.spans = append(l.spans, span{end, noSource})
		l.spans = slices.Concat(l.spans, l.slowPaths(end), l.stubsOfTraps(end, finder))
	}
	slices.SortStableFunc(l.spans, func(a, b span) int { return cmp.Compare(a.offset, b.offset) })
}

// slowPaths gives the code after the blocks the source of the jump to it, up to its way back.
func (l *Listing) slowPaths(endOfBlocks int) (spans []span) {
	const longest = 64
	for i, line := range l.lines {
		if !line.isJump || int(line.offset) >= endOfBlocks {
			continue
		}
		jump := l.decode(i)
		first := l.Index(jump.target)
		for last := first; jump.target >= endOfBlocks && last >= 0 && last < min(first+longest, l.Len()); last++ {
			if l.decode(last).leaves {
				spans = append(spans, span{jump.target, l.sourceOf(&jump)}, span{l.startOf(last + 1), noSource})
				break
			}
		}
	}
	return spans
}

// stubsOfTraps gives the stub of a trap the source of its check. Such a stub stores the trap's code
// and its speculation, and ends with a call that has a state.
func (l *Listing) stubsOfTraps(endOfBlocks int, finder *sourceFinder) (spans []span) {
	const mostStores = 3
	start := l.Index(endOfBlocks)
	for _, end := range l.code.States {
		call := l.Index(end - 1)
		for i := max(0, start, call-mostStores); i < call; i++ {
			if code, ok := codeIn(storedCode.FindStringSubmatch(l.decode(i).Text)); ok {
				spans = append(spans, span{l.startOf(i), finder.ofTrap(code)}, span{end, noSource})
				break
			}
		}
		start = max(start, call)
	}
	return spans
}

// sourceFinder finds the sources of nodes. Its graph is nil if there is no dump.
type sourceFinder struct {
	graph *ir.Graph
	// byTest and byID have the graph's deoptimizations, by the node that makes their check and by their debug id.
	byTest map[*ir.Node][]ir.Deopt
	byID   map[int32][]ir.Deopt
	// known has the sources that have been found.
	known map[*cfg.Node]Source
}

func newSourceFinder(graph *ir.Graph) *sourceFinder {
	f := &sourceFinder{graph: graph, known: map[*cfg.Node]Source{nil: noSource}}
	if graph != nil {
		f.byTest = lists.Group(graph.Deopts(), func(d ir.Deopt) *ir.Node { return d.Test })
		f.byID = lists.Group(graph.Deopts(), func(d ir.Deopt) int32 { return d.DebugID })
	}
	return f
}

func (f *sourceFinder) of(n *cfg.Node) Source {
	source, ok := f.known[n]
	switch {
	case ok:
	case n.IsConstant: // It has the position of whichever of its users came first.
		source = Source{Node: n.ID}
	case f.graph == nil:
		source = Source{Node: n.ID, stack: n.Stack()}
	default:
		origin := f.graph.Node(int32(n.ID))
		if origin != nil && origin.Position() == nil { // Graal gives none to some nodes that make a check.
			origin = commonOrigin(f.byTest[origin])
		}
		source = sourceAt(n.ID, origin)
	}
	f.known[n] = source
	return source
}

// noteCalls gives the place of its state to each call of a Java method whose node has no position.
func (f *sourceFinder) noteCalls(first []*step) []*step {
	for _, s := range first {
		if (s.Name == "CALL_DIRECT" || s.Name == "CALL_INDIRECT") && s.node != nil && f.of(s.node).Brief() == "" {
			f.known[s.node] = Source{Node: s.node.ID, stack: s.State}
		}
	}
	return first
}

// spansOf returns a span for each operation of a block.
func (f *sourceFinder) spansOf(final []*step, leadsToDeopt bool) []span {
	spans := lists.Map(final, func(s *step) span { return span{s.Offset, f.of(s.node)} })
	if !leadsToDeopt || len(final) == 0 || final[len(final)-1].node == nil {
		return spans
	}
	// The block's last node may have the position of another check. The moves before it serve it.
	last := final[len(final)-1].node
	source := sourceAt(last.ID, f.checkBefore(last))
	for i, s := range slices.Backward(final) {
		if s.node != last && !s.isMove() {
			break
		}
		if s.node == last || s.node == nil || s.node.IsConstant {
			spans[i].Source = source
		}
	}
	return spans
}

// checkBefore returns the origin of the check that leads to a deoptimization, or to a jump to one.
func (f *sourceFinder) checkBefore(last *cfg.Node) *ir.Node {
	if f.graph == nil {
		return nil
	}
	n := f.graph.Node(int32(last.ID))
	if n == nil || n.IsDeopt() {
		return n.SourceNode()
	}
	if b := n.Block(); b != nil && len(b.Predecessors) == 1 {
		return commonOrigin(f.byTest[b.Predecessors[0].Last()])
	}
	return nil
}

// ofTrap returns the source of the stub that stores a code.
func (f *sourceFinder) ofTrap(code int32) Source {
	traps := lists.Without(f.byID[ir.DebugIDIn(code)], func(d ir.Deopt) bool { return d.Node.IsDeopt() })
	if len(traps) != 1 {
		return noSource
	}
	return sourceAt(int(traps[0].Node.ID), traps[0].Origin)
}

func commonOrigin(deopts []ir.Deopt) *ir.Node {
	return ir.CommonOrigin(lists.Map(deopts, func(d ir.Deopt) ir.Check { return d.Check }))
}
