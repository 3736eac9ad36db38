package xgboost

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"bgvfs/codec/ubjson"
)

// malformed is a fault in a model, rather than a failure to read its file.
type malformed string

func (m malformed) Error() string { return string(m) }

// IsMalformed reports whether err is a fault in a model, rather than a failure to read
// its file.
func IsMalformed(err error) bool { return errors.As(err, new(malformed)) }

// Reader reads the values of a model. It keeps its first error, so that a caller
// can read many values and check once. It is not safe for concurrent use, but a
// copy of it is independent.
type Reader struct {
	Doc *ubjson.Document
	Err error
}

// missing stands for a value that the document lacks.
var missing ubjson.Value

func (r *Reader) fail(format string, args ...any) {
	if r.Err == nil {
		r.Err = malformed(fmt.Sprintf(format, args...))
	}
}

// check records a fault unless ok is true.
func (r *Reader) check(ok bool, format string, args ...any) {
	if !ok {
		r.fail(format, args...)
	}
}

// object is an object of the document. A missing object has no members, so a chain of
// lookups needs no checks between its steps.
type object struct {
	*Reader
	ubjson.Members
}

func (r *Reader) members(v ubjson.Value) object {
	if v.IsLeaf() {
		return object{Reader: r}
	}
	members, err := r.Doc.Members(v)
	if err != nil {
		r.Err = cmp.Or(r.Err, err)
		return object{Reader: r}
	}
	return object{r, *members}
}

func (o object) has(key string) bool {
	_, found := o.Get(key)
	return found
}

func (o object) get(key string) ubjson.Value {
	v, _ := o.Get(key)
	return v
}

func (o object) child(key string) object { return o.members(o.get(key)) }

// first returns the first token of v, and a cursor that is past that token. The
// token is nil if v is missing or cannot be read.
func (r *Reader) first(v ubjson.Value) (*ubjson.Token, *ubjson.Cursor) {
	if v == missing {
		return nil, nil
	}
	c := r.Doc.Read(v)
	t, err := c.Next()
	if err != nil {
		r.Err = cmp.Or(r.Err, err)
		return nil, nil
	}
	return t, c
}

// Text returns a scalar as text, and "" for any other value. XGBoost saves its
// parameters as strings, but an edited model may have numbers in their place.
func (r *Reader) Text(v ubjson.Value) string {
	t, _ := r.first(v)
	if t == nil || t.Opens() {
		return ""
	}
	return string(t.AppendText(nil))
}

// count returns a parameter that is a count, and 0 for any other value.
func (r *Reader) count(v ubjson.Value) int {
	n, _ := strconv.ParseUint(r.Text(v), 10, 32)
	return int(n)
}

// Numbers returns the elements of v, and reports whether v is an array of at most
// limit numbers. Any other value is not an error.
func (r *Reader) Numbers(v ubjson.Value, limit int) (values []float64, ok bool) {
	t, c := r.first(v)
	if t == nil || t.Marker != '[' {
		return nil, false
	}
	for len(values) <= limit {
		t, err := c.Next()
		if err != nil {
			r.Err = cmp.Or(r.Err, err)
			break
		}
		if t.Closes() {
			return values, true
		}
		value, isNumber := t.Number()
		if !isNumber {
			break
		}
		values = append(values, value)
	}
	return nil, false
}

// array returns a cursor inside an array of scalars, or nil for any other member.
func (o object) array(key string) *ubjson.Cursor {
	v := o.get(key)
	if !v.IsLeaf() || o.Err != nil {
		return nil
	}
	if t, c := o.first(v); t != nil && t.Opens() {
		return c
	}
	return nil
}

// scalars converts each element of the array under key. It records a fault, which
// names kind, if convert refuses an element. A member that is not an array of scalars
// gives nil.
func scalars[T any](o object, key, kind string, convert func(*ubjson.Token) (T, bool)) []T {
	return elements(o, key, kind, convert, nil)
}

var numberBuffers = sync.Pool{New: func() any { return new([]float64) }}

// elements is scalars with a way to convert a typed array in bulk. If appendAll is not
// nil, it converts a run of numbers, and must stop before a number that convert would
// refuse.
func elements[T any](o object, key, kind string, convert func(*ubjson.Token) (T, bool), appendAll func([]T, []float64) []T) (values []T) {
	c := o.array(key)
	if c == nil {
		return nil
	}
	numbers := numberBuffers.Get().(*[]float64)
	defer numberBuffers.Put(numbers)
	for {
		if appendAll != nil {
			*numbers = c.AppendNumbers((*numbers)[:0])
			want := len(values) + len(*numbers)
			values = appendAll(slices.Grow(values, len(*numbers)), *numbers)
			if len(values) < want {
				break
			}
		}
		t, err := c.Next()
		o.Err = err
		if err != nil || t.Closes() {
			return values
		}
		value, ok := convert(t)
		if !ok {
			break
		}
		if len(values) == cap(values) { // append grows a long slice by only a quarter
			values = slices.Grow(values, max(64, len(values)))
		}
		values = append(values, value)
	}
	o.fail("%s[%d] is not %s", key, len(values), kind)
	return nil
}

func (o object) strings(key string) []string {
	return scalars(o, key, "a string", func(t *ubjson.Token) (string, bool) {
		return string(t.Text), t.Marker == 'S' || t.Marker == 'C'
	})
}

func (o object) floats(key string) []float32 {
	return elements(o, key, "a number", func(t *ubjson.Token) (float32, bool) {
		if t.Marker == 'Z' { // as jq writes NaN
			return float32(math.NaN()), true
		}
		f, ok := t.Number()
		return float32(f), ok
	}, appendFloats)
}

func appendFloats(dst []float32, numbers []float64) []float32 {
	for _, f := range numbers {
		dst = append(dst, float32(f))
	}
	return dst
}

// isNumber reports whether a token is a number. It refuses booleans, because a typed
// array can declare millions of booleans that take no bytes in the file.
func isNumber(t *ubjson.Token) bool {
	_, ok := t.Number()
	return ok && t.Marker != 'T' && t.Marker != 'F'
}

func (o object) integers(key string) []int {
	return elements(o, key, "an integer", func(t *ubjson.Token) (int, bool) {
		f, _ := t.Number()
		return int(f), isNumber(t) && isWhole(f)
	}, appendIntegers)
}

func isWhole(f float64) bool { return math.Abs(f) <= 1<<53 && f == float64(int64(f)) }

func appendIntegers(dst []int, numbers []float64) []int {
	for _, f := range numbers {
		if !isWhole(f) {
			break
		}
		dst = append(dst, int(f))
	}
	return dst
}

func (o object) flags(key string) []bool {
	return elements(o, key, "a flag", func(t *ubjson.Token) (bool, bool) {
		f, ok := t.Number()
		return f != 0, ok
	}, appendFlags)
}

func appendFlags(dst []bool, numbers []float64) []bool {
	for _, f := range numbers {
		dst = append(dst, f != 0)
	}
	return dst
}
