// This file writes the LIR of a pass, and finds its spills and reloads. The lines have no ids,
// because operations are numbered only during allocation, and every line would then differ.

package cfg

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bgvfs/internal/text/plain"
)

var (
	// The slots of arguments are named "in" and "out", and are no spills.
	spillSlot = regexp.MustCompile(`^v?stack:\d+`)
	// These operations name a slot without moving a value for the allocator. A return names the
	// slot of the caller's frame pointer.
	onlyNamesSlots = regexp.MustCompile(`LABEL|JUMP|LEA|LOCK|RETURN|UNWIND|SAVE|RESTORE|DEOPT`)
)

// IsSpill reports whether the operation writes a value to a slot in the frame.
func (o Operation) IsSpill() bool {
	return spillSlot.MatchString(o.Result) && !onlyNamesSlots.MatchString(o.Name)
}

// IsReload reports whether the operation reads a slot in the frame, by a move or as an operand.
func (o Operation) IsReload() bool {
	if !strings.Contains(o.Operands, "stack:") || onlyNamesSlots.MatchString(o.Name) {
		return false
	}
	return slices.ContainsFunc(o.fields(), func(f field) bool { return f.key != "backupSlot" && spillSlot.MatchString(f.value) })
}

// SpillsInLoops counts the spills and the reloads in the blocks that lie in a loop.
func (p *Pass) SpillsInLoops() (spills, reloads int) {
	for _, b := range p.Blocks {
		if b.LoopDepth == 0 {
			continue
		}
		for _, o := range b.Operations {
			if o.IsSpill() {
				spills++
			}
			if o.IsReload() {
				reloads++
			}
		}
	}
	return spills, reloads
}

// Text returns a file of lir/.
func (p *Pass) Text(names Names) (text []byte) {
	for _, b := range p.Blocks {
		text = append(text, names.Heading(b)+"\n"...)
		for _, o := range b.Operations {
			line := o.Text(names)
			if line == "LABEL" { // The heading stands for a label that defines nothing.
				continue
			}
			if remarks := o.remarks(); remarks != nil {
				line = fmt.Sprintf("%-44s  ; %s", line, strings.Join(remarks, ", "))
			}
			text = append(plain.AppendEscaped(text, "  "+line), '\n')
		}
	}
	return text
}

func (o Operation) remarks() (remarks []string) {
	if o.IsSpill() {
		remarks = append(remarks, "spill")
	}
	if o.IsReload() {
		remarks = append(remarks, "reload")
	}
	if len(o.Stack) > 0 && o.Stack[0].File != "" {
		remarks = append(remarks, fmt.Sprintf("%s:%d", o.Stack[0].File, o.Stack[0].Line))
	}
	return remarks
}

// IsAllocated reports whether registers were allocated before the pass. The allocator numbers the operations.
func (p *Pass) IsAllocated() bool {
	return len(p.Blocks) > 0 && slices.ContainsFunc(p.Blocks[0].Operations, func(o Operation) bool { return o.ID >= 0 })
}
