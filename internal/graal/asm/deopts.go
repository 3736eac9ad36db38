// This file names the reasons of deoptimizations. Before it calls HotSpot, the code stores a
// negative int in which the reason is packed. Several blocks may each load such a constant and
// then share the call.

package asm

import (
	"regexp"
	"strconv"
	"strings"

	"bgvfs/internal/graal/cfg"
)

var (
	// movedCode matches the constant in the operands of a move or a store of the LIR.
	movedCode = regexp.MustCompile(`(?:\bint\[|\by: )(-\d+)\b`)
	// storedCode matches the store to the thread in the stub of a null check, which has no LIR.
	storedCode = regexp.MustCompile(`^mov dword \[r15\+\w+\], (-\w+)$`)
)

func (l *Listing) remarkOnMovedReasons(code *cfg.Code, blocks map[int]*cfg.Block) {
	for _, o := range code.Operations {
		if in := l.note(o.Offset); in != nil && strings.HasPrefix(o.Name, "MOV") && leadsToDeopt(blocks, in.Block.ID) {
			l.remarkOnReason(in, movedCode.FindStringSubmatch(o.Operands))
		}
	}
}

func (l *Listing) remarkOnStoredReason(in *Instruction) {
	if in.Block.ID == NoBlock {
		l.remarkOnReason(in, storedCode.FindStringSubmatch(in.Text))
	}
}

func (l *Listing) remarkOnReason(in *Instruction, match []string) {
	if match == nil {
		return
	}
	packed, err := strconv.ParseInt(match[1], 0, 32)
	if reason := l.reasonOf(int32(packed)); err == nil && reason != "" {
		in.remark("deopt " + reason)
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
