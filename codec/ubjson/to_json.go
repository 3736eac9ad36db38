package ubjson

import (
	"errors"
	"io"

	"bgvfs/codec"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/ubjtype"
)

// JSONWriter renders a value as JSON, a piece at a time. The output is standard JSON,
// except that NaN and Infinity are written bare, and that keys may repeat.
type JSONWriter struct {
	cursor     *Cursor
	afterValue bool
}

// JSON returns a writer at the start of v.
func (d *Document) JSON(v Value) *JSONWriter { return &JSONWriter{cursor: d.Read(v)} }

// Clone returns an independent writer at the same position.
func (w *JSONWriter) Clone() *JSONWriter { return &JSONWriter{w.cursor.Clone(), w.afterValue} }

// Append appends about size more bytes, and reports whether that was the end.
func (w *JSONWriter) Append(dst []byte, size int) (out []byte, done bool, err error) {
	return w.appendWithin(dst, size, 0)
}

// appendWithin is Append for a value that lies inside outer open containers.
func (w *JSONWriter) appendWithin(dst []byte, size, outer int) (out []byte, done bool, err error) {
	c := w.cursor
	for limit := len(dst) + size; len(dst) < limit; {
		inObject := c.inObject()
		before := c.mark()
		start := len(dst)
		t, err := c.Next()
		if err != nil {
			return dst, false, unexpected(err)
		}
		if !t.Closes() {
			if w.afterValue {
				dst = append(dst, ',')
			}
			if inObject {
				dst, _ = plain.AppendJSONString(dst, t.Key)
				dst = append(dst, ':')
			}
		}
		dst = t.appendJSON(dst, c.xgboost)
		if w.afterValue { // so the text starts with a comma
			dst = c.appendCopies(dst, start, before, limit-len(dst))
		}
		w.afterValue = !t.Opens()
		if len(c.open) == outer {
			return append(dst, '\n'), true, nil
		}
	}
	return dst, false, nil
}

func (t *Token) appendJSON(dst []byte, xgboost bool) []byte {
	switch {
	case t.Opens() || t.Closes():
		return append(dst, t.Marker)
	case ubjtype.IsString(t.Marker):
		dst, _ = plain.AppendJSONString(dst, t.Text)
		return dst
	case t.Marker == 'd' && !xgboost: // only XGBoost reads it back at 32 bits
		return codec.AppendFloat(dst, t.Float, 64)
	}
	return t.AppendText(dst)
}

// ToJSON writes a file as JSON. If the file is damaged, ToJSON writes the part that is
// whole, and returns the [*codec.Damage].
func ToJSON(w io.Writer, open codec.Opener) error {
	summary, r, err := checkAndReopen(open)
	if err != nil {
		return err
	}
	writer := JSONWriter{cursor: summary.cursor(streamInput(r), Value{marker: topLevel})}
	outer := 0
	if summary.TopLevel == 1 {
		if _, err := writer.cursor.Next(); err != nil {
			return err
		}
		outer = 1
	}
	return writePieces(w, summary.Damage, func(dst []byte, size int) ([]byte, bool, error) {
		return writer.appendWithin(dst, size, outer)
	})
}

// writePieces writes all that next appends, and then returns the file's damage, if any.
func writePieces(w io.Writer, damage *codec.Damage, next func(dst []byte, size int) ([]byte, bool, error)) (err error) {
	var out []byte
	for done := false; !done && err == nil; {
		out, done, err = next(out[:0], pageSize)
		_, writeErr := w.Write(out)
		err = errors.Join(err, writeErr)
	}
	if err == nil && damage != nil {
		return damage
	}
	return err
}

// checkAndReopen scans a file, storing nothing, and opens it for a second pass.
func checkAndReopen(open codec.Opener) (Summary, io.Reader, error) {
	r, err := open()
	if err != nil {
		return Summary{}, nil, err
	}
	summary, err := Scan(r, nil)
	if err != nil {
		return summary, nil, err
	}
	r, err = open()
	return summary, r, err
}
