// Package docdiff finds the paths at which two UBJSON or JSON documents differ.
package docdiff

import (
	"context"
	"slices"
	"strconv"

	"bgvfs/codec/ubjson"
)

// Difference is a path with its two values, as JSON that is cut when long. A
// side that lacks the path has no value.
type Difference struct {
	Path     string // as jq writes it
	Old, New string
	// Index is the position that the path ends in, or -1 if it ends in a key.
	Index int
	// Shadowed is set under a key that is repeated later, where jq cannot see.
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

// Run compares a value of A with one of B. The paths that it reports start with prefix.
func (c Comparison) Run(ctx context.Context, prefix string, a, b ubjson.Value) error {
	w := walk{Comparison: c, ctx: ctx, path: []byte(prefix)}
	return w.values(place{length: len(prefix), index: -1}, a, b)
}

type walk struct {
	Comparison
	ctx  context.Context
	path []byte // each place that is being visited has a prefix of it
}

// place is where the walk is.
type place struct {
	length    int // of its path
	index     int
	shadowed  bool
	treatment Treatment
}

func (w *walk) element(in place, index int) place {
	w.path = append(w.path[:in.length], '[')
	w.path = strconv.AppendInt(w.path, int64(index), 10)
	w.path = append(w.path, ']')
	return place{len(w.path), index, in.shadowed, in.treatment}
}

func (w *walk) member(in place, key string) place {
	w.path = appendKey(w.path[:in.length], key)
	return place{len(w.path), -1, in.shadowed, in.treatment}
}

func (w *walk) report(at place, before, after string) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	return w.Found(Difference{pathText(w.path[:at.length]), before, after, at.index, at.shadowed})
}

func (w *walk) values(at place, a, b ubjson.Value) error {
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

func (w *walk) arrays(at place, a, b []ubjson.Value) (err error) {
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

// occurrence tells the repeats of a key apart. They count from the last, which is the one that readers take.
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

func (w *walk) objects(at place, a, b *ubjson.Members) error {
	keysOfB := occurrences(b.Keys)
	unpaired := make(map[occurrence]ubjson.Value, len(keysOfB))
	for i, o := range keysOfB {
		unpaired[o] = b.Values[i]
	}
	enter := func(o occurrence) place {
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

func (w *walk) members(at place, key string, a, b ubjson.Value) error {
	if w.Treat != nil {
		at.treatment = w.Treat(key, a, b)
	}
	if at.treatment == Skip {
		return nil
	}
	return w.values(at, a, b)
}

func (w *walk) removed(at place, v ubjson.Value) error {
	text, err := preview(w.A.Read(v))
	if err != nil {
		return err
	}
	return w.report(at, text, "")
}

func (w *walk) added(at place, v ubjson.Value) error {
	text, err := preview(w.B.Read(v))
	if err != nil {
		return err
	}
	return w.report(at, "", text)
}
