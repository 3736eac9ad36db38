// Package cfg reads the .cfg files that Graal writes with PrintBackendCFG=true. They hold the
// LIR after each pass of the back end, and the machine code.
//
// A file is text in sections, each from a line begin_KIND to a line end_KIND. [Scan] reads it
// once and notes where the sections of each compilation lie. A [Compilation] then parses one
// section at a time: a pass (pass.go) or the machine code (code.go).
package cfg

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unsafe"
)

// These bound the memory for parsing a section, and for showing it.
const (
	maxSectionBytes   = 256 << 20
	maxOperationBytes = 1 << 20
	// maxCodeBytes is six times the most that HotSpot installs by default (JVMCINMethodSizeLimit).
	maxCodeBytes = 4 << 20
)

// countedParts take several times their text once parsed. So each is counted first, by a mark that it has.
var countedParts = []struct {
	mark, name string
	limit      int
}{
	{blockStart, "blocks", 1_000_000},
	{instructionColumn, "operations", 1_000_000},
	{itemEnd, "comments", 1_000_000},
	{frameMark, "frames", 4_000_000},
}

// ErrNoCode means that a compilation ended, or its file was cut, before the machine code.
var ErrNoCode = errors.New("the .cfg file has no machine code for this compilation")

// Section is a whole section of a file.
type Section struct {
	Title          string
	Offset, Length int64
}

// tooLarge returns the error for a section that has more than a limit of something.
func (s Section) tooLarge(limit int, what string) error {
	return fmt.Errorf("section %q of the .cfg file has more than %d %s", s.Title, limit, what)
}

// checkOperations refuses an operation that is too long, as its fields take many times its size.
func (s Section) checkOperations(operations []Operation) error {
	for _, o := range operations {
		if len(o.Result)+len(o.Name)+len(o.Operands) > maxOperationBytes {
			return s.tooLarge(maxOperationBytes>>20, "MiB in one operation")
		}
	}
	return nil
}

// Compilation says where the parts of one compilation lie in a file.
type Compilation struct {
	// Title is such as "HotSpotCompilation-109[Score.dot(int[], int[])]".
	Title string
	// Date is when the first section was begun, in milliseconds since 1970.
	Date int64
	// Schedule has the nodes of each block. Its Length is 0 if the file lacks it.
	Schedule Section
	// Passes are the sections that have LIR, in order.
	Passes []Section
	// Machine is the installed code, or else the code from before installation. Its Length is 0
	// if the file has neither.
	Machine Section
	// Start is the address of that code, or 0 if it was not installed. Bytes is its size.
	Start uint64
	Bytes int
	// Emitted is the size of the code before installation, to which the VM adds padding and stubs.
	Emitted int

	// File is the content that was scanned. The caller of [Scan] sets it.
	File io.ReaderAt `json:"-"`
}

// text returns the content of a section, with line feeds alone between its lines.
func (c *Compilation) text(s Section) (string, error) {
	if s.Length > maxSectionBytes {
		return "", s.tooLarge(maxSectionBytes>>20, "MiB")
	}
	text := make([]byte, s.Length)
	if _, err := io.ReadFull(io.NewSectionReader(c.File, s.Offset, s.Length), text); err != nil {
		return "", fmt.Errorf("section %q of the .cfg file: %w", s.Title, err)
	}
	// Nothing writes to text again, and a copy would double the memory of a large section.
	lines := strings.ReplaceAll(unsafe.String(unsafe.SliceData(text), len(text)), "\r\n", "\n")
	for _, part := range countedParts {
		if strings.Count(lines, part.mark) > part.limit {
			return "", s.tooLarge(part.limit, part.name)
		}
	}
	return lines, nil
}

// Label is what code.txt calls a block.
type Label struct {
	// Name is such as "b108", and Heading adds the loop and the frequency to it.
	Name, Heading string
}

// Names has the labels of the back end's blocks, by their ids. Several blocks have the same label
// if code.txt joins them. Names is nil if there is no dump.
type Names map[int]Label

// Of returns the name of a block in code.txt, or else its name in the back end.
func (n Names) Of(id int) string {
	if label, ok := n[id]; ok {
		return label.Name
	}
	return BlockName(id)
}

// Heading returns the line that starts a block, such as "b108  loop  x0.89  B10".
func (n Names) Heading(b *Block) string {
	if label, ok := n[b.ID]; ok {
		return label.Heading + "  " + BlockName(b.ID)
	}
	heading := BlockName(b.ID)
	if b.IsLoopHeader {
		heading += "  loop"
	}
	return heading + "  x" + strconv.FormatFloat(b.Frequency, 'g', 3, 64)
}

// BlockName returns the back end's name for a block.
func BlockName(id int) string { return "B" + strconv.Itoa(id) }

// blockID returns the number in a name such as B7, which may be in quotes, or else -1.
func blockID(name string) int { return numberIn(strings.TrimPrefix(strings.Trim(name, `"`), "B")) }

// numberIn returns the number that a text spells, or else -1.
func numberIn(text string) int {
	number, err := strconv.Atoi(text)
	if err != nil {
		return -1
	}
	return number
}
