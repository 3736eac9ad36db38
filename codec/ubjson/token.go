// Package ubjson reads and writes Universal Binary JSON, Draft 12, and XGBoost's
// dialect of it.
//
// # The format
//
// A value is a one-byte marker and a payload, whose numbers are big-endian:
//
//	Z T F      null, true and false
//	i U I l L  int8, uint8, int16, int32 and int64
//	d D        float32 and float64
//	C          one character
//	S H        a string, or a number as text, after its length
//	[ {        an array or an object
//	N          a no-op, which readers skip
//
// A container ends with ] or }, unless it starts with # and a count. Before the count,
// $ and a marker may give the type of all elements, which then have no markers of their
// own. For example, [$d#i followed by the byte 2 and eight more bytes is an array of
// two float32.
//
// # Reading and converting
//
// A [Cursor] reads tokens in order, and the scan and the JSON writers use it. [Scan] and
// [Document] give random access to a file of any size. [ToJSON] and [FromJSON]
// convert whole files, and need not keep a value's width. [ToExactJSON] writes JSON
// from which FromJSON restores the same bytes.
package ubjson

import (
	"strconv"

	"bgvfs/codec"
	"bgvfs/internal/ubjtype"
)

// Token is a scalar, or the start or end of a container. Its slices are valid
// until the next token is read.
type Token struct {
	// Marker is the type as the wire has it: one of ZTFiUIlLdDHCS[]{}.
	Marker byte
	Key    []byte // in an object
	Int    int64
	Float  float64
	Text   []byte // of H, C and S
	offset int64  // after the marker
}

// Opens reports whether the token starts a container.
func (t *Token) Opens() bool { return ubjtype.IsContainer(t.Marker) }

// Closes reports whether the token ends a container.
func (t *Token) Closes() bool { return t.Marker == ']' || t.Marker == '}' }

// Number returns the value of a token of any number type, and 1 or 0 for a
// boolean.
func (t *Token) Number() (value float64, ok bool) {
	switch t.Marker {
	case 'd', 'D':
		return t.Float, true
	case 'H':
		f, err := strconv.ParseFloat(string(t.Text), 64)
		return f, err == nil
	case 'T':
		return 1, true
	case 'F':
		return 0, true
	}
	return float64(t.Int), ubjtype.IsInteger(t.Marker)
}

// AppendText appends a scalar as text: a string as it is, and a float in its
// shortest form at its own width.
func (t *Token) AppendText(dst []byte) []byte {
	switch t.Marker {
	case 'Z':
		return append(dst, "null"...)
	case 'T', 'F':
		return strconv.AppendBool(dst, t.Marker == 'T')
	case 'd':
		return codec.AppendFloat(dst, t.Float, 32)
	case 'D':
		return codec.AppendFloat(dst, t.Float, 64)
	case 'H', 'C', 'S':
		return append(dst, t.Text...)
	}
	return strconv.AppendInt(dst, t.Int, 10)
}

func isType(marker byte) bool {
	return ubjtype.Width(marker) > 0 || ubjtype.IsEmpty(marker) || ubjtype.IsContainer(marker) || marker == 'H' || marker == 'S'
}
