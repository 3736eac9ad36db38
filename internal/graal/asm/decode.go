// This file cuts the code into instructions. Bytes that cannot be decoded are shown as they are,
// up to the next offset that is known to start an instruction.

package asm

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"bgvfs/internal/graal/cfg"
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

func decode(code *cfg.Code) (all []Instruction) {
	tables := map[int]cfg.JumpTable{}
	for _, table := range code.JumpTables {
		tables[table.Offset] = table
	}
	offset := 0
	for _, limit := range knownStarts(code) {
		for offset < limit {
			if table, ok := tables[offset]; ok {
				all = append(all, tableEntries(code, table)...)
			} else {
				all = append(all, decodeAt(code, offset, limit)...)
			}
			offset = all[len(all)-1].end()
		}
	}
	return all
}

// knownStarts returns the offsets at which something is known to start, and then the code's end.
func knownStarts(code *cfg.Code) []int {
	starts := []int{len(code.Bytes)}
	for _, b := range code.Blocks {
		starts = append(starts, b.Offset)
	}
	for _, o := range code.Operations {
		starts = append(starts, o.Offset)
	}
	for _, p := range code.Positions {
		starts = append(starts, p.Offset)
	}
	for _, table := range code.JumpTables {
		starts = append(starts, table.Offset)
	}
	for _, c := range code.Comments {
		if strings.HasSuffix(c.Text, "_ENTRY") {
			starts = append(starts, c.Offset)
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// decodeAt returns the instruction at an offset, or else lines of bytes.
func decodeAt(code *cfg.Code, offset, limit int) []Instruction {
	rest := code.Bytes[offset:limit]
	if limit == len(code.Bytes) && isFiller(rest) {
		lines := asBytes(rest, offset, Data)
		lines[0].remark("padding")
		return lines
	}
	decodeOne := decoders[strings.ToLower(code.Architecture)]
	if decodeOne == nil {
		return asBytes(rest, offset, Unknown)
	}
	d, ok := decodeOne(rest, offset)
	if !ok {
		if d.size > 0 {
			rest = rest[:min(d.size, len(rest))]
		}
		return asBytes(rest, offset, Unknown)
	}
	if d.hasTarget {
		d.text = strings.Replace(d.text, targetMark, targetText(code, d.target), 1)
	}
	return []Instruction{{Offset: offset, Bytes: rest[:d.size], Text: d.text, flow: d.flow}}
}

// isFiller reports whether some bytes are all zero, or all AMD64's hlt. HotSpot ends code with either.
func isFiller(data []byte) bool {
	const hlt = 0xf4
	return (data[0] == 0 || data[0] == hlt) && bytes.Equal(data[1:], data[:len(data)-1])
}

// targetText writes a place in the code as an offset, and any other as an address if that is known.
func targetText(code *cfg.Code, target int) string {
	if isOutside := target < 0 || target >= len(code.Bytes); isOutside && code.Start != 0 {
		return fmt.Sprintf("%#x", code.Start+uint64(target))
	}
	return OffsetText(target)
}

func asBytes(data []byte, offset int, kind Kind) (lines []Instruction) {
	for part := range slices.Chunk(data, bytesPerLine) {
		lines = append(lines, Instruction{Offset: offset, Bytes: part, Kind: kind, Text: fmt.Sprintf("bytes % x", part)})
		offset += len(part)
	}
	return lines
}

func tableEntries(code *cfg.Code, table cfg.JumpTable) (entries []Instruction) {
	for i := range table.High - table.Low + 1 {
		offset := table.Offset + i*table.EntryBytes
		data := code.Bytes[offset : offset+table.EntryBytes]
		key := table.Low + i
		if len(data) == 8 {
			key = int(int32(binary.LittleEndian.Uint32(data)))
		}
		entry := asBytes(data, offset, Data)[0]
		entry.target = table.Offset + int(int32(binary.LittleEndian.Uint32(data[len(data)-4:])))
		entry.hasTarget = true
		entry.Remarks = []string{fmt.Sprintf("case %d", key)}
		entries = append(entries, entry)
	}
	return entries
}
