// Package listing shows a graph as a program: blocks of lines, one for each value or effect.
package listing

import (
	"strings"

	"bgvfs/internal/graal/ir"
)

// Listing is a graph as a program.
type Listing struct {
	Faults []ir.Fault
	// A graph with no control flow has one block, with no Flow.
	Blocks []*Block
}

// Block is a run of basic blocks that follow one another with no branch.
type Block struct {
	Flow  []*ir.Block
	From  []*Block
	Exits []Exit
	Lines []Line
}

// Exit is an edge to another block.
type Exit struct {
	To          *Block
	Probability float64 // NaN if unknown
}

// Line is a node as code. In Code, "v" and a number is always a node with a line of its own.
type Line struct {
	Node    *ir.Node
	Depth   int // in a tree
	Code    string
	More    []string // lines that continue Code
	Type    string
	Remarks []string
}

// Name returns what other blocks call this one.
func (b *Block) Name() string { return b.Flow[0].Name() }

// IsLoopHeader reports whether the block starts a loop.
func (b *Block) IsLoopHeader() bool {
	first := b.Flow[0]
	return first.Loop != nil && first.Loop.Header == first
}

func (b *Block) last() *ir.Block { return b.Flow[len(b.Flow)-1] }

// Of returns the listing of a graph.
func Of(g *ir.Graph) *Listing {
	if g.Kind() != ir.IR {
		return ofTree(g)
	}
	schedule := g.Schedule()
	l := &Listing{Faults: schedule.Faults}
	w := newWriter(g)
	w.blocks = l.joinBlocks(g.Flow())
	lines := w.neededLines()
	for i, nodes := range schedule.Nodes {
		b := w.blocks[i]
		for _, n := range nodes {
			if line := lines[n.Place]; line != nil {
				b.Lines = append(b.Lines, *line)
			}
		}
	}
	return l
}

// joinBlocks makes the blocks, and returns the one that holds each basic block.
func (l *Listing) joinBlocks(flow *ir.Flow) []*Block {
	if len(flow.Blocks) == 0 {
		l.Blocks = []*Block{{}}
		return l.Blocks
	}
	holders := make([]*Block, len(flow.Blocks))
	for i, b := range flow.Blocks {
		if i == 0 || !continues(flow.Blocks[i-1], b) {
			l.Blocks = append(l.Blocks, &Block{})
		}
		holders[i] = l.Blocks[len(l.Blocks)-1]
		holders[i].Flow = append(holders[i].Flow, b)
	}
	for _, b := range l.Blocks {
		for _, exit := range b.last().Exits {
			to := holders[exit.To.Index]
			b.Exits = append(b.Exits, Exit{to, exit.Probability})
			to.From = append(to.From, b)
		}
	}
	return holders
}

// continues reports a block that Graal starts only because an anchor or a loop's exit is there.
func continues(previous, b *ir.Block) bool {
	return len(b.Predecessors) == 1 && b.Predecessors[0] == previous && len(previous.Exits) == 1 &&
		previous.Exits[0].Port != "" && b.Loop == previous.Loop
}

// neededLines writes each effect, and then the values that those lines name. With
// no control flow nothing tells an effect, so every node is written.
func (w *writer) neededLines() []*Line {
	hasFlow := len(w.graph.Flow().Blocks) > 0
	for _, n := range w.graph.Nodes {
		if n.HasEffect() || n.Is("Parameter") || !hasFlow && !n.IsState() && (!isConstant(n) || len(n.Usages()) == 0) {
			w.need(n)
		}
	}
	lines := make([]*Line, len(w.graph.Nodes))
	for len(w.pending) > 0 {
		n := w.pending[len(w.pending)-1]
		w.pending = w.pending[:len(w.pending)-1]
		lines[n.Place] = w.line(n)
	}
	return lines
}

func ofTree(g *ir.Graph) *Listing {
	b := &Block{}
	kind := g.Kind()
	for _, branch := range g.Tree() {
		n := branch.Node
		line := Line{Node: n, Depth: branch.Depth}
		what := strings.TrimSpace(n.Label() + " " + n.CallTarget())
		if kind == ir.CallTree {
			callee := n.Callee()
			what = callee.Name
			line.Remarks = nonEmpty(callee.State, prefixed("x", callee.Frequency), suffixed(callee.Size, " nodes"))
		} else if branch.Slot != "" {
			what = branch.Slot + ": " + what
		}
		line.Code = id(n) + " " + literal(what, maxTreeLabel)
		b.Lines = append(b.Lines, line)
	}
	return &Listing{Blocks: []*Block{b}}
}
