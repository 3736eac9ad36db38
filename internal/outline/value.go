// Package outline holds chosen parts of a UBJSON document in memory, each with its span of bytes.
//
// A [Reader] reads a document from a cursor, and its caller decides which members stay in the
// outline. So the outline of a large file can be small. Changes are recorded in the outline, and
// [Write] then copies the file and replaces only the spans that changed.
package outline

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"strconv"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/text/jq"
	"bgvfs/internal/ubjtype"
)

// maxKeyInPath is how many bytes of a key a path shows.
const maxKeyInPath = 60

// Value is a value of a document, or one that a change adds. A nil Value stands for a value that
// the document lacks. The methods that only read accept it, so a chain of lookups needs no checks.
type Value struct {
	Parent *Value
	Key    string // in an object
	Index  int    // among the parent's members in the source
	Text   string // of a scalar

	// The offsets are those of the member with its key, of what follows the marker, of a
	// container's first member, of its closing marker, and of the value's end.
	Lead, Payload, Body, bodyEnd, End int64

	Length  int      // the number of members in the source
	Members []*Value // those that are in the outline
	// Numbers and Texts hold the elements of an array, if [Detail] asked for them.
	Numbers []float64
	Texts   []string

	firstOf    [kindCount]int32 // the index of the first member of each kind that was seen
	seen       Kinds
	Marker     byte
	Element    byte // the type of all members, or 0
	LastMarker byte // of the last member

	isNew, dropped bool
	appended       int32 // how many members Append has added
	replacement    *ubjson.Token
	rewrite        func(encoded []byte) ([]byte, error)
	unpacked       map[int]*Value // the members that At has made, by index
}

// Kinds is a set of kinds of values.
type Kinds uint8

// The kinds of values. A Huge number is one that no float can hold.
const (
	Integers Kinds = 1 << iota
	Floats
	Huge
	Booleans
	Nulls
	Strings
	Containers
	kindCount = iota
)

// KindOf returns the kind of a type.
func KindOf(marker byte) Kinds {
	switch marker {
	case 'i', 'U', 'I', 'l', 'L':
		return Integers
	case 'd', 'D', 'H':
		return Floats
	case 'T', 'F':
		return Booleans
	case 'Z':
		return Nulls
	case 'S', 'C':
		return Strings
	}
	return Containers
}

// Holds reports whether a container has a member of any of the kinds.
func (v *Value) Holds(kinds Kinds) bool { return v != nil && v.seen&kinds != 0 }

// First returns the index of the first member of any of the kinds, or Length if there is none.
func (v *Value) First(kinds Kinds) int {
	first := v.Length
	for left := v.seen & kinds; left != 0; left &= left - 1 {
		first = min(first, int(v.firstOf[bits.TrailingZeros8(uint8(left))]))
	}
	return first
}

// Is reports whether the value exists and has the type.
func (v *Value) Is(marker byte) bool { return v != nil && v.Marker == marker }

// IsPacked reports whether the value is an array whose elements all have the same size.
func (v *Value) IsPacked() bool {
	return v.Is('[') && v.Element != 'N' && (ubjtype.Width(v.Element) > 0 || ubjtype.IsEmpty(v.Element))
}

// Get returns a member of an object. If the key repeats, the last member wins, as in other readers of JSON.
func (v *Value) Get(key string) *Value {
	if !v.Is('{') {
		return nil
	}
	for _, member := range slices.Backward(v.Members) {
		if member.Key == key {
			return member
		}
	}
	return nil
}

// ByKey returns the members that Get finds, in the order of their keys.
func (v *Value) ByKey() []*Value {
	if !v.Is('{') {
		return nil
	}
	last := make(map[string]*Value, len(v.Members))
	for _, member := range v.Members {
		last[member.Key] = member
	}
	return slices.SortedFunc(maps.Values(last), func(a, b *Value) int { return cmp.Compare(a.Key, b.Key) })
}

// At returns an element of an array, or nil if the outline lacks it. It can give any element of
// a packed array, because the span of such an element follows from its index.
func (v *Value) At(i int) *Value {
	if v.IsPacked() {
		return v.unpack(i)
	}
	at, found := slices.BinarySearchFunc(v.Members, i, func(member *Value, i int) int { return member.Index - i })
	if !found {
		return nil
	}
	return v.Members[at]
}

func (v *Value) unpack(i int) *Value {
	if element := v.unpacked[i]; element != nil || i >= v.Length {
		return element
	}
	width := int64(ubjtype.Width(v.Element))
	start := v.Body + int64(i)*width
	element := &Value{Index: i, Marker: v.Element, Lead: start, Payload: start, End: start + width}
	v.adopt(element)
	return element
}

// adopt adds a member to a container that has been read.
func (v *Value) adopt(member *Value) {
	member.Parent = v
	v.Members = append(v.Members, member)
	if v.IsPacked() {
		if v.unpacked == nil {
			v.unpacked = map[int]*Value{}
		}
		v.unpacked[member.Index] = member
	}
}

// String returns a scalar as text, and "" for any other value.
func (v *Value) String() string {
	if v == nil {
		return ""
	}
	return v.Text
}

// Integer returns the value of a scalar, and reports whether its type is an integer.
func (v *Value) Integer() (n int64, ok bool) {
	n, err := strconv.ParseInt(v.String(), 10, 64)
	return n, err == nil && ubjtype.IsInteger(v.Marker)
}

// HasNumber reports whether the value is a list of numbers that has an element i.
func (v *Value) HasNumber(i int) bool {
	return v != nil && i >= 0 && i < len(v.Numbers) && !v.Holds(Containers)
}

// Ints returns an array's Numbers as integers.
func (v *Value) Ints() []int {
	if v == nil || len(v.Numbers) == 0 {
		return nil
	}
	ints := make([]int, len(v.Numbers))
	for i, n := range v.Numbers {
		ints[i] = int(n)
	}
	return ints
}

// steps returns the jq path of the value, in memory that no other path shares.
func (v *Value) steps() jq.Path {
	switch {
	case v.Parent == nil:
		return nil
	case v.Parent.Marker == '[':
		return v.Parent.steps().Index(v.Index)
	}
	return jq.Path(v.Parent.PathUnder(v.Key))
}

// Path returns the jq path of the value, for a message.
func (v *Value) Path() string { return v.steps().String() }

// PathAt returns the path of an element, which need not exist.
func (v *Value) PathAt(index int) string { return v.steps().Index(index).String() }

// PathUnder returns the path of a member, which need not exist.
func (v *Value) PathUnder(key string) string {
	return v.steps().KeyInMessage(key, maxKeyInPath).String()
}
