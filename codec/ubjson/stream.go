package ubjson

import (
	"io"
)

// NewCursor returns a cursor for the first value of a stream. After that value's tokens
// it returns one more, a ']'. It reads unsigned categories as in an XGBoost model.
func NewCursor(r io.Reader) *Cursor {
	return &Cursor{in: streamInput(r), end: noEnd, xgboost: true, open: []frame{{closer: ']', left: 1}}}
}

// Span returns the offsets of the last token's marker and of its end. For an element of
// a typed container, which has no marker, start is not meaningful.
func (c *Cursor) Span() (start, end int64) { return c.token.offset - 1, c.in.offset }

// ArrayType returns the type of all elements of the array that was just opened, or 0.
func (c *Cursor) ArrayType() byte { return c.open[len(c.open)-1].element }
