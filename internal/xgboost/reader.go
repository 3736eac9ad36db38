package xgboost

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/lists"
	"bgvfs/internal/outline"
)

// This file reads the parts of a model into an outline, and takes lists of numbers from an outline.

// Loader reads values of a scanned document, and touches no other part of it. It keeps its first
// error, so that a caller can read many values and check once. It is not safe for concurrent use,
// but a copy of it is independent.
type Loader struct {
	Doc *ubjson.Document
	Err error
}

// missing stands for a value that the document lacks.
var missing ubjson.Value

// members lists a container. A leaf or a missing value has no members.
func (l *Loader) members(at ubjson.Value) *ubjson.Members {
	if at.IsLeaf() {
		return &ubjson.Members{}
	}
	members, err := l.Doc.Members(at)
	if err != nil {
		l.Err = cmp.Or(l.Err, err)
		return &ubjson.Members{}
	}
	return members
}

func (l *Loader) member(object ubjson.Value, key string) ubjson.Value {
	at, _ := l.members(object).Get(key)
	return at
}

// Load reads a value. Of an object at any depth it takes only the members that have one of the
// keys. It returns nil for a missing value.
func (l *Loader) Load(at ubjson.Value, keys ...string) *outline.Value {
	return l.load("", at, keys)
}

func (l *Loader) load(key string, at ubjson.Value, keys []string) *outline.Value {
	if at == missing {
		return nil
	}
	r, v := outline.NewReader(l.Doc.Read(at))
	v.Key = key
	var take func(*outline.Value) bool
	take = func(member *outline.Value) bool {
		isNeeded := slices.Contains(keys, member.Key) || member.Parent.Key == "enc"
		if isNeeded {
			r.Read(member, DetailOf(member), take)
		}
		return isNeeded
	}
	r.Read(v, DetailOf(v), take)
	l.Err = cmp.Or(l.Err, r.Err)
	return v
}

// aroundTrees are the keys of the objects that hold the trees.
var aroundTrees = []string{"Model", "learner", "gradient_booster", "gbtree", "model"}

// loadSettings loads the settingKeys of such an object. It lists the members, so that it need not
// read past the trees.
func (l *Loader) loadSettings(key string, at ubjson.Value) *outline.Value {
	object := &outline.Value{Key: key, Marker: '{'}
	members := l.members(at)
	for i, key := range members.Keys {
		switch {
		case slices.Contains(aroundTrees, key):
			object.Members = append(object.Members, l.loadSettings(key, members.Values[i]))
		case slices.Contains(settingKeys, key):
			object.Members = append(object.Members, l.load(key, members.Values[i], settingKeys))
		}
	}
	return object
}

// DetailOf returns what [New] needs of the elements of an array.
func DetailOf(array *outline.Value) outline.Detail {
	// A category can be an integer that a float does not hold exactly.
	holdsCategories := array.Key == "values" && array.Parent.Get("offsets") == nil
	switch {
	case holdsCategories, array.Key == "feature_names", array.Key == "feature_types":
		return outline.Numbers | outline.Texts
	case array.Key == "enc": // Its elements count by their index, whatever they are.
		return outline.Spans
	}
	return outline.Numbers
}

// count returns a parameter that is a count, and 0 for any other value. XGBoost saves its
// parameters as strings, but an edited model may have numbers in their place.
func count(v *outline.Value) int {
	n, _ := strconv.ParseUint(strings.TrimPrefix(v.String(), "+"), 10, 32)
	return int(n)
}

// malformed is a fault in a model, rather than a failure to read its file.
type malformed string

func (m malformed) Error() string { return string(m) }

func malformedf(format string, args ...any) error { return malformed(fmt.Sprintf(format, args...)) }

// IsMalformed reports whether err is a fault in a model, rather than a failure to read
// its file.
func IsMalformed(err error) bool { return errors.As(err, new(malformed)) }

// verifier keeps the first fault that it is told of. After that it takes every list for empty.
type verifier struct{ fault error }

func (f *verifier) fail(format string, args ...any) {
	if f.fault == nil {
		f.fault = malformedf(format, args...)
	}
}

// noList stands for a list that is missing or faulty.
var noList = &outline.Value{}

// list returns an array whose elements are all of the allowed kinds. Any value but an array of
// scalars counts as an empty list, and is no fault.
func (f *verifier) list(v *outline.Value, allowed outline.Kinds, what string) *outline.Value {
	if f.fault != nil || !v.Is('[') || v.Holds(outline.Containers) {
		return noList
	}
	if v.Holds(^allowed) {
		f.fail("%s[%d] is not %s", v.Key, v.First(^allowed), what)
		return noList
	}
	return v
}

const numberKinds = outline.Integers | outline.Floats

func (f *verifier) strings(v *outline.Value) []string {
	return f.list(v, outline.Strings, "a string").Texts
}

// floats takes null for NaN, as jq writes it.
func (f *verifier) floats(v *outline.Value) []float64 {
	return f.list(v, numberKinds|outline.Booleans|outline.Nulls, "a number").Numbers
}

func (f *verifier) flags(v *outline.Value) []float64 {
	return f.list(v, numberKinds|outline.Booleans, "a flag").Numbers
}

// integers returns the list itself, because a tree's long arrays are used without a conversion.
func (f *verifier) integers(v *outline.Value) *outline.Value {
	if v.Is('[') && v.Element != 'l' && !v.Holds(outline.Containers) {
		numbers := v.Numbers[:v.First(^numberKinds)]
		if i := slices.IndexFunc(numbers, func(n float64) bool { return !isWhole(n) }); i >= 0 {
			f.fail("%s[%d] is not an integer", v.Key, i)
		}
	}
	return f.list(v, numberKinds, "an integer")
}

func isWhole(f float64) bool { return math.Abs(f) <= 1<<53 && f == float64(int64(f)) }

func toFloat32(numbers []float64) []float32 {
	return lists.Map(numbers, func(n float64) float32 { return float32(n) })
}
