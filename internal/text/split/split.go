// Package split cuts a stream that arrives in parts, such as a growing log, into pieces at a delimiter.
// Unlike a bufio.Scanner, it can go on after the end of its input, and cuts a long piece short.
package split

import (
	"bytes"
	"errors"
)

// ErrStopped is returned by Write once Visit has returned false.
var ErrStopped = errors.New("no more of the stream is wanted")

// Piece is the bytes between two delimiters.
type Piece struct {
	// Head is the start of the piece, up to Writer.MaxHead bytes. It is valid until the next Write.
	Head []byte
	// Offset and Length are those of the whole piece in the stream, without its delimiter.
	Offset, Length int64
}

// Writer calls Visit with each piece that a delimiter has ended.
type Writer struct {
	Delimiter byte
	MaxHead   int
	Visit     func(Piece) (goOn bool)

	pending   Piece
	isStopped bool
}

// Write implements io.Writer.
func (w *Writer) Write(data []byte) (int, error) {
	rest := data
	for !w.isStopped {
		end := bytes.IndexByte(rest, w.Delimiter)
		if end < 0 {
			w.hold(rest)
			return len(data), nil
		}
		piece := Piece{rest[:min(end, w.MaxHead)], w.pending.Offset, int64(end)}
		if w.pending.Length > 0 {
			w.hold(rest[:end])
			piece = w.pending
		}
		w.isStopped = !w.Visit(piece)
		w.pending = Piece{Head: w.pending.Head[:0], Offset: piece.Offset + piece.Length + 1}
		rest = rest[end+1:]
	}
	return len(data) - len(rest), ErrStopped
}

func (w *Writer) hold(part []byte) {
	room := w.MaxHead - len(w.pending.Head)
	w.pending.Head = append(w.pending.Head, part[:min(len(part), room)]...)
	w.pending.Length += int64(len(part))
}

// Pending returns what has been written since the last delimiter.
func (w *Writer) Pending() Piece { return w.pending }
