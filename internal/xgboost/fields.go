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

// IsMalformed tells a fault in a tree from a failure to read its file.
func IsMalformed(err error) bool { return errors.As(err, new(malformed)) }

// reader holds the first error of the objects that share it.
type reader struct {
	doc *ubjson.Document
	err error
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = malformed(fmt.Sprintf(format, args...))
	}
}

// check fails unless ok.
func (r *reader) check(ok bool, format string, args ...any) {
	if !ok {
		r.fail(format, args...)
	}
}

// object is an object of the document. One that is missing has no members.
type object struct {
	*reader
	ubjson.Members
}

func (r *reader) members(v ubjson.Value) object {
	if v.IsLeaf() {
		return object{reader: r}
	}
	members, err := r.doc.Members(v)
	if err != nil {
		r.err = cmp.Or(r.err, err)
		return object{reader: r}
	}
	return object{r, *members}
}

func (o object) has(key string) bool {
	_, found := o.Get(key)
	return found
}

func (o object) child(key string) object {
	v, _ := o.Get(key)
	return o.members(v)
}

// array returns a cursor in an array of scalars, or nil for any other member.
func (o object) array(key string) *ubjson.Cursor {
	v, found := o.Get(key)
	if !found || !v.IsLeaf() || o.err != nil {
		return nil
	}
	c := o.doc.Read(v)
	if t, err := c.Next(); err != nil || !t.Opens() {
		o.err = err
		return nil
	}
	return c
}

// scalars converts the elements of an array of scalars. Any other member has none.
func scalars[T any](o object, key, kind string, convert func(*ubjson.Token) (T, bool)) []T {
	return elements(o, key, kind, convert, nil)
}

var numberBuffers = sync.Pool{New: func() any { return new([]float64) }}

// elements is scalars with an optional quick way for typed arrays. appendAll
// stops before a number that convert would refuse.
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
		o.err = err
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

// isNumber refuses booleans: a typed array holds millions of them in no bytes.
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

// param returns a scalar as text. XGBoost saves its parameters as strings.
func (o object) param(key string) string {
	v, found := o.Get(key)
	if !found {
		return ""
	}
	t, err := o.doc.Read(v).Next()
	o.err = cmp.Or(o.err, err)
	if err != nil || t.Opens() {
		return ""
	}
	return string(t.AppendText(nil))
}

// count returns a parameter that is a count, or 0.
func (o object) count(key string) int {
	n, _ := strconv.ParseUint(o.param(key), 10, 32)
	return int(n)
}
