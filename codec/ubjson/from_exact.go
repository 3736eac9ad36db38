package ubjson

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"regexp"
	"strconv"

	"bgvfs/codec/internal/jsonio"
	"bgvfs/internal/ubjtype"
)

// This file encodes exact JSON, which exact.go describes. It reads the whole JSON into
// memory, because a counted container needs its count before its members. The JSON may
// have been edited, so counts and lengths are computed afresh, and an integer that no
// longer fits its marker is widened. An element of a typed container cannot be widened
// alone, so there it is an error.

// maxNoOps limits the no-ops of a file, because a few bytes of JSON can ask for any
// number.
const maxNoOps = 1 << 24

// exactEncoder encodes a jsonio.Tree. It records errors in that tree and does not
// return them.
type exactEncoder struct {
	out       []byte
	habits    habits
	depth     int
	noOpsUsed int64
}

// wireType is the parsed markers of a tag. A field is 0 if the tag does not give it.
type wireType struct {
	marker  byte
	element byte
	length  byte // of a text's length, or of a container's count
}

var wireTypeSyntax = regexp.MustCompile(`^([ZNTFiUIlLdDC]|[SH][iUIlL]?|[\[{]((\$[ZNTFiUIlLdDCSH\[{])?#[iUIlL])?)$`)

func encodeExact(w io.Writer, r *jsonio.Reader) error {
	var tree jsonio.Tree
	root, err := tree.Read(r, "")
	if err != nil {
		return err
	}
	if err := r.End(); err != nil {
		return err
	}
	var e exactEncoder
	e.file(root)
	if tree.Err() != nil {
		return tree.Err()
	}
	_, err = w.Write(e.out)
	return err
}

func (e *exactEncoder) file(root jsonio.Value) {
	if version := (jsonio.Fields{Value: root}).Get(exactField); version.Int(64) != 1 {
		version.Failf("this bgvfs reads version 1 of exact JSON: use the one that wrote it")
	}
	file := root.Fields(exactField, "lengths", "integers", "value", "values", "noops", "space")
	e.habits = habits{lengths: habit(file.Get("lengths")), integers: habit(file.Get("integers"))}
	if one := file.Get("value"); one.Kind() != 0 {
		e.value(one, 0)
		if !file.Get("values").Null() {
			root.Failf(`give "value" or "values", not both`)
		}
	}
	for _, v := range file.Get("values").Elements() {
		e.value(v, 0)
	}
	if len(e.out) == 0 {
		root.Failf(`the document is missing: give it as "value"`)
	}
	e.noOpsField(file)
	if space := file.Get("space"); !space.Null() {
		if len(bytes.Trim(space.Bytes(), whiteSpace)) > 0 {
			space.Failf("expected white space")
		}
		e.out = append(e.out, space.Bytes()...)
	}
}

func habit(v jsonio.Value) byte {
	if v.Null() {
		return 'i'
	}
	if marker := v.Bytes(); len(marker) == 1 && ubjtype.IsInteger(marker[0]) {
		return marker[0]
	}
	v.Failf("expected an integer type: i, U, I, l or L")
	return 'i'
}

func (e *exactEncoder) noOpsField(f jsonio.Fields) {
	count := f.Get("noops")
	e.noOps(count, count.IntOr(64, 0))
}

func (e *exactEncoder) noOps(at jsonio.Value, n int64) {
	if n < 0 || n > maxNoOps-e.noOpsUsed {
		at.Failf("a file may have from 0 to %d no-ops", maxNoOps)
		return
	}
	e.noOpsUsed += n
	e.out = append(e.out, bytes.Repeat([]byte{'N'}, int(n))...)
}

// markersOf returns the field that makes v a tag. It is absent from any other value.
func markersOf(v jsonio.Value) jsonio.Value { return jsonio.Fields{Value: v}.Get(tagField) }

func parseWireType(v jsonio.Value) (t wireType) {
	markers := v.Bytes()
	if v.Kind() != '"' || !wireTypeSyntax.Match(markers) {
		v.Failf(`expected UBJSON markers, such as "l", "SL" or "[$d#L"; a key that is just %s is written %[1]s%s`, tagField, notesMark)
		return wireType{marker: 'Z'}
	}
	t.marker = markers[0]
	if len(markers) > 1 {
		t.length = markers[len(markers)-1]
	}
	if len(markers) > 1 && markers[1] == '$' {
		t.element = markers[2]
	}
	return t
}

