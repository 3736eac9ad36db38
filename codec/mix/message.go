// Package mix reads and writes captures of Apache Hivemall's MIX protocol: the bytes of
// one direction of a connection to its model-averaging server.
//
// A capture is a series of frames. Each frame is a 32-bit length and a [Message], which
// carries one weight of one feature for a group, the job that trains a model. A capture
// may start late or lack some bytes, so the reader also finds holes, and the next frame
// after each (recover.go).
//
// [Scan] divides a capture into blocks of frames, and [Layout] then reads any block
// without the others. [ToJSON], [FromJSON] and [Transcode] convert whole captures.
// [Server] computes the weights that the real server would hold.
package mix

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// Event is what a message asks of the server.
type Event uint8

const (
	average Event = iota + 1
	argminKLD
	closeGroup
)

var eventNames = []string{average: "average", argminKLD: "argminKLD", closeGroup: "closeGroup"}

func (e Event) String() string { return nameOf(eventNames, uint8(e)) }

func (e Event) known() bool { return e >= average && e <= closeGroup }

// FeatureType is the Java type of a feature. Equal values of different types
// are different features.
type FeatureType uint8

const (
	typeInteger FeatureType = iota + 1
	typeText
	typeString
	typeIntWritable
	typeLongWritable
)

var typeNames = []string{
	typeInteger: "Integer", typeText: "Text", typeString: "String", typeIntWritable: "IntWritable", typeLongWritable: "LongWritable",
}

func (t FeatureType) String() string { return nameOf(typeNames, uint8(t)) }

func (t FeatureType) known() bool { return t >= typeInteger && t <= typeLongWritable }

func (t FeatureType) textual() bool { return t == typeText || t == typeString }

func nameOf(names []string, n uint8) string {
	if n == 0 || int(n) >= len(names) {
		return fmt.Sprint(n)
	}
	return names[n]
}

// Text is a string with the bytes that it has on the wire, in UTF-8 or big-endian
// UTF-16. It may be null or ill-formed.
type Text struct {
	raw   string
	utf16 bool
	Null  bool
}

func (t Text) units() []uint16 {
	units := make([]uint16, len(t.raw)/2)
	for i := range units {
		units[i] = binary.BigEndian.Uint16([]byte(t.raw[2*i : 2*i+2]))
	}
	return units
}

// String returns the text as UTF-8, or "null". To keep different texts
// different, invalid bytes stay, and a lone surrogate takes the three bytes
// that its number would.
func (t Text) String() string {
	switch {
	case t.Null:
		return "null"
	case !t.utf16:
		return t.raw
	}
	units := t.units()
	text := make([]byte, 0, len(units))
	for i := 0; i < len(units); i++ {
		switch r := rune(units[i]); {
		case !utf16.IsSurrogate(r):
			text = utf8.AppendRune(text, r)
		case i+1 < len(units) && utf16.DecodeRune(r, rune(units[i+1])) != utf8.RuneError:
			i++
			text = utf8.AppendRune(text, utf16.DecodeRune(r, rune(units[i])))
		default:
			text = append(text, 0xE0|byte(r>>12), 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
		}
	}
	return string(text)
}

// wellFormed returns the text with U+FFFD for whatever is not Unicode.
func (t Text) wellFormed() string {
	if t.utf16 {
		return string(utf16.Decode(t.units()))
	}
	return string([]rune(t.raw))
}

// Feature identifies a weight of a model.
type Feature struct {
	Type   FeatureType
	number int64
	text   Text
}

func (f Feature) String() string {
	if f.Type.textual() {
		return f.text.String()
	}
	return strconv.FormatInt(f.number, 10)
}

// Message is the content of a frame.
type Message struct {
	Event              Event
	Feature            Feature
	Weight, Covariance float32
	Clock              int16
	DeltaUpdates       int32
	Cancel             bool
	Group              Text
}
