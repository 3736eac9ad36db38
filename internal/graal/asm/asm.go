// Package asm disassembles the machine code of a compilation, and writes asm.txt.
//
// golang.org/x/arch decodes the instructions (amd64.go, arm64.go). The offsets that the .cfg
// file gives for LIR operations are known starts of instructions, so decoding starts afresh at
// each of them, and no instruction is allowed to cross such an offset (decode.go). What the file
// says of an offset then becomes a remark on the instruction there (remarks.go). Each operation
// is traced to its node (trace.go), which gives its instructions their source (source.go).
//
// An [Instruction] takes some 150 bytes, and may stand for one byte of code. So a [Listing] keeps
// only those of which the file says something, and decodes any other again when it is asked for.
//
// [Of] returns the listing, and [Listing.Text] prints it.
package asm

import (
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"

	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/text/row"
)

// Listing is the machine code of a compilation.
type Listing struct {
	layout
	// HasPositions says that the nodes have positions. Otherwise only calls have sources.
	HasPositions bool
	// blocks are in the order of the code.
	blocks []*Block
	// noted has the instructions of which the file says something, by their index.
	noted    map[int]*Instruction
	reasonOf func(packed int32) string
	// spans are in the order of the code.
	spans []span
}

// Kind says what some bytes of the code are.
type Kind uint8

const (
	// Decoded is an instruction that the disassembler knows.
	Decoded Kind = iota
	// Unknown is code that the disassembler does not know, or would get wrong.
	Unknown
	// Data is an entry of a jump table, or padding.
	Data
)

// Instruction is a line of the listing.
type Instruction struct {
	Offset int
	Bytes  []byte
	Kind   Kind
	// Text is such as "cmp r11d, r10d", or "bytes 0f 04".
	Text  string
	Block *Block
	// Operation is the name of the LIR operation that starts here, or "".
	Operation string
	// Remarks give a call's target, a constant, a deoptimization's reason, or a jump's block.
	Remarks []string
	Source  Source

	flow
}

// Block is a run of instructions that belong to one block of the back end, or to none.
type Block struct {
	// ID is the back end's number, or NoBlock.
	ID int
	// Name is that of code.txt if there is a dump. Heading is the line that starts the block.
	Name, Heading string
	// start is the offset of the first instruction, and entry that of the first which is no nop.
	start, entry int
}

// NoBlock is the ID of the code before the first block and of the code after the last.
const NoBlock = -1

// Of disassembles a compilation's code. The graph is its last, and tells the reasons and the checks of
// deoptimizations, and the lines of a guest program. Both the names and the graph are nil if there is
// no dump. The error is [cfg.ErrNoCode] if the file ends before the code.
func Of(c *cfg.Compilation, names cfg.Names, graph *ir.Graph) (*Listing, error) {
	code, err := c.Code()
	if err != nil {
		return nil, err
	}
	lir, err := c.LastPass()
	if err != nil {
		return nil, err
	}
	generated, err := c.FirstPass()
	if err != nil {
		return nil, err
	}
	return listingOf(code, generated, lir, names, graph), nil
}

func listingOf(code *cfg.Code, generated, lir *cfg.Pass, names cfg.Names, graph *ir.Graph) *Listing {
	l := &Listing{layout: layoutOf(code), noted: map[int]*Instruction{}, reasonOf: ir.PackedReasons(graph)}
	blocks := lists.Index(lir.Blocks, func(b *cfg.Block) int { return b.ID })
	l.divide(code, blocks, names)
	l.remarkOnMarks(code)
	l.remarkOnOperations(code)
	l.remarkOnMovedReasons(code, blocks)
	l.addSources(generated, blocks, graph)
	return l
}

// All returns the instructions in order. They cover every byte once.
func (l *Listing) All() iter.Seq[*Instruction] {
	return func(yield func(*Instruction) bool) {
		for i := range l.lines {
			if !yield(l.Instruction(i)) {
				return
			}
		}
	}
}

// At returns the instruction that holds the byte at an offset, or nil.
func (l *Listing) At(offset int) *Instruction {
	if i := l.Index(offset); i >= 0 {
		return l.Instruction(i)
	}
	return nil
}

// Instruction returns the instruction with an index. The remarks that follow from its own bytes
// are added only here, so that they cause no instruction to be kept.
func (l *Listing) Instruction(i int) *Instruction {
	in := l.withNotes(i)
	l.remarkOnStoredReason(&in)
	l.remarkOnJump(&in)
	in.Source = l.sourceOf(&in)
	return &in
}

