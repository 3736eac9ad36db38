package ubjedit

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"bgvfs/codec/ubjson"
)

// This file parses a scalar from the text that the mount shows, and encodes it.

// widths has the size of the payload of each type for which that size is fixed.
var widths = map[byte]int{'Z': 0, 'T': 0, 'F': 0, 'i': 1, 'U': 1, 'C': 1, 'I': 2, 'l': 4, 'd': 4, 'L': 8, 'D': 8}

func isInteger(marker byte) bool { return strings.IndexByte("iUIlL", marker) >= 0 }
func isTextual(marker byte) bool { return marker == 'S' || marker == 'C' }

// widened returns an integer type if it holds n, and otherwise the next wider type that does.
func widened(marker byte, n int64) byte {
	switch {
	case marker == 'i' && n == int64(int8(n)), marker == 'U' && n == int64(uint8(n)):
		return marker
	case widths[marker] <= 2 && n == int64(int16(n)):
		return 'I'
	case widths[marker] <= 4 && n == int64(int32(n)):
		return 'l'
	}
	return 'L'
}

// parseScalar reads text as a value of a type. A null, or a new value with the marker 0, has no
// type to keep, so its type follows from the text.
func parseScalar(marker byte, text string) (*ubjson.Token, error) {
	if marker == 0 || marker == 'Z' {
		return inferScalar(text), nil
	}
	if !isTextual(marker) {
		text = strings.TrimSpace(text)
	}
	t := &ubjson.Token{Marker: marker, Text: []byte(text)}
	var err error
	var isValid bool
	var kind string
	switch marker {
	case 'S':
		return t, nil
	case 'C':
		kind = "one ASCII character"
		isValid = len(text) == 1
	case 'H':
		kind = "a number"
		isValid = json.Valid(t.Text) && strings.IndexByte("-0123456789", text[0]) >= 0
	case 'T', 'F':
		kind = "true or false"
		isValid = text == "true" || text == "false"
		t.Marker = 'F'
		if text == "true" {
			t.Marker = 'T'
		}
	case 'd', 'D':
		bits := 8 * widths[marker]
		kind = "a number that fits a " + strconv.Itoa(bits) + "-bit float"
		t.Float, err = strconv.ParseFloat(text, bits)
		isValid = err == nil
	default:
		kind = "an integer that fits 64 bits"
		t.Int, err = strconv.ParseInt(text, 10, 64)
		t.Marker = widened(marker, t.Int)
		isValid = err == nil
	}
	if !isValid {
		return nil, fmt.Errorf("the value must be %s, and %.40q is not", kind, text)
	}
	return t, nil
}

// inferScalar picks a type in which the mount shows exactly this text again.
func inferScalar(text string) *ubjson.Token {
	if text == "null" {
		return &ubjson.Token{Marker: 'Z'}
	}
	for _, marker := range []byte("TiD") {
		if t, err := parseScalar(marker, text); err == nil && string(t.AppendText(nil)) == text {
			return t
		}
	}
	return &ubjson.Token{Marker: 'S', Text: []byte(text)}
}

// appendBits appends the low bytes of a number, as many as the type has.
func appendBits(dst []byte, marker byte, bits uint64) []byte {
	var all [8]byte
	binary.BigEndian.PutUint64(all[:], bits)
	return append(dst, all[8-widths[marker]:]...)
}

func decodeInteger(marker byte, payload []byte) int64 {
	n := int64(payload[0])
	if marker != 'U' {
		n = int64(int8(payload[0]))
	}
	for _, b := range payload[1:] {
		n = n<<8 | int64(b)
	}
	return n
}

// appendLength appends a length or a count, in the given type if it fits.
func appendLength(dst []byte, marker byte, n int64) []byte {
	marker = widened(marker, n)
	return appendBits(append(dst, marker), marker, uint64(n))
}

// appendPayload appends a scalar without its marker, as a value of the given type.
func appendPayload(dst []byte, t *ubjson.Token, marker, lengthMarker byte) []byte {
	switch marker {
	case 'S', 'H':
		return append(appendLength(dst, lengthMarker, int64(len(t.Text))), t.Text...)
	case 'C':
		return append(dst, t.Text...)
	case 'd':
		return appendBits(dst, marker, uint64(math.Float32bits(float32(t.Float))))
	case 'D':
		return appendBits(dst, marker, math.Float64bits(t.Float))
	}
	return appendBits(dst, marker, uint64(t.Int))
}
