// This file traces the samples of one owner to their lines, blocks and nodes. An address leads to an
// instruction, which package asm knows all about. A chain leads to the nodes of one bytecode, so it
// has a block or a node only if those leave no choice.

package profile

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/asm"
	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/java"
)

// spot is what is known of a place. It keeps no graph alive.
type spot struct {
	// lines has the line of each frame, innermost first. Of a guest function they are only the guest's own.
	lines []Line
	// offset is that of the instruction.
	offset int
	block  string
	// node is the node that has the samples in its row, and origin any node of the same bytecode.
	node, origin int
	// bodies are as in [surroundings]. They are set if the instruction has another position than its
	// node, as one has that doubles as a check.
	bodies []chain
}

const none = -1

func (s spot) line() Line {
	if len(s.lines) == 0 {
		return Line{}
	}
	return s.lines[0]
}

// nearest returns the node at which to show the spot: its own, or else the first of its block, or none.
func (s spot) nearest() int {
	if isOfJFR := s.offset == none; isOfJFR && s.node != none {
		return s.node
	}
	if s.origin != none {
		return s.origin
	}
	if first, err := strconv.Atoi(strings.TrimPrefix(s.block, "b")); err == nil {
		return first
	}
	return none
}

// via returns the innermost line of the user's own code, unless the spot is there.
func (s spot) via() Line {
	if s.line().isUsers() {
		return Line{}
	}
	return lists.Find(s.lines, Line.isUsers)
}

// tracer traces places in one compilation. Its graph and its code are nil where the files lack them.
type tracer struct {
	graph *ir.Graph
	code  *asm.Listing
	start uint64

	chainer
	byChain map[chain][]*ir.Node
	// blocks has the name in code.txt of each basic block, and files the source file of each class.
	blocks map[*ir.Block]string
	files  map[string]string
}

// trace returns the spot of each of some places of one owner.
func trace(ctx context.Context, owner Owner, places []place) (map[place]spot, error) {
	hasAddresses := slices.ContainsFunc(places, func(at place) bool { return at.address != 0 })
	t, err := newTracer(ctx, owner.Compilation, hasAddresses)
	if err != nil {
		return nil, err
	}
	spots := make(map[place]spot, len(places))
	for _, at := range places {
		s := spot{offset: none, node: none, origin: none}
		switch {
		case at.address != 0 && t.code != nil:
			t.traceAddress(&s, at.address)
		case at.line != (Line{}):
			t.traceChain(&s, at)
		}
		spots[at] = s
	}
	return spots, nil
}

func newTracer(ctx context.Context, c *run.Compilation, needsCode bool) (*tracer, error) {
	g, err := finalGraph(ctx, c)
	if g == nil {
		return &tracer{}, err
	}
	t := &tracer{graph: g, blocks: map[*ir.Block]string{}, files: map[string]string{}}
	t.byChain = t.nodesByChain(g)
	if needsCode {
		return t, t.disassemble(ctx, c)
	}
	for _, b := range listing.Blocks(g) {
		for _, basic := range b.Flow {
			t.blocks[basic] = b.Name()
		}
	}
	for position := range t.positions {
		if location := ir.JavaLineOf(position); location != nil && position.Method != nil && location.Line > 0 {
			t.files[position.Method.Class.Name] = location.Path()
		}
	}
	return t, nil
}

func (t *tracer) disassemble(ctx context.Context, c *run.Compilation) error {
	backend, err := c.Backend(ctx)
	if err == nil && backend.Names != nil {
		t.start = backend.Start
		t.code, err = asm.Of(backend.Compilation, backend.Names, t.graph)
	}
	if errors.Is(err, run.ErrNoBackend) || errors.Is(err, cfg.ErrNoCode) {
		return nil
	}
	return err
}

