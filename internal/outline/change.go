package outline

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/ubjtype"
)

// This file records changes in an outline. A scalar is given as the text that the mount shows.

// Set replaces a scalar, and keeps its type.
func (v *Value) Set(text string) error {
	t, err := parseScalar(v.Marker, text)
	if err == nil {
		v.Replace(t)
		v.dropped = false
	}
	return err
}

// Replace puts a scalar of any type in place of a value. It also brings Text and the parent's
// Numbers up to date, so that a later change can build on this one.
func (v *Value) Replace(t *ubjson.Token) {
	v.replacement = t
	v.Text = string(t.AppendText(nil))
	if number, isNumber := t.Number(); isNumber && v.Parent != nil && v.Index >= 0 && v.Index < len(v.Parent.Numbers) {
		v.Parent.Numbers[v.Index] = number
	}
}

// SetAll gives an array of scalars new elements, of which there may be more or fewer. The outline
// must have all its elements.
func (v *Value) SetAll(texts []string) (err error) {
	v.dropped = false
	v.Members = slices.DeleteFunc(v.Members, func(element *Value) bool { return element.isNew })
	maps.DeleteFunc(v.unpacked, func(_ int, element *Value) bool { return element.isNew })
	v.appended = 0
	for i := 0; i < max(v.Length, len(texts)) && err == nil; i++ {
		switch {
		case i >= len(texts):
			v.At(i).Drop()
		case i < v.Length:
			err = v.At(i).Set(texts[i])
		default:
			_, err = v.Append("", 0, texts[i])
		}
	}
	return err
}

// NextIndex returns the index that [Value.Append] gives the next member.
func (v *Value) NextIndex() int { return v.Length + int(v.appended) }

// Append adds a scalar at the end of a container. It gets the container's type, or in an array of
// scalars the type of the last element. Otherwise it gets the given type or, if that is 0, a type
// that follows from the text.
func (v *Value) Append(key string, marker byte, text string) (*Value, error) {
	switch {
	case v.Element == 'N' || ubjtype.IsContainer(v.Element):
		return nil, fmt.Errorf("the container holds only members of type %c", v.Element)
	case v.Element != 0:
		marker = v.Element
	case v.Marker == '[' && !v.Holds(Containers):
		marker = v.LastMarker
	}
	member := v.insert(key, v.NextIndex(), v.bodyEnd)
	member.Marker = marker
	v.appended++
	return member, member.Set(text)
}

// insert adds a member that takes no bytes in the source. It is written after any other member with its index.
func (v *Value) insert(key string, index int, offset int64) *Value {
	member := &Value{Key: key, Index: index, Lead: offset, Payload: offset, End: offset, isNew: true}
	v.adopt(member)
	return member
}

// Ensure returns a member of an object. It inserts a missing member so that the keys stay sorted,
// and the caller must then give that member a value.
func (v *Value) Ensure(key string) *Value {
	if member := v.Get(key); member != nil {
		return member
	}
	index, offset := -1, v.Body
	for _, other := range v.Members {
		if other.Key < key && other.Index > index {
			index, offset = other.Index, other.End
		}
	}
	return v.insert(key, index, offset)
}

// Rewrite has [Write] pass the encoded value through a function, once the changes to its members are made.
func (v *Value) Rewrite(rewrite func(encoded []byte) ([]byte, error)) { v.rewrite = rewrite }

// Drop removes a member from its container.
func (v *Value) Drop() { v.dropped = true }

// IsDropped reports whether the value is to be removed.
func (v *Value) IsDropped() bool { return v.dropped }

// IsChanged reports whether a change is recorded for the value, or for anything in it.
func (v *Value) IsChanged() bool {
	return v.dropped || v.replacement != nil || v.rewrite != nil || slices.ContainsFunc(v.Members, (*Value).IsChanged)
}

// widened returns an integer type if it holds n, and otherwise the next wider type that does.
func widened(marker byte, n int64) byte {
	for _, candidate := range [...]byte{marker, 'I', 'l'} {
		if ubjtype.Width(candidate) >= ubjtype.Width(marker) && ubjtype.Holds(candidate, n) {
			return candidate
		}
	}
	return 'L'
}

// parseScalar reads text as a value of a type. A null, or a new value with the marker 0, has no
// type to keep, so its type follows from the text.
func parseScalar(marker byte, text string) (*ubjson.Token, error) {
	if marker == 0 || marker == 'Z' {
		return inferScalar(text), nil
	}
	if !ubjtype.IsString(marker) {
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
		bits := 8 * ubjtype.Width(marker)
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
