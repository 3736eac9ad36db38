package codec

import (
	"math"
	"strconv"
)

// AppendFloat appends the shortest text that reads back as f at the given
// width, 32 or 64 bits, and that cannot be taken for an integer: 0.1, 2.0,
// 1e-45, NaN, -Infinity.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	case f == math.Trunc(f):
		dst = strconv.AppendFloat(dst, f, 'f', -1, bits)
		return append(dst, ".0"...)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}
