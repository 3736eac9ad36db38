// Package row writes the tab-separated lines of the analyses.
package row

import (
	"cmp"
	"math"
	"strconv"

	"bgvfs/internal/text/plain"
)

// None stands for an empty field, because the shell's read takes adjacent tabs for one.
const None = "-"

// UnlessZero returns a number as a field, or "" for 0, which stands for none.
func UnlessZero[N int | int32](n N) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(int(n))
}

// Figure returns a number as a field, or "" for NaN, which stands for unknown.
func Figure(figure float64) string {
	if math.IsNaN(figure) {
		return ""
	}
	return strconv.FormatFloat(figure, 'g', -1, 64)
}

// maxField bounds a field's length. A dump holds a text once, but any number of rows may
// repeat it.
const maxField = 1000

// Append appends one line, with each field cut to maxField and escaped.
func Append(dst []byte, fields ...string) []byte {
	for i, field := range fields {
		if i > 0 {
			dst = append(dst, '\t')
		}
		if field == "" {
			field = None
		}
		dst = plain.AppendEscaped(dst, plain.Cut(field, maxField))
	}
	return append(dst, '\n')
}

// Detail is a field that is written as key=value, unless it has no value.
type Detail struct{ Key, Value string }

// Text returns key=value, or "".
func (d Detail) Text() string {
	if d.Value == "" {
		return ""
	}
	return d.Key + "=" + plain.Cut(d.Value, maxField)
}

// AppendDetailed appends one line that ends in details.
func AppendDetailed(dst []byte, fields []string, details ...Detail) []byte {
	for _, d := range details {
		if d.Value != "" {
			fields = append(fields, d.Text())
		}
	}
	return Append(dst, fields...)
}

// AppendWithPath appends a row of some fields, a path and any further fields. Unlike a field,
// the path is never cut.
func AppendWithPath(dst []byte, fields []string, path string, further ...string) []byte {
	dst = Append(dst, fields...)
	dst[len(dst)-1] = '\t'
	dst = plain.AppendEscaped(dst, cmp.Or(path, None))
	if len(further) > 0 {
		dst = append(dst, '\t')
	}
	return Append(dst, further...)
}
