package outline

import (
	"math"
	"math/bits"
	"slices"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/ubjtype"
)

// Detail says what to make of the scalars in an array. An array can have millions of them, so
// they are not values of their own unless a caller needs their spans.
type Detail uint8

const (
	// Numbers fills [Value.Numbers] with the elements that are numbers, booleans or null.
	// A boolean counts as 0 or 1, and null as NaN.
	Numbers Detail = 1 << iota
	// Texts fills [Value.Texts] with the text of each scalar.
	Texts
	// Spans offers those elements as members too. Other members are always offered.
	Spans
)

// Reader reads values from a cursor. After its first error it reads nothing more, so a caller can
// read many values and check once.
type Reader struct {
	Err     error
	cursor  *ubjson.Cursor
	token   *ubjson.Token
	scratch []float64
}

// NewReader returns a reader, and the value at the cursor, which is yet to be passed to [Reader.Read].
func NewReader(cursor *ubjson.Cursor) (*Reader, *Value) {
	r := &Reader{cursor: cursor}
	root := &Value{}
	if r.next() {
		r.begin(root)
	}
	return r, root
}

func (r *Reader) next() bool {
	if r.Err == nil {
		r.token, r.Err = r.cursor.Next()
	}
	return r.Err == nil
}

func (r *Reader) offset() int64 {
	_, end := r.cursor.Span()
	return end
}

// begin fills in what the current token tells of the value that it starts.
func (r *Reader) begin(v *Value) {
	start, end := r.cursor.Span()
	v.Marker = r.token.Marker
	v.Payload = start + 1
	if int64(len(r.token.Text)) > end-start { // The cursor reports a large unsigned L as an H.
		v.Marker = 'L'
	}
	if r.token.Opens() {
		v.Body = end
		v.Element = r.cursor.ArrayType()
	} else {
		v.End = end
	}
}

// Read reads the value that was last returned or offered. It offers each member of a container to
// keep, which calls Read for the member if it wants more than the member's key and type. A member
// for which keep returns false is left out of the outline, and is not valid afterwards.
func (r *Reader) Read(v *Value, detail Detail, keep func(member *Value) bool) {
	if r.Err != nil {
		return
	}
	if !ubjtype.IsContainer(v.Marker) {
		v.Text = r.text()
		return
	}
	var spare *Value
	for v.bodyEnd = r.offset(); r.next() && !r.token.Closes(); v.bodyEnd = r.offset() {
		index := v.Length
		if !r.count(v, detail) || keep == nil && !r.token.Opens() {
			continue
		}
		if spare == nil {
			spare = new(Value)
		}
		*spare = Value{Parent: v, Key: string(r.token.Key), Index: index, Lead: v.bodyEnd}
		r.begin(spare)
		isKept := keep != nil && keep(spare)
		if spare.End == 0 && r.Err == nil {
			r.Err = r.cursor.SkipContainer()
		}
		if isKept {
			v.Members = append(v.Members, spare)
			spare = nil
		}
	}
	v.End = r.offset()
}

func (r *Reader) text() string {
	if r.token.Text != nil {
		return string(r.token.Text)
	}
	var room [32]byte
	return string(r.token.AppendText(room[:0]))
}

// count notes the current token as a member of v, and reports whether it is to be offered. In a
// typed array it may note many further numbers.
func (r *Reader) count(v *Value, detail Detail) (isOffered bool) {
	kind := KindOf(r.token.Marker)
	number, isNumber := r.token.Number()
	if kind == Floats && !isNumber {
		kind = Huge
	}
	if v.seen&kind == 0 {
		v.seen |= kind
		v.firstOf[bits.TrailingZeros8(uint8(kind))] = int32(min(v.Length, math.MaxInt32))
	}
	v.LastMarker = r.token.Marker
	isElement := v.Marker == '[' && kind != Containers
	if isElement && detail&Texts != 0 {
		v.Texts = append(withRoom(v.Texts, 1), r.text())
	}
	if !isElement || kind == Strings {
		v.Length++
		return true
	}
	if !isNumber {
		number = math.NaN()
	}
	r.scratch = append(r.scratch[:0], number)
	if v.Element != 0 && detail&(Texts|Spans) == 0 {
		r.scratch = r.cursor.AppendNumbers(r.scratch)
	}
	v.Length += len(r.scratch)
	if detail&Numbers != 0 {
		v.Numbers = append(withRoom(v.Numbers, len(r.scratch)), r.scratch...)
	}
	return detail&Spans != 0
}

// withRoom doubles a slice that has no room for more elements. append grows a long slice by only a quarter.
func withRoom[T any](list []T, more int) []T {
	if more <= cap(list)-len(list) {
		return list
	}
	return slices.Grow(list, max(more, len(list)))
}
