package codec

import "math"

// A model has millions of 32-bit floats, nearly all of a middling size. For
// those, 64-bit integers find strconv's digits in a part of its time.

const fractionBits = 23

// isPlainFraction leaves out powers of two, whose two neighbours are not equally far.
func isPlainFraction(f float32) bool {
	size := max(f, -f)
	return size > 1e-4 && size < 1<<fractionBits && size != float32(int32(size)) && math.Float32bits(f)%(1<<fractionBits) != 0
}

var powersOfFive = [...]uint64{1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625, 1220703125}

// shortestFraction returns the shortest digits that read back as a positive
// plain fraction, and how many of them follow the point.
func shortestFraction(bits uint32) (digits uint64, decimals int) {
	exponent := int(bits>>fractionBits) - 127
	mantissa := uint64(bits%(1<<fractionBits) + 1<<fractionBits)
	decimals = 8 - exponent*1233>>12 // 1233/4096 is log10(2), so there are at least nine digits

	// In units of the last digit, the float is exact>>shift, and its neighbours are 2*halfGap>>shift away.
	halfGap := powersOfFive[decimals]
	exact := 2 * mantissa * halfGap
	shift := uint(fractionBits + 1 - exponent - decimals)
	lowest := (exact-halfGap)>>shift + 1
	highest := (exact + halfGap - 1) >> shift
	unit := uint64(1) << shift
	for (lowest+9)/10 <= highest/10 {
		lowest = (lowest + 9) / 10
		highest /= 10
		unit *= 10
		decimals--
	}
	if lowest == highest {
		return lowest, decimals
	}
	digits = exact / unit
	if twiceRest := 2 * (exact % unit); twiceRest > unit || twiceRest == unit && digits%2 == 1 {
		digits++
	}
	return digits, decimals
}

func appendFraction(dst []byte, f float32) []byte {
	if f < 0 {
		dst = append(dst, '-')
		f = -f
	}
	digits, decimals := shortestFraction(math.Float32bits(f))
	var text [16]byte
	at := len(text)
	for place := 0; place <= decimals || digits > 0; place++ {
		if place == decimals {
			at--
			text[at] = '.'
		}
		at--
		text[at] = '0' + byte(digits%10)
		digits /= 10
	}
	return append(dst, text[at:]...)
}
