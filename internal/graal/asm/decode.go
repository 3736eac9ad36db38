// This file cuts the code into instructions. Bytes that cannot be decoded are shown as they are,
// up to the next offset that is known to start an instruction.

package asm

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sort"
	"strings"

	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/lists"
)

// flow says where control goes from an instruction.
type flow struct {
	// target is the offset that the instruction names, which may lie outside the code.
	target    int
	hasTarget bool
	isCall    bool
	// leaves says that control never goes on to the next instruction.
	leaves bool
}

// decoded is what a decoder makes of an instruction. If the decoder does not know the
// instruction, the size is still set on a machine whose instructions all have the same size.
type decoded struct {
	text string
	size int
	flow
}

// targetMark stands for the target in the text of a decoded instruction.
const targetMark = "<target>"

// decoder decodes the instruction at the start of some code, which lies at an offset.
type decoder func(code []byte, offset int) (decoded, bool)

var decoders = map[string]decoder{"amd64": decodeAMD64, "aarch64": decodeARM64}

const bytesPerLine = 8

// layout says where the instructions of some code lie.
type layout struct {
	code      *cfg.Code
	decodeOne decoder
	lines     []line
	// tables are the jump tables that are shown. They are in order, and do not overlap.
	tables []cfg.JumpTable
	// padding is the offset of the filler that ends the code, or else the code's end.
	padding int
}

// line is what is kept of every instruction.
type line struct {
	offset int32 // Package cfg refuses code that is too long for this.
	kind   Kind
	isNop  bool
	isJump bool
}

func layoutOf(code *cfg.Code) layout {
	l := layout{code: code, decodeOne: decoders[strings.ToLower(code.Architecture)], padding: len(code.Bytes)}
	tables := lists.Index(code.JumpTables, func(table cfg.JumpTable) int { return table.Offset })
	filler := startOfFiller(code.Bytes)
	offset := 0
	for _, limit := range knownStarts(code) {
		for offset < limit {
			switch table, isTable := tables[offset]; {
			case isTable:
				l.tables = append(l.tables, table)
				offset = l.addBytes(offset, offset+table.Length(), table.EntryBytes, Data)
			case limit == len(code.Bytes) && offset >= filler:
				l.padding = offset
				offset = l.addBytes(offset, limit, bytesPerLine, Data)
			default:
				offset = l.addCode(offset, limit)
			}
		}
	}
	return l
}

// knownStarts returns the offsets at which something is known to start, and then the code's end.
func knownStarts(code *cfg.Code) []int {
	starts := slices.Concat(
		[]int{len(code.Bytes)},
		lists.Map(code.Blocks, func(b cfg.BlockStart) int { return b.Offset }),
		lists.Map(code.Operations, func(o cfg.Operation) int { return o.Offset }),
		code.States,
		lists.Map(code.JumpTables, func(t cfg.JumpTable) int { return t.Offset }),
	)
	for _, c := range code.Comments {
		if strings.HasSuffix(c.Text, "_ENTRY") {
			starts = append(starts, c.Offset)
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// addCode adds the instruction at an offset, or else lines of bytes. It returns where they end.
func (l *layout) addCode(offset, limit int) (end int) {
	if l.decodeOne == nil {
		return l.addBytes(offset, limit, bytesPerLine, Unknown)
	}
	d, ok := l.decodeOne(l.code.Bytes[offset:limit], offset)
	if !ok {
		if d.size > 0 {
			limit = min(offset+d.size, limit)
		}
		return l.addBytes(offset, limit, bytesPerLine, Unknown)
	}
	l.lines = append(l.lines, line{offset: int32(offset), kind: Decoded, isNop: d.text == "nop", isJump: d.hasTarget && !d.isCall})
	return offset + d.size
}

// addBytes adds lines of a width from an offset up to a limit. It returns where they end.
func (l *layout) addBytes(offset, limit, width int, kind Kind) (end int) {
	for ; offset < limit; offset += width {
		l.lines = append(l.lines, line{offset: int32(offset), kind: kind})
	}
	return limit
}

// startOfFiller returns the offset from which all bytes are zero, or all are AMD64's hlt. HotSpot
// ends code with either.
func startOfFiller(data []byte) int {
	const hlt = 0xf4
	if len(data) == 0 {
		return 0
	}
	last := data[len(data)-1]
	start := len(data)
	for start > 0 && data[start-1] == last && (last == 0 || last == hlt) {
		start--
	}
	return start
}

// Len returns the number of instructions.
func (l *layout) Len() int { return len(l.lines) }

// Size returns the number of bytes.
func (l *layout) Size() int { return len(l.code.Bytes) }

// Index returns the index of the instruction that holds the byte at an offset, or -1.
func (l *layout) Index(offset int) int {
	if offset >= len(l.code.Bytes) {
		return -1
	}
	return sort.Search(l.Len(), func(i int) bool { return l.startOf(i) > offset }) - 1
}

// startOf returns the offset of the instruction with an index. After the last it is the code's end.
func (l *layout) startOf(i int) int {
	if i == l.Len() {
		return len(l.code.Bytes)
	}
	return int(l.lines[i].offset)
}

// decode returns what the bytes of the instruction with an index tell of it.
func (l *layout) decode(i int) Instruction {
	offset := l.startOf(i)
	in := Instruction{Offset: offset, Bytes: l.code.Bytes[offset:l.startOf(i+1)], Kind: l.lines[i].kind}
	if in.Kind == Decoded {
		d, _ := l.decodeOne(in.Bytes, offset) // It has decoded these bytes before.
		in.Text = d.text
		in.flow = d.flow
		if d.hasTarget {
			in.Text = strings.Replace(d.text, targetMark, targetText(l.code, d.target), 1)
		}
		return in
	}
	in.Text = fmt.Sprintf("bytes % x", in.Bytes)
	switch {
	case offset == l.padding:
		in.remark("padding")
	case in.Kind == Data && offset < l.padding:
		after := sort.Search(len(l.tables), func(i int) bool { return l.tables[i].Offset > offset })
		l.readAsEntry(&in, l.tables[after-1])
	}
	return in
}

// targetText writes a place in the code as an offset, and any other as an address if that is known.
func targetText(code *cfg.Code, target int) string {
	if isOutside := target < 0 || target >= len(code.Bytes); isOutside && code.Start != 0 {
		return fmt.Sprintf("%#x", code.Start+uint64(target))
	}
	return OffsetText(target)
}

func (l *layout) readAsEntry(in *Instruction, table cfg.JumpTable) {
	in.target = table.Offset + int(int32(binary.LittleEndian.Uint32(in.Bytes[len(in.Bytes)-4:])))
	in.hasTarget = true
	slot := (in.Offset - table.Offset) / table.EntryBytes
	key := table.Low + slot
	if isHashed := len(in.Bytes) == 8; isHashed {
		// An empty slot has the key 0 and the default target. A true key 0 is hashed to the first slot.
		key = int(int32(binary.LittleEndian.Uint32(in.Bytes)))
		if key == 0 && (slot > 0 || in.target == l.defaultTargetOf(table)) {
			in.remark("default")
			return
		}
	}
	in.remark(fmt.Sprintf("case %d", key))
}

// defaultTargetOf returns where the code before a hashed table jumps if the slot has another key, or -1.
func (l *layout) defaultTargetOf(table cfg.JumpTable) int {
	const farthest = 8
	end := l.Index(table.Offset)
	for i := end - 1; i >= max(0, end-farthest); i-- {
		if l.lines[i].isJump {
			return l.decode(i).target
		}
	}
	return -1
}
