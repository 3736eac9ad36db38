// Package pack writes and reads the compact records that scans store in the index.
//
// A record is a series of varints, 64-bit masks and strings with their lengths. It
// holds no field names or types, so a reader must ask for the same fields in the order
// in which they were written.
package pack

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed means that a record does not hold what its reader expects.
var ErrMalformed = errors.New("malformed index record")

// Writer is a record being written.
type Writer []byte

// Int appends a number. Small numbers that are not negative take least room.
func (w *Writer) Int(n int) { *w = binary.AppendUvarint(*w, uint64(n)) }

// Mask appends a 64-bit set, always as eight bytes.
func (w *Writer) Mask(bits uint64) { *w = binary.LittleEndian.AppendUint64(*w, bits) }

// Text appends a string with its length.
func (w *Writer) Text(s string) {
	w.Int(len(s))
	*w = append(*w, s...)
}

// Reader reads the fields of a record. After an error every method returns zero, so a
// caller need only check Err at the end.
type Reader struct {
	Data []byte
	Err  error
}

// More reports whether anything is left to read.
func (r *Reader) More() bool { return len(r.Data) > 0 }

// Int reads what Writer.Int wrote.
func (r *Reader) Int() int {
	n, size := binary.Uvarint(r.Data)
	if size <= 0 {
		r.Data, r.Err = nil, ErrMalformed
		return 0
	}
	r.Data = r.Data[size:]
	return int(n)
}

// Mask reads what Writer.Mask wrote.
func (r *Reader) Mask() uint64 {
	if b := r.take(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

// Text reads what Writer.Text wrote, as a slice of the record.
func (r *Reader) Text() []byte { return r.take(r.Int()) }

func (r *Reader) take(n int) []byte {
	if n < 0 || n > len(r.Data) {
		r.Data, r.Err = nil, ErrMalformed
		return nil
	}
	b := r.Data[:n:n]
	r.Data = r.Data[n:]
	return b
}
