// Package address explains one place in a compilation's machine code: its instruction, its block,
// and its source with the inlining stack.
//
// Package asm knows all of that, so the answer is the same as in asm.txt.
package address

import (
	"fmt"
	"strconv"
	"strings"

	"bgvfs/internal/graal/asm"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/text/plain"
)

// Explain adds to info what is at an offset of some code. It also takes an address within the installed code.
func Explain(info *plain.Info, listing *asm.Listing, installed run.Span, offset uint64) {
	if installed.Holds(offset) {
		offset -= installed.Start
	}
	if offset >= uint64(listing.Size()) {
		info.Add("none", fmt.Sprintf("0x%04x is past the end of the code, which has 0x%04x bytes", offset, listing.Size()))
		return
	}
	in := listing.At(int(offset))
	where := asm.OffsetText(int(offset))
	if int(offset) != in.Offset {
		where += ", which is within the instruction at " + asm.OffsetText(in.Offset)
	}
	info.Add("offset", where)
	// The line is escaped already.
	*info = fmt.Appendf(*info, "instruction: %s\n", in.Line())
	info.Add("block", in.Block.Heading)
	addSource(info, listing, in)
}

func addSource(info *plain.Info, listing *asm.Listing, in *asm.Instruction) {
	if frames := in.Source.Frames(); len(frames) > 0 {
		info.Add("source", frames[0])
		for _, caller := range frames[1:] {
			info.Add("inlined in", caller)
		}
	} else {
		addLackOfSource(info, listing, in)
	}
	if in.Source.Node >= 0 {
		info.Add("node", "v"+strconv.Itoa(in.Source.Node))
	}
}

func addLackOfSource(info *plain.Info, listing *asm.Listing, in *asm.Instruction) {
	if !listing.HasPositions {
		info.Add("source", "unknown: dump with TrackNodeSourcePosition=true")
		return
	}
	info.Add("source", "unknown")
	if near := nearestWithSource(listing, in); near != nil {
		info.Add("only the nearest", asm.OffsetText(near.Offset)+", in the same block, is of "+near.Source.Brief())
	}
}

// nearestWithSource returns a neighbour in the same block that has a source, or nil. A later
// instruction wins a tie, because a move serves what follows it.
func nearestWithSource(listing *asm.Listing, in *asm.Instruction) *asm.Instruction {
	const farthest = 32
	start := listing.Index(in.Offset)
	for distance := 1; distance <= farthest && in.Block.ID != asm.NoBlock; distance++ {
		for _, i := range []int{start + distance, start - distance} {
			if i < 0 || i >= listing.Len() {
				continue
			}
			if near := listing.Instruction(i); near.Block == in.Block && near.Source.Brief() != "" {
				return near
			}
		}
	}
	return nil
}

// Parse reads an address or an offset as profilers and debuggers print it. That is
// hexadecimal in either case, with or without 0x, and with any number of leading zeros.
func Parse(name string) (uint64, bool) {
	number, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(name), "0x"), 16, 64)
	return number, err == nil
}
