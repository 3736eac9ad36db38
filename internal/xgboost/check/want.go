package check

import (
	"math"
	"slices"
	"strconv"

	"bgvfs/internal/outline"
)

// The helpers in this file each check one thing about a value. They report a value
// that is missing or wrong, and then return nil or false. They accept nil, and report
// nothing for it, so one fault is reported once.

var typeNames = map[byte]string{'{': "an object", '[': "an array", 'S': "a string"}

func (c *checker) is(v *outline.Value, marker byte) *outline.Value {
	if v != nil && v.Marker != marker {
		c.fault(v.Path(), "XGBoost needs %s here", typeNames[marker])
		return nil
	}
	return v
}

func (c *checker) member(object *outline.Value, key string) *outline.Value {
	if object != nil && object.Get(key) == nil {
		c.fault(object.PathUnder(key), "it is missing, and XGBoost needs it")
	}
	return object.Get(key)
}

func (c *checker) want(object *outline.Value, key string, marker byte) *outline.Value {
	return c.is(c.member(object, key), marker)
}

// texts checks that every member of an object is a string, and returns the members
// that are.
func (c *checker) texts(object *outline.Value) []*outline.Value {
	return slices.DeleteFunc(object.ByKey(), func(member *outline.Value) bool { return c.is(member, 'S') == nil })
}

// count reads a string that holds a whole number.
func (c *checker) count(v *outline.Value, least, most int64) (n int, ok bool) {
	if c.is(v, 'S') == nil {
		return 0, false
	}
	parsed, err := strconv.ParseInt(v.Text, 10, 64)
	if err != nil || parsed < least || parsed > most {
		c.fault(v.Path(), "%s is not a whole number from %d to %d", quote(v.Text), least, most)
		return 0, false
	}
	return int(parsed), true
}

// untyped stands for an array that gives each element its own type.
const untyped = 0

// numbers checks an array of integers or floats, whose wire type must be among those given.
func (c *checker) numbers(v *outline.Value, kind outline.Kinds, types ...byte) *outline.Value {
	if c.is(v, '[') == nil {
		return nil
	}
	allowed := kind
	if v.Key == "default_left" {
		allowed |= outline.Booleans
	}
	if v.Key == "values" { // an unsigned category may be too large for an integer
		allowed |= outline.Floats
	}
	if c.anyWireType && kind == outline.Floats {
		allowed |= outline.Integers | outline.Nulls
	}
	if allowed&outline.Floats != 0 {
		allowed |= outline.Huge
	}
	switch {
	case v.Holds(^allowed) && kind == outline.Floats:
		c.fault(v.Path(), "XGBoost needs only floats here")
	case v.Holds(^allowed):
		c.fault(v.Path(), "XGBoost needs only integers here")
	case !c.anyWireType && !slices.Contains(types, v.Element):
		c.fault(v.Path(), "this is %s, and XGBoost needs %s", arrayName(v.Element), arrayName(types[0]))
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

func (c *checker) hasLength(v *outline.Value, want int, what string) bool {
	if v != nil && v.Length != want {
		c.fault(v.Path(), "its length is %d, and must be %d: %s", v.Length, want, what)
	}
	return v != nil && v.Length == want
}

// within checks that an element is at least 0, and below a limit.
func (c *checker) within(v *outline.Value, i, limit int, what string) bool {
	if n := v.Numbers[i]; n < 0 || n >= float64(limit) {
		c.fault(v.PathAt(i), "there is no %s %.0f: they are numbered from 0, and there are %d", what, n, limit)
		return false
	}
	return true
}

func (c *checker) noNaN(v *outline.Value, i int, what string) {
	if math.IsNaN(v.Numbers[i]) {
		c.fault(v.PathAt(i), "%s is null or NaN, and must be a number", what)
	}
}

// finite checks numbers that go into a prediction.
func (c *checker) finite(v *outline.Value, from, to int, what string) {
	for i := from; i < to; i++ {
		c.noNaN(v, i, what)
		if math.IsInf(v.Numbers[i], 0) {
			c.warn(v.PathAt(i), "%s is infinite, so predictions that use it are not finite", what)
		}
	}
}