// withNotes returns a copy of an instruction, with what has been noted of it.
func (l *Listing) withNotes(i int) (in Instruction) {
	if noted := l.noted[i]; noted != nil {
		in = *noted
		in.Remarks = slices.Clip(in.Remarks)
		return in
	}
	in = l.decode(i)
	in.Block = l.blockAt(in.Offset)
	return in
}

// note returns the instruction that holds the byte at an offset, or nil. Changes to it are kept.
func (l *Listing) note(offset int) *Instruction {
	i := l.Index(offset)
	if i >= 0 && l.noted[i] == nil {
		l.noted[i] = new(l.withNotes(i))
	}
	return l.noted[i]
}

// blockAt returns the block of an offset within the code.
func (l *Listing) blockAt(offset int) *Block {
	after := sort.Search(len(l.blocks), func(i int) bool { return l.blocks[i].start > offset })
	return l.blocks[after-1]
}

// divide finds where each block starts. A block that has no code is left out.
func (l *Listing) divide(code *cfg.Code, blocks map[int]*cfg.Block, names cfg.Names) {
	current := &Block{ID: NoBlock, Name: "prologue", Heading: "prologue"}
	starts := code.Blocks
	end := l.endOfBlocks(code)
	hasEntry := false
	for _, line := range l.lines {
		offset := int(line.offset)
		for ; len(starts) > 0 && starts[0].Offset <= offset; starts = starts[1:] {
			id := starts[0].ID
			current = &Block{ID: id, Name: names.Of(id), Heading: names.Of(id), start: offset}
			if b := blocks[id]; b != nil {
				current.Heading = names.Heading(b)
			}
		}
		if offset == end {
			current = &Block{ID: NoBlock, Name: "stubs", Heading: "stubs", start: offset}
		}
		if current.start == offset {
			l.blocks = append(l.blocks, current)
			hasEntry = false
		}
		if !hasEntry && !line.isNop {
			current.entry = offset
			hasEntry = true
		}
	}
}

// endOfBlocks returns the offset of the slow paths and handlers that follow the last block, or -1.
// The file does not mark that offset. The last operation cannot fall through, so it ends with
// its first instruction that does not come back.
func (l *Listing) endOfBlocks(code *cfg.Code) int {
	if len(code.Operations) == 0 {
		return -1
	}
	last := code.Operations[len(code.Operations)-1]
	first := l.Index(last.Offset)
	if first < 0 {
		return -1
	}
	for i := first; i < l.Len(); i++ {
		if in := l.decode(i); in.leaves || in.isCall && strings.HasPrefix(last.Name, "DEOPT") {
			next := i + 1
			for next < l.Len() && l.lines[next].isNop {
				next++
			}
			return l.startOf(next)
		}
	}
	return -1
}

// These are the widths of the columns of instructions, and of operations with their remarks.
const (
	textWidth   = 32
	remarkWidth = 18
)

// Text returns asm.txt.
func (l *Listing) Text() []byte {
	return l.MeasuredText(func(int) row.Detail { return row.Detail{} })
}

// MeasuredText is [Listing.Text] with a detail at the end of each instruction's line.
func (l *Listing) MeasuredText(measure func(offset int) row.Detail) []byte {
	where := "not installed: calls and constants are not filled in"
	if l.code.Start != 0 {
		where = fmt.Sprintf("installed at %#x", l.code.Start)
	}
	text := fmt.Appendf(nil, "# %s, %s\n", plain.Escape(l.code.Architecture), where)
	var current *Block
	for in := range l.All() {
		if in.Block != current {
			current = in.Block
			text = fmt.Appendf(text, "\n%s\n", current.Heading)
		}
		text = fmt.Appendf(text, "  %s\n", in.lineWith(measure(in.Offset).Text()))
	}
	return text
}

// OffsetText writes an offset as the listing does.
func OffsetText(offset int) string { return fmt.Sprintf("%#04x", offset) }

// Line returns the instruction as asm.txt has it, without the indent.
func (in *Instruction) Line() string { return in.lineWith("") }

func (in *Instruction) lineWith(detail string) string {
	comment := plain.Join("  ", in.Comment(), detail)
	if comment == "" {
		return OffsetText(in.Offset) + "  " + in.Text
	}
	return fmt.Sprintf("%s  %-*s ; %s", OffsetText(in.Offset), textWidth, in.Text, comment)
}

// Comment returns the operation, the remarks and the source, escaped to fit on a line.
func (in *Instruction) Comment() string {
	comment := plain.Join("  ", in.Operation, strings.Join(in.Remarks, ", "))
	if source := in.Source.Brief(); source != "" {
		comment = fmt.Sprintf("%-*s  %s", remarkWidth, comment, source)
	}
	return plain.Escape(comment)
}