// value encodes v. implied is the type that its container gives it, or 0.
func (e *exactEncoder) value(v jsonio.Value, implied byte) {
	markers := markersOf(v)
	switch {
	case markers.Kind() != 0:
		e.tag(v.Fields(tagField, "value", "hex", "noops"), parseWireType(markers), implied)
	case implied != 0:
		e.payload(v, wireType{marker: implied})
	default:
		e.bare(v)
	}
}

func (e *exactEncoder) bare(v jsonio.Value) {
	switch kind := v.Kind(); kind {
	case 0:
		v.Failf("missing: expected a value")
	case '[', '{':
		e.marked(v, wireType{marker: byte(kind)})
	case '"':
		e.marked(v, wireType{marker: 'S'})
	case '0':
		e.bareNumber(v.Raw())
	default:
		e.out = appendScalar(e.out, jsonio.Token{Kind: kind})
	}
}

func (e *exactEncoder) bareNumber(raw []byte) {
	const doubleDigits = 17 // some writers give them all, where fewer would do
	if spelledAsInteger(raw) {
		if n, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
			e.out = appendWidened(e.out, e.habits.integers, n)
			return
		}
	} else if f, err := jsonio.ParseFloat(raw, 64); err == nil && f != 0 && len(significantDigits(nil, raw)) <= doubleDigits {
		e.out = ubjtype.AppendBits(append(e.out, 'D'), 'D', math.Float64bits(f))
		return
	}
	e.out = appendNumber(e.out, raw)
}

func (e *exactEncoder) tag(tag jsonio.Fields, t wireType, implied byte) {
	content := tag.Get("value")
	hexed := tag.Get("hex")
	switch {
	case implied != 0 && (t.marker != implied || !tag.Get("noops").Null()):
		tag.Failf("its container takes only values of type %c, with no no-ops", implied)
	case hexed.Kind() != 0 && content.Kind() != 0:
		tag.Failf(`give "value" or "hex", not both`)
	case implied == 0 && t.marker == 'N':
		tag.Failf(`a no-op is no value: give "noops" in the tag of the value after it`)
	}
	e.noOpsField(tag)
	switch {
	case hexed.Kind() != 0:
		if implied == 0 {
			e.out = append(e.out, t.marker)
		}
		e.hexPayload(hexed, t)
	case implied != 0:
		e.payload(content, t)
	default:
		e.marked(content, t)
	}
}

// marked encodes a value with its own marker, which is widened if the value needs that.
func (e *exactEncoder) marked(v jsonio.Value, t wireType) {
	switch {
	case ubjtype.IsEmpty(t.marker):
		e.bare(v)
		return
	case ubjtype.IsInteger(t.marker):
		t.marker = widened(t.marker, v.Long())
	case t.marker == 'C' && len(v.Bytes()) != 1:
		t.marker = 'S'
	}
	e.out = append(e.out, t.marker)
	e.payload(v, t)
}

func (e *exactEncoder) payload(v jsonio.Value, t wireType) {
	switch t.marker {
	case '[':
		e.array(v, t)
	case '{':
		e.object(v, t)
	case 'Z', 'N':
		v.Expect('n', "null, as its container's type says")
	case 'T':
		v.Expect('t', "true, as its container's type says")
	case 'F':
		v.Expect('f', "false, as its container's type says")
	case 'd', 'D':
		e.float(v, t.marker)
	case 'S', 'C', 'H':
		if t.marker == 'H' && v.Kind() == '0' {
			e.textPayload(v, t, v.Raw())
		} else {
			e.textPayload(v, t, v.Bytes())
		}
	default:
		n := v.Long()
		if !ubjtype.Holds(t.marker, n) {
			v.Failf("%d does not fit its container's type, $%c: if its readers take a wider one, put that in the container's tag", n, t.marker)
		}
		e.out = ubjtype.AppendBits(e.out, t.marker, uint64(n))
	}
}

