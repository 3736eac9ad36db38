// Package typed reads the lines of a file that a person has typed or saved. The file is UTF-8, or UTF-16
// with a byte order mark. A line ends in LF, CRLF or CR, and neither bufio nor encoding/csv knows CR.
package typed

import (
	"bufio"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLine is the most bytes that a line may have.
const MaxLine = 16 << 20

// ErrLongLine is the error for a line of more than MaxLine bytes.
var ErrLongLine = errors.New("a line is too long")

// Lines holds one line at a time.
type Lines struct {
	Text   []byte // without the line's end
	Number int    // from 1
	IsLast bool
	in     *bufio.Reader
}

// NewLines returns a reader that is before the first line.
func NewLines(r io.Reader) *Lines {
	return &Lines{in: bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))}
}

// Next reads a line. The last is empty if the file ends with a line's end.
func (l *Lines) Next() error {
	l.Text = l.Text[:0]
	l.Number++
	for len(l.Text) <= MaxLine {
		b, err := l.in.ReadByte()
		switch {
		case errors.Is(err, io.EOF):
			l.IsLast = true
			return nil
		case err != nil || b == '\n':
			return err
		case b != '\r':
			l.Text = append(l.Text, b)
		default:
			if after, _ := l.in.Peek(1); string(after) != "\n" { // The next read meets any error again.
				return nil
			}
		}
	}
	return ErrLongLine
}
