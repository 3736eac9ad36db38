// Package listing shows a graph as a program, and writes code.txt.
//
// The blocks come in the order of [ir.Graph.Flow], and their nodes in the order of
// [ir.Graph.Schedule]. A node is called "v" and its id:
//
//	v7 = v1 < 10
//	v9 If v7 -> b12 90%, b15 10%
//
// Not every node gets a line. Each parameter and each node with an effect does. Writing a line
// marks the values that it names as needed, and they are written in turn. Constants are
// written in place, a cast is replaced by its input, and frame states never appear. The table
// in classes.go says how each class is written.
//
// [Of] returns the listing as values, which the page and the drawings use too, and [Text]
// prints it.
package listing

import (
	"slices"
	"strings"
	"unicode/utf8"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/text/row"
)

// Listing is a graph as a program.
type Listing struct {
	Faults []ir.Fault
	// Blocks are in the order of a program. A graph with no control flow has one block, whose Flow
	// is nil.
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

// Line is one node written as code. In Code, "v" and a number always names a node that has a
// line of its own.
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
func (b *Block) IsLoopHeader() bool { return b.Flow[0].IsHeader() }

// Last returns the basic block that b ends with.
func (b *Block) Last() *ir.Block { return b.Flow[len(b.Flow)-1] }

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
		b.Lines = slices.Grow(b.Lines, lists.Count(nodes, func(n *ir.Node) bool { return lines[n.Place] != nil }))
		for _, n := range nodes {
			if line := lines[n.Place]; line != nil {
				b.Lines = append(b.Lines, *line)
			}
		}
	}
	return l
}

// Blocks returns the blocks of an IR graph's listing without their lines, which cost far more to write.
func Blocks(g *ir.Graph) []*Block {
	var l Listing
	l.joinBlocks(g.Flow())
	return l.Blocks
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
		for _, exit := range b.Last().Exits {
			to := holders[exit.To.Index]
			b.Exits = append(b.Exits, Exit{to, exit.Probability})
			to.From = append(to.From, b)
		}
	}
	return holders
}

// continues reports whether b only carries on from previous. Graal starts such a block for an
// anchor or a loop's exit, and the listing joins the two.
func continues(previous, b *ir.Block) bool {
	return len(b.Predecessors) == 1 && b.Predecessors[0] == previous && len(previous.Exits) == 1 &&
		previous.Exits[0].Port != "" && b.Loop == previous.Loop
}

// neededLines returns the lines of the effects and of the values that they depend on, by each
// node's place. In a graph with no control flow, effects cannot be recognised, so every node
// is written.
func (w *writer) neededLines() []*Line {
	hasFlow := len(w.graph.Flow().Blocks) > 0
	for _, n := range w.graph.Nodes {
		if n.HasEffect() || n.IsParameter() || !hasFlow && !n.IsState() && (!n.IsConstant() || len(n.Usages()) == 0) {
			w.need(n)
		}
	}
	lines := make([]*Line, len(w.graph.Nodes))
	for len(w.pending) > 0 {
		n := lists.Pop(&w.pending)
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
			line.Remarks = nonEmpty(callee.State, timesIn(callee.Frequency), suffixed(callee.Size, " nodes"))
		} else if branch.Slot != "" {
			what = branch.Slot + ": " + what
		}
		line.Code = id(n) + " " + literal(what, maxTreeLabel)
		b.Lines = append(b.Lines, line)
	}
	return &Listing{Blocks: []*Block{b}}
}

const (
	commentColumn = 36
	// maxIndent keeps the output of a deep nest from growing with its square.
	maxIndent = 40
)

// Text returns code.txt.
func Text(g *ir.Graph) []byte {
	return MeasuredText(g, func(*Block) row.Detail { return row.Detail{} })
}

// MeasuredText is [Text] with a detail at the end of each block's heading.
func MeasuredText(g *ir.Graph, measure func(*Block) row.Detail) []byte {
	l := Of(g)
	const bytesPerLine = 48
	p := printer{text: make([]byte, 0, bytesPerLine*lists.Sum(l.Blocks, func(b *Block) int { return 1 + len(b.Lines) }))}
	for _, fault := range l.Faults {
		p.print(0, "; caution: "+string(fault), "")
	}
	for _, b := range l.Blocks {
		depth := 0
		if b.Flow != nil {
			depth = b.Depth()
			p.print(depth, plain.Join("  ", b.Heading(), measure(b).Text()), "")
			depth++
		}
		for _, line := range b.Lines {
			p.print(depth+line.Depth, line.Code, p.comment(line))
			for _, more := range line.More {
				p.print(depth+1, more, "")
			}
		}
	}
	return p.text
}

// Depth returns how far the block is indented. A loop's body stands below its header.
func (b *Block) Depth() int {
	if b.IsLoopHeader() {
		return b.Flow[0].Depth() - 1
	}
	return b.Flow[0].Depth()
}

// Heading returns the block's name, where control comes from if that is not
// plain to see, its frequency, and where it goes on if no line says so.
func (b *Block) Heading() string {
	first := b.Flow[0]
	parts := []string{b.Name()}
	if len(b.From) > 1 {
		parts[0] += " <- " + strings.Join(lists.Map(b.From, (*Block).Name), " ")
	}
	if b.IsLoopHeader() {
		parts = append(parts, "loop")
	}
	if !first.Reachable {
		parts = append(parts, "unreachable")
	} else if first.Index > 0 {
		parts = append(parts, b.Times())
	}
	if len(b.Exits) == 1 && !b.Last().Last().IsBranch() {
		parts = append(parts, "-> "+b.Exits[0].To.Name())
	}
	return plain.Join("  ", parts...)
}

// Times writes how often the block runs, with "guess" after a figure that was not measured.
func (b *Block) Times() string {
	first := b.Flow[0]
	if first.IsGuess {
		return suffixed(times(first.Frequency), " guess")
	}
	return times(first.Frequency)
}

type printer struct {
	text   []byte
	source string // the last that was printed
}

func (p *printer) print(depth int, code, comment string) {
	indent := strings.Repeat(" ", 2*min(depth, maxIndent))
	p.text = append(p.text, indent...)
	p.text = append(p.text, code...)
	if comment != "" {
		p.text = append(p.text, strings.Repeat(" ", max(commentColumn-len(indent)-utf8.RuneCountInString(code), 2))...)
		p.text = append(p.text, "; "...)
		p.text = append(p.text, comment...)
	}
	p.text = append(p.text, '\n')
}

// comment returns the text after a line's semicolon. The source is given only where it
// changes, and on calls, allocations and deoptimizations, which people find with grep.
func (p *printer) comment(line Line) string {
	n := line.Node
	source := Source(n)
	if source == p.source && !n.IsCall() && !n.Allocates() && !n.IsDeopt() {
		source = ""
	} else if source != "" {
		p.source = source
	}
	return plain.Join("  ", line.Type, plain.Escape(plain.Cut(strings.Join(line.Remarks, ", "), maxName)), plain.Escape(source))
}
