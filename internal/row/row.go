// Package row writes the tab-separated lines of the analyses.
package row

import "bgvfs/internal/plain"

// None fills an empty field, as the shell's read folds adjacent tabs.
const None = "-"

// A row may repeat text that the dump holds once, so fields are cut.
const maxField = 1000

// Append appends one line.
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

// AppendDetailed appends one line that ends in details.
func AppendDetailed(dst []byte, fields []string, details ...Detail) []byte {
	for _, d := range details {
		if d.Value != "" {
			fields = append(fields, d.Key+"="+plain.Cut(d.Value, maxField))
		}
	}
	return Append(dst, fields...)
}
