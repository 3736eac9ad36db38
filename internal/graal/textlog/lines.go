// Package textlog reads the two logs that Truffle and Graal write as plain text: the trace of
// engine.TraceCompilation (trace.go), and the retry.log of a failed compilation (failure.go).
// It adds what they tell to the compilations of a VM (join.go), and names other outputs that are
// given in their place (mistaken.go).
//
// Both are read once, a line at a time. A line of no known form is passed over, because the
// trace is often mixed into a program's own output. Only the facts of each compilation are
// kept, and their number and length are limited.
package textlog

import (
	"bytes"
	"io"
	"strings"

	"bgvfs/internal/text/split"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxLine is how much of a line is looked at.
	maxLine = 64 << 10
	// maxText is how much of a name or a message is kept.
	maxText = 1000
)

// lines calls a function with each line of a text that arrives in parts.
type lines struct {
	pieces  split.Writer
	decoded io.Writer
}

// newLines takes a function that is given each line without its ending. The bytes are valid only during the call.
func newLines(visit func(line []byte)) *lines {
	l := &lines{pieces: split.Writer{Delimiter: '\n', MaxHead: maxLine}}
	l.pieces.Visit = func(line split.Piece) bool {
		visit(bytes.TrimRight(line.Head, "\r"))
		return true
	}
	l.decoded = transform.NewWriter(&l.pieces, unicode.BOMOverride(transform.Nop))
	return l
}

// ReadOn implements run.Scanner.
func (l *lines) ReadOn(part io.Reader) {
	_, _ = io.Copy(l.decoded, part) // A damaged file gives what is whole.
}

// unended returns a last line that lacks its newline, and so may be cut.
func (l *lines) unended() []byte { return bytes.TrimRight(l.pieces.Pending().Head, "\r") }

// decoded returns the start of a text in UTF-8.
func decoded(head []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), head)
	return text
}

// kept returns a copy of a text for the index, which does not keep the whole line alive.
func kept(text string) string {
	text = strings.TrimSpace(text)
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), maxText)], "\uFFFD"))
}
