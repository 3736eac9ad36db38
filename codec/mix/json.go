package mix

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"bgvfs/codec"
	"bgvfs/codec/internal/jsonio"
	"bgvfs/internal/source/pcap/timed"
	"bgvfs/internal/text/plain"
)

// exactInJQ is the largest integer that jq does not round.
const exactInJQ = 1 << 53

// AppendJSON appends the frame's message as a line of JSON, with its time if it has one.
func (f *Frame) AppendJSON(dst []byte) []byte {
	m := &f.Message
	dst = append(dst, `{"event":"`+m.Event.String()+`","feature_type":"`+m.Feature.Type.String()+`"`...)
	switch n := m.Feature.number; {
	case m.Feature.Type.textual():
		dst = m.Feature.text.appendJSON(dst, "feature")
	case n > exactInJQ || n < -exactInJQ:
		dst = strconv.AppendInt(append(dst, `,"feature":"`...), n, 10)
		dst = append(dst, '"')
	default:
		dst = strconv.AppendInt(append(dst, `,"feature":`...), n, 10)
	}
	dst = jsonio.AppendFloat(append(dst, `,"weight":`...), float64(m.Weight), 32)
	dst = jsonio.AppendFloat(append(dst, `,"covariance":`...), float64(m.Covariance), 32)
	dst = fmt.Appendf(dst, `,"clock":%d,"delta_updates":%d,"cancel":%t`, m.Clock, m.DeltaUpdates, m.Cancel)
	dst = m.Group.appendJSON(dst, "group")
	dst = fmt.Appendf(dst, `,"weight_bits":"%08x","covariance_bits":"%08x"`, math.Float32bits(m.Weight), math.Float32bits(m.Covariance))
	if !f.Time.IsZero() {
		dst = f.Time.AppendFormat(append(dst, `,"time":"`...), timed.Layout)
		dst = append(dst, '"')
	}
	return append(dst, "}\n"...)
}

func (t Text) appendJSON(dst []byte, field string) []byte {
	dst = append(dst, `,"`+field+`":`...)
	if t.Null {
		return append(dst, "null"...)
	}
	text := t.wellFormed()
	dst, _ = plain.AppendJSONString(dst, text)
	if text != t.String() {
		dst = append(dst, `,"`+field+`_hex":"`...)
		dst = hex.AppendEncode(dst, []byte(t.raw))
		dst = append(dst, '"')
	}
	return dst
}

// ToJSON writes a capture as JSON Lines. It leaves out bad frames and holes, and then
// returns a [*codec.Damage] for the first, or another error if no frame is good.
func ToJSON(w io.Writer, r io.Reader) error { return rewrite(w, r, (*Frame).AppendJSON) }

// Transcode writes a capture again as Hivemall's encoder would. It treats bad
// frames as [ToJSON] does.
func Transcode(w io.Writer, r io.Reader) error { return rewrite(w, r, (*Frame).appendFrame) }