func (e *exactEncoder) float(v jsonio.Value, marker byte) {
	if v.Kind() == '"' && bytes.HasPrefix(v.Bytes(), []byte("NaN:")) {
		bits := decodeHex(v, v.Bytes()[len("NaN:"):])
		if len(bits) != ubjtype.Width(marker) {
			v.Failf("a NaN of type %c has %d hexadecimal digits", marker, 2*ubjtype.Width(marker))
		}
		e.out = append(e.out, bits...)
		return
	}
	f := v.Float(8 * ubjtype.Width(marker))
	bits := math.Float64bits(f)
	if marker == 'd' {
		bits = uint64(math.Float32bits(float32(f)))
	}
	e.out = ubjtype.AppendBits(e.out, marker, bits)
}

func (e *exactEncoder) textPayload(at jsonio.Value, t wireType, text []byte) {
	switch {
	case t.marker == 'C' && len(text) != 1:
		at.Failf("a value of type C is one byte")
	case t.marker == 'C':
		e.out = append(e.out, text...)
	case t.marker == 'H' && !isNumber(text):
		at.Failf("a value of type H is a number, and %.40q is none", text)
	case t.length == 0:
		e.text(at, e.habits.lengths, text)
	default:
		e.text(at, t.length, text)
	}
}

func (e *exactEncoder) text(at jsonio.Value, length byte, text []byte) {
	if len(text) > maxString {
		at.Failf("a string is over the limit of %d MiB", maxString>>20)
	}
	e.out = appendWidened(e.out, length, int64(len(text)))
	e.out = append(e.out, text...)
}

func decodeHex(at jsonio.Value, digits []byte) []byte {
	decoded, err := hex.AppendDecode(nil, digits)
	if err != nil {
		at.Failf("expected pairs of hexadecimal digits")
	}
	return decoded
}

func (e *exactEncoder) hexPayload(v jsonio.Value, t wireType) {
	payload := decodeHex(v, v.Bytes())
	switch {
	case ubjtype.IsString(t.marker):
		e.textPayload(v, t, payload)
	case ubjtype.IsContainer(t.marker) && t.length == 0:
		v.Fail(checkContainer(t.marker, payload, e.depth))
		e.out = append(e.out, payload...)
	default:
		v.Failf("only the types S, C, [ and { can be given in hex")
	}
}

// checkContainer returns an error unless payload is exactly one container without its
// opening marker. depth is the number of containers around it.
func checkContainer(marker byte, payload []byte, depth int) error {
	in := input{window: payload, fetch: func(int64) ([]byte, error) { return nil, io.EOF }}
	c := Cursor{in: in, first: Value{marker: marker}, end: noEnd}
	for {
		_, err := c.Next()
		switch {
		case err != nil:
			return err
		case depth+len(c.open) > maxDepth:
			return errors.New("nesting is deeper than the limit of " + strconv.Itoa(maxDepth))
		case len(c.open) == 0 && len(c.in.window) > 0:
			return errors.New("more bytes follow the container")
		case len(c.open) == 0:
			return nil
		}
	}
}

func (e *exactEncoder) array(v jsonio.Value, t wireType) {
	v.Expect('[', "an array")
	count := 0
	for range v.Elements() {
		count++
	}
	e.enter(t, count)
	for _, element := range v.Elements() {
		if markers := markersOf(element); t.length == 0 && markers.Kind() == '"' && markers.Text() == "N" {
			noOps := element.Fields(tagField, "value").Get("value")
			e.noOps(noOps, noOps.Int(64))
		} else {
			e.value(element, t.element)
		}
	}
	e.leave(t, ']')
}

func (e *exactEncoder) object(v jsonio.Value, t wireType) {
	v.Expect('{', "an object")
	count := 0
	for range v.Members() {
		count++
	}
	e.enter(t, count)
	for key, member := range v.Members() {
		if t.length == 0 && string(key) == lastNoOpsKey {
			e.noOps(member, member.Int(64))
		} else {
			e.key(key, member)
			e.value(member, t.element)
		}
	}
	e.leave(t, '}')
}

func (e *exactEncoder) enter(t wireType, count int) {
	e.depth++
	if t.element != 0 {
		e.out = append(e.out, '$', t.element)
	}
	if t.length != 0 {
		e.out = appendWidened(append(e.out, '#'), t.length, int64(count))
	}
}

func (e *exactEncoder) leave(t wireType, closer byte) {
	e.depth--
	if t.length == 0 {
		e.out = append(e.out, closer)
	}
}
