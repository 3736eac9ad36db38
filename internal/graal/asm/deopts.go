// This file names the reasons of deoptimizations. Before it calls HotSpot, the code stores a
// negative int in which the reason is packed. Several blocks may each load such a constant and
// then share the call.

package asm

import (
	"regexp"
	"strconv"
	"strings"

	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/ir"
)

var (
	// movedCode matches the constant in the operands of a move or a store of the LIR.
	movedCode = regexp.MustCompile(`(?:\bint\[|\by: )(-\d+)\b`)
	// storedCode matches the store to the thread in the stub of a null check, which has no LIR.
	storedCode = regexp.MustCompile(`^mov dword \[r15\+\w+\], (-\w+)$`)
)

func (l *Listing) remarkOnDeopts(code *cfg.Code, blocks map[int]*cfg.Block, graph *ir.Graph) {
	reasonOf := ir.PackedReasons(graph)
	name := func(in *Instruction, match []string) {
		if match == nil {
			return
		}
		packed, err := strconv.ParseInt(match[1], 0, 32)
		if reason := reasonOf(int32(packed)); err == nil && reason != "" {
			in.remark("deopt " + reason)
		}
	}
	for _, o := range code.Operations {
		if in := l.At(o.Offset); in != nil && strings.HasPrefix(o.Name, "MOV") && leadsToDeopt(blocks, in.Block.ID) {
			name(in, movedCode.FindStringSubmatch(o.Operands))
		}
	}
	for i := range l.Instructions {
		if in := &l.Instructions[i]; in.Block.ID == NoBlock {
			name(in, storedCode.FindStringSubmatch(in.Text))
		}
	}
}

// leadsToDeopt reports whether a block deoptimizes, or goes straight on to a block that does.
func leadsToDeopt(blocks map[int]*cfg.Block, id int) bool {
	const longestChain = 8
	for range longestChain {
		b := blocks[id]
		if b == nil || len(b.Operations) == 0 {
			return false
		}
		if len(b.Successors) != 1 {
			return strings.HasPrefix(b.Operations[len(b.Operations)-1].Name, "DEOPT")
		}
		id = b.Successors[0]
	}
	return false
}