func (t *tracer) traceAddress(s *spot, address uint64) {
	const anyOffset = 1 << 30
	in := t.code.At(int(min(address-t.start, anyOffset)))
	if in == nil {
		return
	}
	s.offset = in.Offset
	s.block = in.Block.Name
	if s.lines = guestLines(in.Source.Origin()); s.lines == nil {
		s.lines = lists.Map(in.Source.Frames(), ParseLine)
	}
	s.node = in.Source.Node
	s.origin = in.Source.Node
	// Code that several callers share has only one frame, so its callers are not known.
	if placed := in.Source.Origin(); placed != t.graph.Node(int32(s.origin)) && len(in.Source.Frames()) > 1 && placed.Origin().Guest == nil {
		for frame := placed.Origin().Java; frame != nil; frame = frame.Caller {
			s.bodies = append(s.bodies, t.ofBody(frame))
		}
	}
	// The row of an allocation is that of its slow path, and its samples are in the rest of its snippet.
	if n := t.graph.Node(int32(s.node)); n.Origin().InSnippet {
		allocating := lists.Where(t.byChain[t.ofPosition(n.Origin().Java)], func(other *ir.Node) bool {
			return other.Allocates() && loopOf(other) == loopOf(n)
		})
		if len(allocating) == 1 {
			s.node = int(allocating[0].ID)
		}
	}
}

func loopOf(n *ir.Node) *ir.Loop {
	if b := n.Block(); b != nil {
		return b.Loop
	}
	return nil
}

func (t *tracer) traceChain(s *spot, at place) {
	line := at.line
	line.File = t.files[java.Qualifier(line.Method)]
	s.lines = []Line{line}
	// A constant has the position of whichever of its users came first.
	nodes := lists.Without(t.byChain[at.chain], (*ir.Node).IsConstant)
	if len(nodes) == 0 {
		return
	}
	s.origin = int(nodes[0].ID)
	guest := guestLines(nodes[0])
	if guest != nil && !slices.ContainsFunc(nodes, func(n *ir.Node) bool { return !slices.Equal(guestLines(n), guest) }) {
		s.lines = guest
	}
	working := lists.Without(nodes, (*ir.Node).IsPlumbing)
	if len(working) > 0 {
		s.origin = int(working[0].ID)
	}
	if blocks := slices.Compact(lists.Map(working, func(n *ir.Node) string { return t.blocks[n.Block()] })); len(blocks) == 1 {
		s.block = blocks[0]
	}
	withRows := lists.Where(nodes, func(n *ir.Node) bool {
		return n.IsCall() || n.Allocates() || n.IsBranch() && !n.Origin().InSnippet
	})
	if len(withRows) == 1 {
		s.node = int(withRows[0].ID)
	}
}

// guestLines returns the lines of a guest program that a node came from, innermost first.
func guestLines(n *ir.Node) (lines []Line) {
	innermost := n.Origin().Guest
	if innermost == nil {
		return nil
	}
	all := slices.Collect(n.Position().Guests())
	all = all[max(0, slices.IndexFunc(all, func(l *bgv.Location) bool { return l.URI == innermost.URI && l.Line == innermost.Line })):]
	return lists.Map(all, func(l *bgv.Location) Line { return ParseLine(string(l.AppendText(nil))) })
}

// HotLine is the samples of an owner in one line.
type HotLine struct {
	Owner
	Line Line
	// Via is the user's own line by way of which most of the samples came, if Line is of the platform.
	Via     Line
	Samples int
	// Offset is that of the line's hottest instruction, and Nearest the node at which to show that. Either may be -1.
	Offset, Nearest int
}

// LinesOf returns the samples of an owner by their lines, in no order. Those with no line have the zero Line.
func (c *Counts) LinesOf(ctx context.Context, owner Owner) (all []HotLine, err error) {
	tallies := c.places[owner]
	spots, err := trace(ctx, owner, slices.Collect(maps.Keys(tallies)))
	byLine := map[Line]*tally{}
	hottest := map[Line]place{}
	for at, s := range spots {
		if byLine[s.line()] == nil {
			byLine[s.line()] = &tally{}
			hottest[s.line()] = at
		}
		if best := hottest[s.line()]; cmp.Or(tallies[at].amount-tallies[best].amount, cmp.Compare(best.address, at.address), cmp.Compare(best.chain, at.chain)) > 0 {
			hottest[s.line()] = at
		}
		byLine[s.line()].addAll(tallies[at], s)
	}
	for line, t := range byLine {
		most := spots[hottest[line]]
		all = append(all, HotLine{owner, line, t.mainVia(), t.amount, most.offset, most.nearest()})
	}
	return all, err
}

// addAll adds the samples at a spot.
func (t *tally) addAll(other *tally, s spot) {
	rest := other.amount
	for via, amount := range other.via {
		if !s.line().isUsers() {
			t.add(amount, via)
			rest -= amount
		}
	}
	t.add(rest, s.via())
}
