package ubjson

import (
	"io"
	"math"

	"bgvfs/codec"
	"bgvfs/internal/ubjtype"
)

// Transcode checks a file and copies it unchanged, which keeps every width and
// XGBoost's dialect. If the file is damaged, Transcode encodes the part that is whole
// again, with its containers closed, and returns the [*codec.Damage].
func Transcode(w io.Writer, open codec.Opener) error {
	summary, r, err := checkAndReopen(open)
	if err != nil {
		return err
	}
	if summary.Damage == nil {
		_, err = io.Copy(w, r)
		return err
	}
	if err := writeTokens(w, summary.cursor(streamInput(r), Value{marker: topLevel})); err != nil {
		return err
	}
	return summary.Damage
}

// writeTokens writes what the top level holds, with no counts or types on containers.
func writeTokens(w io.Writer, c *Cursor) error {
	var out []byte
	_, err := c.Next()
	for err == nil {
		inObject := c.inObject()
		before := c.mark()
		start := len(out)
		var t *Token
		if t, err = c.Next(); err != nil {
			break
		}
		if len(c.open) == 0 {
			_, err = w.Write(out)
			break
		}
		if inObject && !t.Closes() {
			out = appendText(out, t.Key)
		}
		out = c.appendCopies(t.appendWire(out), start, before, pageSize)
		if len(out) >= pageSize {
			_, err = w.Write(out)
			out = out[:0]
		}
	}
	return err
}

func (t *Token) appendWire(dst []byte) []byte {
	if ubjtype.IsInteger(t.Marker) {
		return appendSmallest(dst, t.Int)
	}
	dst = append(dst, t.Marker)
	switch t.Marker {
	case 'd':
		return ubjtype.AppendBits(dst, 'd', uint64(math.Float32bits(float32(t.Float))))
	case 'D':
		return ubjtype.AppendBits(dst, 'D', math.Float64bits(t.Float))
	case 'C':
		return append(dst, t.Text...)
	case 'S', 'H':
		return appendText(dst, t.Text)
	}
	return dst
}
