package check

import (
	"math"
	"slices"
	"strconv"
)

// The helpers in this file each check one thing about a value. They report a value
// that is missing or wrong, and then return nil or false. They accept nil, and report
// nothing for it.

var typeNames = map[byte]string{'{': "an object", '[': "an array", 'S': "a string"}

func (c *checker) is(v *value, marker byte) *value {
	if v != nil && v.marker != marker {
		c.fault(v.path(), "XGBoost needs %s here", typeNames[marker])
		return nil
	}
	return v
}

func (c *checker) member(object *value, key string) *value {
	if object != nil && object.get(key) == nil {
		c.fault(object.under(key), "it is missing, and XGBoost needs it")
	}
	return object.get(key)
}

func (c *checker) want(object *value, key string, marker byte) *value {
	return c.is(c.member(object, key), marker)
}

// texts checks that every member of an object is a string, and returns the members
// that are.
func (c *checker) texts(object *value) []*value {
	if object == nil {
		return nil
	}
	var texts []*value
	for _, key := range object.keys() {
		if text := c.is(object.members[key], 'S'); text != nil {
			texts = append(texts, text)
		}
	}
	return texts
}

// count reads a string that holds a whole number.
func (c *checker) count(v *value, least, most int64) (n int, ok bool) {
	if c.is(v, 'S') == nil {
		return 0, false
	}
	parsed, err := strconv.ParseInt(v.text, 10, 64)
	if err != nil || parsed < least || parsed > most {
		c.fault(v.path(), "%s is not a whole number from %d to %d", quote(v.text), least, most)
		return 0, false
	}
	return int(parsed), true
}

// untyped stands for an array that gives each element its own type.
const untyped = 0

// numbers checks an array of integers or floats, whose wire type must be among those given.
func (c *checker) numbers(v *value, kind markers, types ...byte) *value {
	if c.is(v, '[') == nil {
		return nil
	}
	allowed := kind
	if v.key == "default_left" {
		allowed |= booleans
	}
	if v.key == "values" { // an unsigned category may be too large for an integer
		allowed |= floats
	}
	if c.mode == mirrored && kind == floats {
		allowed |= integers | nulls
	}
	switch {
	case v.seen&^allowed != 0 && kind == floats:
		c.fault(v.path(), "XGBoost needs only floats here")
	case v.seen&^allowed != 0:
		c.fault(v.path(), "XGBoost needs only integers here")
	case c.mode != mirrored && !slices.Contains(types, v.element):
		c.fault(v.path(), "this is %s, and XGBoost needs %s", arrayName(v.element), arrayName(types[0]))
	default:
		return v
	}
	return nil
}

func arrayName(element byte) string {
	if element == untyped {
		return "an untyped array"
	}
	return "an array of type " + string(element)
}

func (c *checker) hasLength(v *value, want int, what string) bool {
	if v != nil && v.length != want {
		c.fault(v.path(), "its length is %d, and must be %d: %s", v.length, want, what)
	}
	return v != nil && v.length == want
}

// within checks that an element is at least 0, and below a limit.
func (c *checker) within(v *value, i, limit int, what string) bool {
	if n := v.numbers[i]; n < 0 || n >= float64(limit) {
		c.fault(v.at(i), "there is no %s %.0f: they are numbered from 0, and there are %d", what, n, limit)
		return false
	}
	return true
}

func (c *checker) noNaN(v *value, i int, what string) {
	if math.IsNaN(v.numbers[i]) {
		c.fault(v.at(i), "%s is null or NaN, and must be a number", what)
	}
}

// finite checks numbers that go into a prediction.
func (c *checker) finite(v *value, from, to int, what string) {
	for i := from; i < to; i++ {
		c.noNaN(v, i, what)
		if math.IsInf(v.numbers[i], 0) {
			c.warn(v.at(i), "%s is infinite, so predictions that use it are not finite", what)
		}
	}
}

func (v *value) ints() []int {
	ints := make([]int, len(v.numbers))
	for i, n := range v.numbers {
		ints[i] = int(n)
	}
	return ints
}
