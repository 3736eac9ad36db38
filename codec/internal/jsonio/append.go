package jsonio

import (
	"math"

	"bgvfs/codec"
)

// AppendFloat appends a number, or a string for one that JSON lacks, as
// Value.Float reads it.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		dst = codec.AppendFloat(append(dst, '"'), f, bits)
		return append(dst, '"')
	}
	return codec.AppendFloat(dst, f, bits)
}
