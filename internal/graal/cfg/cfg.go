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
)

// maxSectionBytes bounds the memory for parsing a section.
const maxSectionBytes = 256 << 20

// ErrNoCode means that a compilation ended, or its file was cut, before the machine code.
var ErrNoCode = errors.New("the .cfg file has no machine code for this compilation")

// Section is a whole section of a file.
type Section struct {
	Title          string
	Offset, Length int64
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
		return "", fmt.Errorf("section %q of the .cfg file has more than %d MiB", s.Title, maxSectionBytes>>20)
	}
	var text strings.Builder
	text.Grow(int(s.Length))
	if _, err := io.CopyN(&text, io.NewSectionReader(c.File, s.Offset, s.Length), s.Length); err != nil {
		return "", fmt.Errorf("section %q of the .cfg file: %w", s.Title, err)
	}
	return strings.ReplaceAll(text.String(), "\r\n", "\n"), nil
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
func blockID(name string) int {
	id, err := strconv.Atoi(strings.TrimPrefix(strings.Trim(name, `"`), "B"))
	if err != nil {
		return -1
	}
	return id
}
