// Package ubjtype knows the types of UBJSON by their markers, and the bytes of its numbers.
// Package ubjson describes the format.
package ubjtype

import "encoding/binary"

var widths = [256]int{'i': 1, 'U': 1, 'C': 1, 'I': 2, 'l': 4, 'd': 4, 'L': 8, 'D': 8}

// Width returns the size of a type's payload, or 0 if it has no payload or the size varies.
func Width(marker byte) int { return widths[marker] }

// IsContainer reports whether a type is an array or an object.
func IsContainer(marker byte) bool { return marker == '[' || marker == '{' }

// IsEmpty reports whether a type has no payload.
func IsEmpty(marker byte) bool {
	return marker == 'Z' || marker == 'T' || marker == 'F' || marker == 'N'
}

// IsInteger reports whether a type is one of the five integers.
func IsInteger(marker byte) bool {
	return marker == 'i' || marker == 'U' || marker == 'I' || marker == 'l' || marker == 'L'
}

// IsString reports whether a type is a string or a single character.
func IsString(marker byte) bool { return marker == 'S' || marker == 'C' }

// Holds reports whether n fits in an integer type.
func Holds(marker byte, n int64) bool {
	if marker == 'U' {
		return n == int64(uint8(n))
	}
	unused := 64 - 8*widths[marker]
	return n == n<<unused>>unused
}

// AppendBits appends the payload of a type that has a fixed size.
func AppendBits(dst []byte, marker byte, bits uint64) []byte {
	var b [8]byte
	binary.BigEndian.PutUint64(b[:], bits)
	return append(dst, b[8-widths[marker]:]...)
}

// Integer decodes the payload of an integer type.
func Integer(marker byte, b []byte) int64 {
	switch marker {
	case 'i':
		return int64(int8(b[0]))
	case 'U':
		return int64(b[0])
	case 'I':
		return int64(int16(binary.BigEndian.Uint16(b)))
	case 'l':
		return int64(int32(binary.BigEndian.Uint32(b)))
	}
	return int64(binary.BigEndian.Uint64(b))
}
