// This file parses machine code, which Graal writes in a format that it calls HexCodeFile. That
// is a list of items, each of which starts with its kind and ends in "<||@". Blocks, operations
// and states are all written as comments, and are told apart here by how they start.

package cfg

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Code is the machine code of a compilation. Each list is in the order of its offsets, which lie
// between 0 and len(Bytes) inclusive. Several items may have the same offset.
type Code struct {
	// Architecture is as Graal spells it: "AMD64" or "aarch64".
	Architecture string
	// Start is the address of the first byte, or 0 if the code was not installed.
	Start uint64
	Bytes []byte

	Blocks     []BlockStart
	Operations []Operation
	// States has the offsets of safepoints, of instructions that may trap, and of those after calls.
	States []int
	// Comments are the remaining remarks, such as "VERIFIED_ENTRY".
	Comments []Comment
	// OperandComments name the target of a call or a constant. They are without their braces.
	OperandComments []Comment
	JumpTables      []JumpTable
}

// BlockStart is where the code of a block starts. FirstOperation is an index in [Code.Operations].
// Offsets would not tell the block's operations from those of the block before that have no code.
type BlockStart struct{ Offset, ID, FirstOperation int }

// Comment is a remark about an offset, in Graal's own spelling.
type Comment struct {
	Offset int
	Text   string
}

// JumpTable is data within the code, with an entry for each key from Low to High. An entry's last
// four bytes are a target, relative to the table. An entry of eight bytes starts with a key.
type JumpTable struct{ Offset, EntryBytes, Low, High int }

// Length returns the size of the table in bytes.
func (t JumpTable) Length() int { return t.EntryBytes * (t.High - t.Low + 1) }

var (
	blockComment     = regexp.MustCompile(`^block (B\d+)`)
	operationComment = regexp.MustCompile(`^(-?\d+) `)
)

const itemEnd = " <||@"

// Code parses the machine code. The error is [ErrNoCode] if there is none.
func (c *Compilation) Code() (*Code, error) {
	if c.Machine.Length == 0 {
		return nil, ErrNoCode
	}
	errTooLong := c.Machine.tooLarge(maxCodeBytes>>20, "MiB of code")
	if c.Bytes > maxCodeBytes {
		return nil, errTooLong
	}
	text, err := c.text(c.Machine)
	if err != nil {
		return nil, err
	}
	_, text, _ = strings.Cut(text, "<<<HexCodeFile")
	code := &Code{Start: c.Start}
	for item := range strings.SplitSeq(text, itemEnd) {
		kind, rest, _ := strings.Cut(strings.TrimSpace(item), " ")
		first, rest, _ := strings.Cut(rest, " ")
		switch kind {
		case "Platform":
			code.Architecture = first
		case "HexCode":
			if code.Bytes != nil {
				return nil, fmt.Errorf("the machine code of %s is given twice", c.Title)
			}
			if hex.DecodedLen(len(rest)) > maxCodeBytes { // The scan measures only a line that is indented as usual.
				return nil, errTooLong
			}
			if code.Bytes, err = hex.DecodeString(rest); err != nil {
				return nil, fmt.Errorf("the machine code of %s is damaged: %w", c.Title, err)
			}
		default:
			if offset, err := strconv.Atoi(first); err == nil && offset >= 0 && offset <= len(code.Bytes) {
				code.add(kind, offset, rest)
			}
		}
	}
	if err := c.Machine.checkOperations(code.Operations); err != nil {
		return nil, err
	}
	code.sort()
	return code, nil
}

func (c *Code) add(kind string, offset int, text string) {
	switch {
	case kind == "JumpTable":
		c.addJumpTable(offset, text)
	case kind == "OperandComment" || kind == "Comment" && strings.HasPrefix(text, "{"):
		text = strings.TrimSuffix(strings.TrimPrefix(text, "{"), "}")
		c.OperandComments = append(c.OperandComments, Comment{offset, text})
	case kind == "Comment":
		c.addComment(offset, text)
	}
}

func (c *Code) addComment(offset int, text string) {
	if match := blockComment.FindStringSubmatch(text); match != nil {
		c.Blocks = append(c.Blocks, BlockStart{offset, blockID(match[1]), len(c.Operations)})
	} else if match := operationComment.FindStringSubmatch(text); match != nil {
		operation := parseOperation(match[1], text[len(match[0]):])
		operation.Offset = offset
		c.Operations = append(c.Operations, operation)
	} else if strings.Contains(text, frameMark) {
		c.States = append(c.States, offset)
	} else {
		c.Comments = append(c.Comments, Comment{offset, text})
	}
}

// addJumpTable passes over a table that does not lie within the code.
func (c *Code) addJumpTable(offset int, text string) {
	var format string
	var low, high int32
	if _, err := fmt.Sscan(text, &format, &low, &high); err != nil {
		return
	}
	entryBytes := map[string]int{"4": 4, "OFFSET": 4, "OFFSET_ONLY": 4, "8": 8, "KEY2_OFFSET": 8, "VALUE_AND_OFFSET": 8}
	table := JumpTable{offset, entryBytes[format], int(low), int(high)}
	if table.Length() > 0 && table.Length() <= len(c.Bytes)-offset {
		c.JumpTables = append(c.JumpTables, table)
	}
}

func (c *Code) sort() {
	sortBy(c.Blocks, func(b BlockStart) int { return b.Offset })
	sortBy(c.Operations, func(o Operation) int { return o.Offset })
	slices.Sort(c.States)
	sortBy(c.Comments, func(c Comment) int { return c.Offset })
	sortBy(c.OperandComments, func(c Comment) int { return c.Offset })
	sortBy(c.JumpTables, func(t JumpTable) int { return t.Offset })
}

func sortBy[T Operation | BlockStart | Comment | JumpTable](items []T, offset func(T) int) {
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(offset(a), offset(b)) })
}
