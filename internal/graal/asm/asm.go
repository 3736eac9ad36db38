// Package asm disassembles the machine code of a compilation, and writes asm.txt.
//
// golang.org/x/arch decodes the instructions (amd64.go, arm64.go). The offsets that the .cfg
// file gives for LIR operations are known starts of instructions, so decoding starts afresh at
// each of them, and no instruction is allowed to cross such an offset (decode.go). What the file
// says of an offset then becomes a remark on the instruction there (remarks.go).
//
// [Of] returns the listing as values, and [Listing.Text] prints it.
package asm

import (
	"sort"
	"strings"

	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/ir"
)

// Listing is the machine code of a compilation.
type Listing struct {
	Architecture string
	// Start is the address of offset 0, or 0 if the code was not installed.
	Start uint64
	// Instructions are in order, and cover every byte once.
	Instructions []Instruction
}

// Kind says what some bytes of the code are.
type Kind int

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
	// Stack is the source of this very instruction, innermost frame first. Only calls, safepoints
	// and instructions that may trap have one.
	Stack []cfg.Frame

	flow
	// traps says that the file has a state for a null check or a safepoint at this instruction.
	traps bool
}

// Block is a run of instructions that belong to one block of the back end, or to none.
type Block struct {
	// ID is the back end's number, or NoBlock.
	ID int
	// Name is that of code.txt if there is a dump. Heading is the line that starts the block.
	Name, Heading string
}

// NoBlock is the ID of the code before the first block and of the code after the last.
const NoBlock = -1

// Of disassembles a compilation's code. The graph is its last, and tells the reasons of
// deoptimizations. Both the names and the graph are nil if there is no dump. The error is
// [cfg.ErrNoCode] if the file ends before the code.
func Of(c *cfg.Compilation, names cfg.Names, graph *ir.Graph) (*Listing, error) {
	code, err := c.Code()
	if err != nil {
		return nil, err
	}
	return OfCode(c, code, names, graph)
}

// OfCode is [Of] for a caller that has already read the compilation's code.
func OfCode(c *cfg.Compilation, code *cfg.Code, names cfg.Names, graph *ir.Graph) (*Listing, error) {
	lir, err := c.LastPass()
	if err != nil {
		return nil, err
	}
	return listingOf(code, lir, names, graph), nil
}

func listingOf(code *cfg.Code, lir *cfg.Pass, names cfg.Names, graph *ir.Graph) *Listing {
	l := &Listing{Architecture: code.Architecture, Start: code.Start, Instructions: decode(code)}
	blocks := map[int]*cfg.Block{}
	for _, b := range lir.Blocks {
		blocks[b.ID] = b
	}
	l.divide(code, blocks, names)
	l.remarkOnMarks(code)
	l.remarkOnOperations(code)
	l.remarkOnDeopts(code, blocks, graph)
	l.remarkOnJumps()
	l.place(code)
	return l
}

// Index returns the place in Instructions of the one that holds the byte at an offset, or -1.
func (l *Listing) Index(offset int) int {
	i := sort.Search(len(l.Instructions), func(i int) bool { return l.Instructions[i].end() > offset })
	if offset < 0 || i == len(l.Instructions) {
		return -1
	}
	return i
}

// At returns the instruction that holds the byte at an offset, or nil.
func (l *Listing) At(offset int) *Instruction {
	if i := l.Index(offset); i >= 0 {
		return &l.Instructions[i]
	}
	return nil
}

func (in *Instruction) end() int { return in.Offset + len(in.Bytes) }

func (in *Instruction) isPadding() bool { return in.Text == "nop" }

// divide gives each instruction its block. A block that has no code is left out.
func (l *Listing) divide(code *cfg.Code, blocks map[int]*cfg.Block, names cfg.Names) {
	current := &Block{NoBlock, "prologue", "prologue"}
	starts := code.Blocks
	end := l.endOfBlocks(code)
	for i := range l.Instructions {
		in := &l.Instructions[i]
		for ; len(starts) > 0 && starts[0].Offset <= in.Offset; starts = starts[1:] {
			id := starts[0].ID
			current = &Block{id, names.Of(id), names.Of(id)}
			if b := blocks[id]; b != nil {
				current.Heading = names.Heading(b)
			}
		}
		if in.Offset == end {
			current = &Block{NoBlock, "stubs", "stubs"}
		}
		in.Block = current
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
	for _, in := range l.Instructions[first:] {
		if in.leaves || in.isCall && strings.HasPrefix(last.Name, "DEOPT") {
			end := in.end()
			for next := l.At(end); next != nil && next.isPadding(); next = l.At(end) {
				end = next.end()
			}
			return end
		}
	}
	return -1
}

// place gives the instructions their sources. The state of a call is recorded at its return
// address, where the state of a trap in the next instruction may be recorded too.
func (l *Listing) place(code *cfg.Code) {
	for _, p := range code.Positions {
		if before := l.At(p.Offset - 1); before != nil && before.isCall && before.Stack == nil && !l.isOnlyTrap(code, p.Offset) {
			before.Stack = p.Stack
		} else if in := l.At(p.Offset); in != nil {
			in.Stack = p.Stack
		}
	}
}

// isOnlyTrap reports whether the single state at an offset is that of the instruction there.
func (l *Listing) isOnlyTrap(code *cfg.Code, offset int) bool {
	first := sort.Search(len(code.Positions), func(i int) bool { return code.Positions[i].Offset >= offset })
	isSingle := first+1 == len(code.Positions) || code.Positions[first+1].Offset != offset
	in := l.At(offset)
	return isSingle && in != nil && in.traps
}
