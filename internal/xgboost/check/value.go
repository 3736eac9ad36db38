package check

import (
	"math"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/text/jq"
	"bgvfs/internal/xgboost/layout"
)

// value is a part of a model, held in memory. A nil value stands for a part that is
// optional or whose fault has been reported. The members of a nil value are nil too,
// so one fault is reported once.
type value struct {
	parent *value
	key    string // in an object
	index  int    // in an array
	marker byte
	// start and end are the offsets of the value's bytes, including its marker.
	start, end int64

	text    string
	number  float64
	members map[string]*value

	length  int
	element byte      // of a typed array
	numbers []float64 // the elements that are numbers, booleans or null
	seen    markers   // the types of all elements
	items   []*value  // the other elements
}

// markers is a set of the kinds of elements.
type markers uint8

const (
	integers markers = 1 << iota
	floats
	booleans
	nulls
	others
)

func kindOf(marker byte) markers {
	switch marker {
	case 'i', 'U', 'I', 'l', 'L':
		return integers
	case 'd', 'D', 'H':
		return floats
	case 'T', 'F':
		return booleans
	case 'Z':
		return nulls
	}
	return others
}

// steps returns the jq path of the value, in memory that no other path shares.
func (v *value) steps() jq.Path {
	switch {
	case v.parent == nil:
		return nil
	case v.parent.marker == '[':
		return v.parent.steps().Index(v.index)
	}
	return jq.Path(v.parent.under(v.key))
}

// path, at and under return the jq path of the value, of an element and of a member.
func (v *value) path() string            { return v.steps().String() }
func (v *value) at(index int) string     { return v.steps().Index(index).String() }
func (v *value) under(key string) string { return v.steps().KeyInMessage(key, maxQuoted).String() }

// get returns a member, or nil if it is missing. It reports no fault.
func (v *value) get(key string) *value {
	if v == nil {
		return nil
	}
	return v.members[key]
}

// read reads the value that t starts.
func (c *checker) read(t *ubjson.Token, v *value) error {
	v.marker = t.Marker
	v.start, v.end = c.cursor.Span()
	switch t.Marker {
	case '{':
		c.wantDialect(v, v.end-v.start == 1)
		return c.readMembers(v)
	case '[':
		v.element = c.cursor.ArrayType()
		head := v.end - v.start
		c.wantDialect(v, head == 1 || head == 2+layout.LengthSize || head == 4+layout.LengthSize)
		return c.readElements(v)
	case 'S':
		v.text = string(t.Text)
		c.wantDialect(v, v.end-v.start == int64(1+layout.LengthSize+len(v.text)))
	}
	v.number, _ = t.Number()
	return nil
}

// wantDialect remembers the first value that is not encoded as XGBoost needs. The
// callers infer the encoding from how many bytes a length or a header took.
func (c *checker) wantDialect(v *value, holds bool) {
	if !holds && c.foreign == nil {
		c.foreign = v
	}
}

func (c *checker) readMembers(v *value) error {
	v.members = map[string]*value{}
	for {
		t, err := c.cursor.Next()
		if err != nil {
			return err
		}
		start, end := c.cursor.Span()
		if t.Closes() {
			v.end = end
			return nil
		}
		member := &value{parent: v, key: string(t.Key)}
		c.wantDialect(member, start-v.end == int64(layout.LengthSize+len(t.Key)))
		if v.parent == nil && member.key != "learner" && member.key != "version" && member.key != "Model" {
			err = c.skip(t) // this may be any document, of any size
		} else {
			err = c.read(t, member)
			v.members[member.key] = member
		}
		if err != nil {
			return err
		}
		_, v.end = c.cursor.Span()
	}
}

func (c *checker) skip(t *ubjson.Token) (err error) {
	for depth := 0; err == nil; t, err = c.cursor.Next() {
		if t.Opens() {
			depth++
		} else if t.Closes() {
			depth--
		}
		if depth == 0 {
			break
		}
	}
	return err
}

// readElements reads an array. It checks each element of a list of trees at once and
// does not keep it, so memory does not grow with the nodes of the whole model.
func (c *checker) readElements(v *value) error {
	holdsTrees := v.key == "trees" && v.parent.key == "model"
	for ; ; v.length++ {
		t, err := c.cursor.Next()
		if err != nil {
			return err
		}
		if t.Closes() {
			_, v.end = c.cursor.Span()
			return nil
		}
		kind := kindOf(t.Marker)
		v.seen |= kind
		if kind != others && !holdsTrees {
			number, ok := t.Number()
			if !ok {
				number = math.NaN()
			}
			c.scratch = c.cursor.AppendNumbers(append(c.scratch[:0], number))
			v.numbers = append(v.numbers, c.scratch...)
			v.length += len(c.scratch) - 1
			continue
		}
		item := &value{parent: v, index: v.length}
		if err := c.read(t, item); err != nil {
			return err
		}
		if holdsTrees {
			c.trees[v] = append(c.trees[v], c.tree(item))
		} else {
			v.items = append(v.items, item)
		}
	}
}