func rewrite(w io.Writer, r io.Reader, render func(*Frame, []byte) []byte) error {
	out := bufio.NewWriter(w)
	var damage error
	var gap *hole
	empty := true
	for frame, err := range newScanner(r).frames() {
		switch {
		case err == nil && frame.Err == nil:
			empty = false
			if _, err := out.Write(render(frame, out.AvailableBuffer())); err != nil {
				return err
			}
		case damage != nil:
		case errors.As(err, &gap):
			damage = codec.NewDamage(gap.offset, "", gap)
		case err != nil:
			damage = err
		default:
			damage = codec.NewDamage(frame.Offset, fmt.Sprint("frame ", frame.Number), frame.Err)
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	if empty && damage != nil {
		return notACapture(damage)
	}
	return damage
}

// FromJSON encodes JSON Lines, or arrays, of messages.
func FromJSON(w io.Writer, input io.Reader) error {
	r := jsonio.NewLenientReader(input)
	out := bufio.NewWriter(w)
	var tree jsonio.Tree
	message := func() error {
		v, err := tree.Read(r, "")
		if err != nil {
			return err
		}
		m := readMessage(v)
		frame := m.appendFrame(out.AvailableBuffer())
		if len(frame) > maxFrame {
			v.Failf("the frame would take %d bytes, over the limit of 1 MiB", len(frame))
		}
		if v.Failed() {
			return tree.Err()
		}
		_, err = out.Write(frame)
		return err
	}
	var err error
	for err == nil {
		if r.Peek() == '[' {
			err = r.Elements(message)
		} else {
			err = message()
		}
	}
	if errors.Is(err, io.EOF) {
		return out.Flush()
	}
	return err
}

var messageFields = []string{
	"event", "feature_type", "feature", "feature_hex", "weight", "covariance", "clock", "delta_updates",
	"cancel", "group", "group_hex", "weight_bits", "covariance_bits",
	"time", // ignored: ToJSON writes it, but a frame cannot hold it
}

func readMessage(v jsonio.Value) Message {
	f := v.Fields(messageFields...)
	m := Message{
		Event: Event(readName(f.Get("event"), eventNames)), Feature: readFeature(f),
		Weight: readFloat(f, "weight"), Covariance: readFloat(f, "covariance"),
		Clock: int16(f.Get("clock").IntOr(16, 0)), DeltaUpdates: int32(f.Get("delta_updates").IntOr(32, 1)),
		Cancel: f.Get("cancel").Bool(), Group: readText(f, "group", true),
	}
	if m.DeltaUpdates < 0 || m.DeltaUpdates > maxDelta {
		f.Get("delta_updates").Failf("%d is out of range: it must be 0 to %d", m.DeltaUpdates, maxDelta)
	}
	return m
}

func readName(v jsonio.Value, names []string) int {
	name := v.Text()
	i := slices.Index(names[1:], name)
	if i < 0 {
		v.Failf("unknown name %.80q: expected one of %s", name, strings.Join(names[1:], ", "))
	}
	return i + 1
}

func readFeature(f jsonio.Fields) Feature {
	v := f.Get("feature")
	feature := Feature{Type: typeString}
	if named := f.Get("feature_type"); named.Kind() != 0 {
		feature.Type = FeatureType(readName(named, typeNames))
	} else if v.Kind() == '0' {
		feature.Type = typeInteger
	}
	switch {
	case v.Kind() == 0:
		v.Failf("missing: expected a string or an integer")
	case feature.Type.textual():
		feature.text = readText(f, "feature", feature.Type == typeString)
	case feature.Type == typeLongWritable:
		feature.number = v.Long()
	default:
		feature.number = v.Int(32)
	}
	return feature
}

// readFloat reads a float field. It uses the field's exact bits only if the value is
// NaN, so that an edit of the value takes effect.
func readFloat(f jsonio.Fields, field string) float32 {
	v := f.Get(field)
	if v.Kind() == 0 {
		return 0
	}
	value := v.Float(32)
	if given := f.Get(field + "_bits"); math.IsNaN(value) && given.Kind() != 0 {
		bits, err := strconv.ParseUint(given.Text(), 16, 32)
		if err != nil {
			given.Failf("expected eight hexadecimal digits")
		}
		if exact := math.Float32frombits(uint32(bits)); math.IsNaN(float64(exact)) {
			return exact
		}
	}
	return float32(value)
}

// readText reads a string field. It uses the field's hex form only if the text still
// matches that, so that an edit of the text takes effect.
func readText(f jsonio.Fields, field string, wide bool) Text {
	v := f.Get(field)
	if v.Null() && wide {
		return Text{Null: true}
	}
	if !v.Expect('"', "a string") {
		return Text{}
	}
	if !utf8.Valid(v.Raw()) {
		v.Failf("the text is not UTF-8")
	}
	text := Text{raw: string(appendUTF16(nil, v.Raw())), utf16: true}
	if !wide {
		text = Text{raw: text.String()}
		if !utf8.ValidString(text.raw) {
			v.Failf("a Text is UTF-8, and cannot hold a lone surrogate: use a String, or %s_hex", field)
		}
	}
	if given := f.Get(field + "_hex"); given.Kind() != 0 {
		raw, err := hex.DecodeString(given.Text())
		given.Fail(err)
		if exact := (Text{raw: string(raw), utf16: wide}); exact.matches(text) {
			return exact
		}
	}
	return text
}

// matches reports whether shown is how t appears in JSON. It allows for JSON tools that
// differ in how many U+FFFD they write for invalid bytes.
func (t Text) matches(shown Text) bool {
	fold := func(text Text) []rune {
		return slices.CompactFunc([]rune(text.wellFormed()), func(a, b rune) bool { return a == utf8.RuneError && b == utf8.RuneError })
	}
	return slices.Equal(fold(t), fold(shown))
}

// appendUTF16 decodes a JSON string token, keeping lone surrogates.
func appendUTF16(dst, token []byte) []byte {
	rest := token[1 : len(token)-1]
	for len(rest) > 0 {
		r, size := utf8.DecodeRune(rest)
		switch {
		case bytes.HasPrefix(rest, []byte(`\u`)):
			unit, _ := strconv.ParseUint(string(rest[2:6]), 16, 16) // the reader has checked the syntax
			dst = binary.BigEndian.AppendUint16(dst, uint16(unit))
			rest = rest[6:]
			continue
		case r == '\\':
			r, size = rune(jsonio.Unquote([]byte{'"', '\\', rest[1], '"'})[0]), 2
		}
		for _, unit := range utf16.AppendRune(make([]uint16, 0, 2), r) {
			dst = binary.BigEndian.AppendUint16(dst, unit)
		}
		rest = rest[size:]
	}
	return dst
}

// IsJSON reports whether the first JSON object in r looks like a message.
func IsJSON(input io.Reader) bool {
	r := jsonio.NewLenientReader(input)
	keys := map[string]bool{}
	if r.Peek() == '[' {
		_, _ = r.Next() // cannot fail, because Peek has read the token
	}
	// Faulty JSON is reported later, by the encoder that is chosen.
	_ = r.Members(func(key string) error {
		if slices.Contains(messageFields, key) {
			keys[key] = true
		}
		if kind := r.Peek(); kind == '[' || kind == '{' {
			return io.EOF // a message has no containers, and this one may be huge
		}
		return r.Skip()
	})
	return keys["event"] && keys["feature"] && (keys["feature_type"] || keys["weight"] || keys["delta_updates"])
}
