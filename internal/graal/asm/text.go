package asm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/text/plain"
)

// textWidth is the width of the column of instructions.
const textWidth = 32

// Text returns asm.txt.
func (l *Listing) Text() []byte {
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
		text = fmt.Appendf(text, "  %s\n", in.Line())
	}
	return text
}

// OffsetText writes an offset as the listing does.
func OffsetText(offset int) string { return fmt.Sprintf("%#04x", offset) }

// Line returns the instruction as asm.txt has it, without the indent.
func (in *Instruction) Line() string {
	comment := in.Comment()
	if comment == "" {
		return OffsetText(in.Offset) + "  " + in.Text
	}
	return fmt.Sprintf("%s  %-*s ; %s", OffsetText(in.Offset), textWidth, in.Text, comment)
}

// Comment returns the operation, the remarks and the source, escaped to fit on a line.
func (in *Instruction) Comment() string {
	parts := []string{in.Operation, strings.Join(in.Remarks, ", "), sourceText(in.Stack)}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return plain.Escape(strings.Join(parts, "  "))
}

// sourceText writes a source as code.txt does: its file and line, and the method if that was inlined.
func sourceText(stack []cfg.Frame) string {
	if len(stack) == 0 {
		return ""
	}
	frame := stack[0]
	names := strings.Split(frame.Method, ".")
	if frame.File == "" {
		return "in " + shortName(strings.Join(names[max(0, len(names)-2):], "."))
	}
	text := frame.File + ":" + strconv.Itoa(frame.Line)
	if len(stack) > 1 {
		text += " in " + names[len(names)-1]
	}
	return text
}
