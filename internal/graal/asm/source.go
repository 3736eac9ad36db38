// This file gives the instructions their sources. An instruction has the position of the node that
// its operation was generated for (trace.go), as it has in HotSpot's own record for profilers.
//
// The states in the code are no sources. A state tells where the interpreter would resume, which is
// often an earlier line. Only the state of a call to a Java method is at that very call.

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
	"bgvfs/internal/memo"
)

// Source is what some instructions were made from.
type Source struct {
	// Node is the id of their node in the last graph, or -1.
	Node int
	// origin is the node whose position they have. Without it, stack may tell the position.
	origin *ir.Node
	stack  []cfg.Frame
	// hasSeveralCallers says that the code is shared by copies of a check that were inlined at different calls.
	hasSeveralCallers bool
}

var noSource = Source{Node: -1}

// Origin returns the node whose position the instructions have, or nil.
func (s Source) Origin() *ir.Node { return s.origin }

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
	if s.hasSeveralCallers {
		return frames[:1]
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
	if frame := origin.Origin().Java; frame == nil || frame.BCI < 0 {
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
	operations := l.code.Operations
	l.spans = lists.Map(operations, func(o cfg.Operation) span { return span{o.Offset, noSource} })
	for _, start := range slices.Backward(l.code.Blocks) {
		at := min(start.FirstOperation, len(operations))
		final := stepsOf(operations[at:])
		operations = operations[:at]
		if b := first[start.ID]; b != nil {
			delete(first, start.ID) // A damaged file may name a large block many times.
			traceFinal(final, finder.noteCalls(traceFirst(b)))
		}
		copy(l.spans[at:], finder.spansOf(final, leadsToDeopt(blocks, start.ID)))
	}
	switch end := l.endOfBlocks(l.code); {
	case end < 0 && len(l.spans) > 0: // The last operation cannot be told from the stubs.
		l.spans[len(l.spans)-1].Source = noSource
	case end >= 0 && end < len(l.code.Bytes):
		l.spans = slices.Concat(l.spans, []span{{end, noSource}}, l.slowPaths(end), l.stubsOfTraps(end, finder))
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
	var sources memo.Map[int32, Source]
	start := l.Index(endOfBlocks)
	for _, end := range l.code.States {
		call := l.Index(end - 1)
		for i := max(0, start, call-mostStores); i < call; i++ {
			if code, ok := codeIn(storedCode.FindStringSubmatch(l.decode(i).Text)); ok {
				id := ir.DebugIDIn(code)
				source := sources.Get(id, func() Source { return finder.ofTrap(id) })
				spans = append(spans, span{l.startOf(i), source}, span{end, noSource})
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
	// chosenAt has the causes of deoptimizations by the nodes at which control chooses them, and
	// traps those of the nodes that trap, by their debug ids.
	chosenAt map[*ir.Node][]ir.Deopt
	traps    map[int32][]ir.Deopt
	// known has the sources that have been found.
	known map[*cfg.Node]Source
}

func newSourceFinder(graph *ir.Graph) *sourceFinder {
	f := &sourceFinder{graph, map[*ir.Node][]ir.Deopt{}, map[int32][]ir.Deopt{}, map[*cfg.Node]Source{nil: noSource}}
	if graph == nil {
		return f
	}
	for _, d := range graph.Deopts() {
		for _, last := range d.ChosenAt {
			f.chosenAt[last] = append(f.chosenAt[last], d)
		}
		if !d.Node.IsDeopt() && d.DebugID != 0 {
			f.traps[d.DebugID] = append(f.traps[d.DebugID], d)
		}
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
		source = sourceAt(n.ID, f.graph.Node(int32(n.ID)).SourceNode())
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
	source := f.ofDeopt(last.ID)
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

// ofDeopt returns the source of a node that deoptimizes, or that jumps to one that does.
func (f *sourceFinder) ofDeopt(id int) Source {
	if f.graph == nil {
		return Source{Node: id}
	}
	n := f.graph.Node(int32(id))
	if n != nil && n.IsDeopt() {
		return sourceOfChecks(id, n.Deopts())
	}
	return sourceOfChecks(id, f.chosenAt[n])
}

// ofTrap returns the source of the stubs with a debug id. The copies of a loop's body have the same ids.
func (f *sourceFinder) ofTrap(debugID int32) Source {
	traps := f.traps[debugID]
	if len(traps) == 1 {
		return sourceOfChecks(int(traps[0].Node.ID), traps)
	}
	return sourceOfChecks(noSource.Node, traps)
}

// sourceOfChecks returns the source that the checks of some causes have in common.
func sourceOfChecks(node int, causes []ir.Deopt) Source {
	source := sourceAt(node, ir.CommonOrigin(lists.Map(causes, func(d ir.Deopt) ir.Check { return d.Check })))
	source.hasSeveralCallers = source.origin != nil && slices.ContainsFunc(causes, func(d ir.Deopt) bool {
		return d.Origin.Position().Hash() != source.origin.Position().Hash()
	})
	return source
}
