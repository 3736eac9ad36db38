// Package docdiff finds the paths at which two UBJSON or JSON documents differ.
//
// It walks both documents together, pairing the members of objects by key and the
// elements of arrays by position. Arrays of scalars are streamed, so they may be of
// any length. Scalars are compared by value and not by wire type, so a document equals
// its own conversion to JSON.
package docdiff

import (
	"context"
	"slices"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/text/jq"
)

// Difference is a path with its two values, each as JSON that is cut when long. Old or
// New is empty if that document lacks the path.
type Difference struct {
	Path     string // as jq writes it
	Old, New string
	// Index is the position that the path ends in, or -1 if it ends in a key.
	Index int
	// Shadowed is set if the path passes through a key that its object repeats later. jq
	// sees only the last member with that key.
	Shadowed bool
}

// Treatment says how the members with some key are compared.
type Treatment int

const (
	// Exactly is the default.
	Exactly Treatment = iota
	// AsFloat32 rounds numbers first, and takes null for NaN and booleans for 0 and 1.
	AsFloat32
	// Skip leaves the member out.
	Skip
)

// Comparison compares values of two documents. Objects are paired by key, and arrays by position.
type Comparison struct {
	A, B *ubjson.Document
	// Treat, if set, is asked about each key that both sides have.
	Treat func(key string, a, b ubjson.Value) Treatment
	// Found is told of each difference. An error ends the comparison.
	Found func(Difference) error
}

// Run compares a value of A with a value of B. The paths that it reports start at
// those values.
func (c Comparison) Run(ctx context.Context, a, b ubjson.Value) error {
	w := walk{Comparison: c, ctx: ctx}
	return w.values(position{index: -1}, a, b)
}

type walk struct {
	Comparison
	ctx  context.Context
	path jq.Path // the path of the value last entered
}

// position describes a value that the walk is visiting. Its path is the first length
// bytes of the walk's path.
type position struct {
	length    int // of its path
	index     int
	shadowed  bool
	treatment Treatment
}

func (w *walk) element(in position, index int) position {
	w.path = w.path[:in.length].Index(index)
	return position{len(w.path), index, in.shadowed, in.treatment}
}

func (w *walk) member(in position, key string) position {
	w.path = w.path[:in.length].Key(key)
	return position{len(w.path), -1, in.shadowed, in.treatment}
}

func (w *walk) report(at position, before, after string) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	return w.Found(Difference{pathText(w.path[:at.length]), before, after, at.index, at.shadowed})
}

func (w *walk) values(at position, a, b ubjson.Value) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	if a.IsLeaf() || b.IsLeaf() || a.IsObject() != b.IsObject() {
		return w.flat(at, w.A.Read(a), w.B.Read(b))
	}
	inA, err := w.A.Members(a)
	if err != nil {
		return err
	}
	inB, err := w.B.Members(b)
	if err != nil {
		return err
	}
	if a.IsObject() {
		return w.objects(at, inA, inB)
	}
	return w.arrays(at, inA.Values, inB.Values)
}

func (w *walk) arrays(at position, a, b []ubjson.Value) (err error) {
	for i := 0; i < max(len(a), len(b)) && err == nil; i++ {
		switch element := w.element(at, i); {
		case i >= len(b):
			err = w.removed(element, a[i])
		case i >= len(a):
			err = w.added(element, b[i])
		default:
			err = w.values(element, a[i], b[i])
		}
	}
	return err
}

// occurrence identifies a member of an object that may repeat keys, by its key and the
// number of later members with that key. Counting from the end pairs the last members,
// which are the members that most readers keep.
type occurrence struct {
	key   string
	later int
}

func occurrences(keys []string) []occurrence {
	all := make([]occurrence, len(keys))
	seen := make(map[string]int, len(keys))
	for i, key := range slices.Backward(keys) {
		all[i] = occurrence{key, seen[key]}
		seen[key]++
	}
	return all
}

func (w *walk) objects(at position, a, b *ubjson.Members) error {
	keysOfB := occurrences(b.Keys)
	unpaired := make(map[occurrence]ubjson.Value, len(keysOfB))
	for i, o := range keysOfB {
		unpaired[o] = b.Values[i]
	}
	enter := func(o occurrence) position {
		member := w.member(at, o.key)
		member.shadowed = member.shadowed || o.later > 0
		return member
	}
	for i, o := range occurrences(a.Keys) {
		other, inBoth := unpaired[o]
		delete(unpaired, o)
		var err error
		if inBoth {
			err = w.members(enter(o), o.key, a.Values[i], other)
		} else {
			err = w.removed(enter(o), a.Values[i])
		}
		if err != nil {
			return err
		}
	}
	for _, o := range keysOfB {
		if v, onlyInB := unpaired[o]; onlyInB {
			if err := w.added(enter(o), v); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walk) members(at position, key string, a, b ubjson.Value) error {
	if w.Treat != nil {
		at.treatment = w.Treat(key, a, b)
	}
	if at.treatment == Skip {
		return nil
	}
	return w.values(at, a, b)
}

func (w *walk) removed(at position, v ubjson.Value) error {
	text, err := preview(w.A.Read(v))
	if err != nil {
		return err
	}
	return w.report(at, text, "")
}

func (w *walk) added(at position, v ubjson.Value) error {
	text, err := preview(w.B.Read(v))
	if err != nil {
		return err
	}
	return w.report(at, "", text)
}

// stream is a cursor with the token that it is at.
type stream struct {
	cursor *ubjson.Cursor
	token  *ubjson.Token
}

// advance moves on, unless the array has ended.
func (s *stream) advance() (err error) {
	if s.token == nil || !s.token.Closes() {
		s.token, err = s.cursor.Next()
	}
	return err
}

func advanceBoth(a, b *stream) error {
	if err := a.advance(); err != nil {
		return err
	}
	return b.advance()
}

// flat compares two values of which at least one has no containers inside, or which
// differ in kind. It streams them, because an array of scalars may be of any length.
func (w *walk) flat(at position, cursorA, cursorB *ubjson.Cursor) error {
	a := &stream{cursor: cursorA}
	b := &stream{cursor: cursorB}
	if err := advanceBoth(a, b); err != nil {
		return err
	}
	if a.token.Marker != '[' || b.token.Marker != '[' {
		if equal(a.token, b.token, at.treatment) {
			return nil
		}
		return w.unequal(at, a, b)
	}
	for i := 0; ; i++ {
		i += cursorA.SkipSame(cursorB)
		if err := advanceBoth(a, b); err != nil {
			return err
		}
		if a.token.Closes() && b.token.Closes() {
			return nil
		}
		if equal(a.token, b.token, at.treatment) {
			continue
		}
		if err := w.unequal(w.element(at, i), a, b); err != nil {
			return err
		}
	}
}

func (w *walk) unequal(at position, a, b *stream) error {
	if isString(a.token) && isString(b.token) {
		before, after := contrast(a.token.Text, b.token.Text)
		return w.report(at, before, after)
	}
	before, err := a.takeValue()
	if err != nil {
		return err
	}
	after, err := b.takeValue()
	if err != nil {
		return err
	}
	return w.report(at, before, after)
}
