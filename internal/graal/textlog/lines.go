// Package textlog reads the two logs that Truffle and Graal write as plain text: the trace of
// engine.TraceCompilation (trace.go), and the retry.log of a failed compilation (failure.go).
//
// Both are read once, a line at a time. A line of no known form is passed over, because the
// trace is often mixed into a program's own output. Only the facts of each compilation are
// kept, and their number and length are limited.
package textlog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxLine is how much of a line is looked at.
	maxLine = 64 << 10
	// maxText is how much of a name or a message is kept.
	maxText = 1000
)

// eachLine calls visit with each line, without its ending. The bytes are valid only during
// the call. isEnded is false for a last line that lacks its newline, and so may be cut.
func eachLine(r io.Reader, visit func(line []byte, isEnded bool)) error {
	lines := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxLine)
	isRestOfLongLine := false
	for {
		line, err := lines.ReadSlice('\n')
		isLong := errors.Is(err, bufio.ErrBufferFull)
		if !isRestOfLongLine && len(line) > 0 {
			visit(bytes.TrimRight(line, "\r\n"), err == nil || isLong)
		}
		isRestOfLongLine = isLong
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !isLong:
			return err
		}
	}
}

// kept returns a copy of a text for the index, which does not keep the whole line alive.
func kept(text string) string {
	text = strings.TrimSpace(text)
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), maxText)], "\uFFFD"))
}
