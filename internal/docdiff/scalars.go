package docdiff

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"strings"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/ubjtype"
)

// This file decides when two scalars are equal. A number in JSON equals a float in
// UBJSON if it is a way to print that float, so the comparison depends on the float's
// width.

// float64Digits decimal digits identify any float64. A number that is written with
// more digits is taken to be exact, and is not rounded.
const float64Digits = 17

func isString(t *ubjson.Token) bool  { return ubjtype.IsString(t.Marker) }
func isInteger(t *ubjson.Token) bool { return ubjtype.IsInteger(t.Marker) }
func isFloat(t *ubjson.Token) bool   { return t.Marker == 'd' || t.Marker == 'D' }
func isNumber(t *ubjson.Token) bool  { return isInteger(t) || isFloat(t) || t.Marker == 'H' }

// Float32 returns a token's value under [AsFloat32], and reports whether the token has
// such a value.
func Float32(t *ubjson.Token) (value float32, ok bool) {
	if t.Marker == 'Z' {
		return Round(math.NaN()), true
	}
	f, ok := t.Number()
	return Round(f), ok
}

// Round rounds a number to float32. It gives the same bits for every NaN, and for both
// zeros.
func Round(f float64) float32 {
	switch {
	case math.IsNaN(f):
		return float32(math.NaN())
	case float32(f) == 0:
		return 0
	}
	return float32(f)
}

// equal reports whether two tokens are the same scalar.
func equal(a, b *ubjson.Token, treatment Treatment) bool {
	if treatment == AsFloat32 {
		x, okA := Float32(a)
		y, okB := Float32(b)
		if okA && okB {
			return cmp.Compare(x, y) == 0
		}
	}
	switch {
	case isNumber(a) && isNumber(b):
		return equalNumbers(a, b)
	case isString(a) && isString(b):
		return bytes.Equal(a.Text, b.Text)
	}
	return a.Marker == b.Marker && !a.Opens() && !a.Closes()
}

func equalNumbers(a, b *ubjson.Token) bool {
	switch {
	case isInteger(a) && isInteger(b):
		return a.Int == b.Int
	case isFloat(a) && a.Marker == b.Marker:
		return cmp.Compare(a.Float, b.Float) == 0 // unlike ==, it has NaN equal to itself
	case a.Marker == 'd':
		return standsFor(b, a)
	case isFloat(b):
		return standsFor(a, b)
	case isFloat(a):
		return standsFor(b, a)
	}
	return decimalOf(a) == decimalOf(b)
}

// standsFor reports whether a number of another type is a way to write a float.
func standsFor(number, float *ubjson.Token) bool {
	value, inRange := number.Number()
	if math.IsNaN(float.Float) || math.IsInf(float.Float, 0) {
		return isFloat(number) && cmp.Compare(value, float.Float) == 0
	}
	if float.Marker == 'd' {
		value = float64(float32(value))
	}
	if !inRange || value != float.Float {
		return false
	}
	if number.Marker == 'D' {
		return value != 0 || number.Float == 0
	}
	written := decimalOf(number)
	isFraction := number.Marker == 'H' && bytes.ContainsAny(number.Text, ".eE")
	if isFraction && value != 0 && len(written.digits) <= float64Digits {
		return true
	}
	// An integer is not rounded. It must equal the float's shortest text or its exact
	// value, which has at most allDigits digits.
	const allDigits = 767
	return written == decimalOf(float) || written == parseDecimal(strconv.FormatFloat(value, 'e', allDigits, 64))
}

// decimal is a number of any size in a form that == compares.
type decimal struct {
	negative bool
	digits   string // with no zero at either end
	exponent int64
}

func decimalOf(t *ubjson.Token) decimal { return parseDecimal(string(t.AppendText(nil))) }

func parseDecimal(text string) decimal {
	unsigned, negative := strings.CutPrefix(strings.ToLower(text), "-")
	mantissa, power, _ := strings.Cut(unsigned, "e")
	exponent, err := strconv.ParseInt(cmp.Or(power, "0"), 10, 48)
	if err != nil {
		return decimal{digits: text} // so large an exponent is equal only to the same text
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return decimal{}
	}
	return decimal{negative, strings.TrimRight(digits, "0"), exponent + int64(len(digits)-len(fraction))}
}
