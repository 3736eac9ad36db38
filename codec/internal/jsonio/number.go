package jsonio

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"bgvfs/codec"
)

// NaN has the bits of the NaN that Java, C++ and Python write, at either width. Go's
// math.NaN has different bits.
var NaN = math.Float64frombits(0x7FF8 << 48)

// ParseInt reads an integer of the given width. It may be spelt as a whole
// float, such as 5.0 or 1e3, as long as that is exact.
func ParseInt(raw []byte, bits int) (int64, error) {
	n, err := strconv.ParseInt(string(raw), 10, bits)
	if err == nil {
		return n, nil
	}
	if errors.Is(err, strconv.ErrSyntax) {
		f, err := strconv.ParseFloat(string(raw), 64)
		if errors.Is(err, strconv.ErrSyntax) || f != math.Trunc(f) {
			return 0, fmt.Errorf("%.40s is not an integer", raw)
		}
		if limit := math.Ldexp(1, min(bits-1, 53)); -limit <= f && f < limit {
			return int64(f), nil
		}
	}
	return 0, fmt.Errorf("%.40s is out of range for a %d-bit integer", raw, bits)
}

// ParseFloat reads a number token at the given width.
func ParseFloat(raw []byte, bits int) (float64, error) {
	f, err := strconv.ParseFloat(string(raw), bits)
	switch {
	case err != nil:
		return 0, fmt.Errorf("%.40s is out of range for a %d-bit float", raw, bits)
	case math.IsNaN(f):
		return NaN, nil
	}
	return f, nil
}

// AppendFloat appends a number, or a string for one that JSON lacks, as
// Value.Float reads it.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		dst = codec.AppendFloat(append(dst, '"'), f, bits)
		return append(dst, '"')
	}
	return codec.AppendFloat(dst, f, bits)
}
