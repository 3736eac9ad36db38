// Package row writes the tab-separated lines of the analyses.
package row

import (
	"strconv"

	"bgvfs/codec/bgv"
	"bgvfs/internal/names"
	"bgvfs/internal/plain"
)

// None fills an empty field, as the shell's read folds adjacent tabs.
const None = "-"

// A row may repeat text that the dump holds once, so fields are cut.
const (
	maxField = 1000
	maxName  = 200
)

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

// Pair returns "key=value".
func Pair(key, value string) string { return key + "=" + plain.Cut(value, maxField) }

// Node returns the name of a node's directory, such as "12-NewInstance".
func Node(n *bgv.Node) string {
	class := n.ShortClass()
	return strconv.Itoa(int(n.ID)) + "-" + names.Slug(class[:min(len(class), maxName)])
}

// Slot returns the name of an edge within its node, such as "x" or "values[2]".
func Slot(edge bgv.Edge) string {
	port := plain.Cut(edge.Port.Name, maxName)
	if edge.Index < 0 {
		return port
	}
	return port + "[" + strconv.Itoa(edge.Index) + "]"
}
