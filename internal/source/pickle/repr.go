package pickle

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode/utf32"

	"bgvfs/internal/text/plain"
)

// This file spells values much as Python does, for the settings of an estimator. The walk cannot know
// in advance which values will be settings, so it spells the start of every tuple, list and dictionary.

const maxRepr = 200

// spelled returns a value as a setting shows it.
func (v *value) spelled() string {
	switch v.kind {
	case number:
		return strconv.FormatInt(v.number, 10)
	case float:
		return spellFloat(math.Float64frombits(uint64(v.number)), 64)
	case text:
		return v.text
	case class:
		return shortName(v.text)
	case object:
		return "<" + shortName(v.text) + ">"
	case tuple:
		return "(" + plain.Cut(v.repr, maxRepr) + ")"
	case list:
		return "[" + plain.Cut(v.repr, maxRepr) + "]"
	case dictionary:
		return "{" + plain.Cut(v.repr, maxRepr) + "}"
	case constant:
		return v.repr
	default:
		return "..."
	}
}

// spellItem adds an item to the text of a container, unless that is full.
func (v *value) spellItem(separator string, item *value) {
	if len(v.repr) > maxRepr || v.kind == object {
		return
	}
	if v.repr == "" {
		separator = ""
	}
	spelled := item.spelled()
	if item.kind == text {
		spelled = "'" + spelled + "'"
	}
	v.repr += separator + spelled
}

func spellFloat(f float64, bits int) string {
	spelled := strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(f, 'g', -1, bits), "+"))
	if !strings.ContainsAny(spelled, ".en") {
		spelled += ".0"
	}
	return spelled
}

func floatOf(f float64) *value { return &value{kind: float, number: int64(math.Float64bits(f))} }

// integerOf reads a little-endian integer of up to eight bytes.
func integerOf(bytes string, isSigned bool) *value {
	if len(bytes) > 8 {
		return opaque
	}
	var word [8]byte
	copy(word[:], bytes)
	n := int64(binary.LittleEndian.Uint64(word[:]))
	if unused := 64 - 8*len(bytes); isSigned {
		n = n << unused >> unused
	}
	return &value{kind: number, number: n}
}

// numpyScalar returns the value of a scalar of NumPy, given its dtype's code and its bytes. A search
// over a distribution or an array gives an estimator such settings.
func numpyScalar(code, bytes string) *value {
	bits := uint64(integerOf(bytes, false).number)
	switch {
	case code == "f8" && len(bytes) == 8:
		return floatOf(math.Float64frombits(bits))
	case code == "f4" && len(bytes) == 4:
		return &value{kind: constant, repr: spellFloat(float64(math.Float32frombits(uint32(bits))), 32)}
	case code == "b1" && bits != 0:
		return pythonTrue
	case code == "b1":
		return pythonFalse
	case strings.HasPrefix(code, "i") || strings.HasPrefix(code, "u"):
		return integerOf(bytes, code[0] == 'i')
	case strings.HasPrefix(code, "U"):
		decoded, _ := utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM).NewDecoder().String(bytes) // It replaces what is invalid.
		return &value{kind: text, text: decoded}
	}
	return opaque
}
