// This file decodes the values of a chunk. A value does not tell its size, so a field is found by
// skipping those before it.

package jfr

import (
	"errors"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"
)

var errDamaged = errors.New("damaged within a chunk, so some samples or stacks are missing")

// cursor reads a part of a chunk. After a fault it gives only zeros.
type cursor struct {
	*chunk
	at, end   int
	hasFailed bool
}

func (c *cursor) fail() {
	c.hasFailed = true
	c.at = c.end
	c.damage = errDamaged
}

func (c *cursor) take(n int) []byte {
	if n > c.end-c.at {
		c.fail()
		return nil
	}
	c.at += n
	return c.data[c.at-n : c.at]
}

// number reads an integer of any width. Each byte has seven of its bits, but the ninth byte has eight.
func (c *cursor) number() (n int64) {
	const lastShift = 56
	for shift := 0; c.at < c.end; shift += 7 {
		b := int64(c.data[c.at])
		c.at++
		if b < 0x80 || shift == lastShift {
			return n | b<<shift
		}
		n |= (b & 0x7f) << shift
	}
	c.fail()
	return 0
}

func (c *cursor) skipNumbers(n int) {
	for range n {
		c.number()
	}
}

// count reads how many items follow, each of which takes at least a byte.
func (c *cursor) count() int {
	n := c.number()
	if n < 0 || n > int64(c.end-c.at) {
		c.fail()
		return 0
	}
	return int(n)
}

// A string starts with one of these.
const (
	null = iota
	empty
	inPool
	inUTF8
	inUTF16
	inLatin1
)

// text reads a string. It returns "" for a reference to the pool of strings.
func (c *cursor) text() (text string) {
	switch c.number() {
	case null, empty:
	case inPool:
		c.number()
	case inUTF8:
		text = string(c.take(c.count()))
	case inUTF16:
		units := make([]uint16, c.count())
		for i := range units {
			units[i] = uint16(c.number())
		}
		text = string(utf16.Decode(units))
	case inLatin1:
		text, _ = charmap.ISO8859_1.NewDecoder().String(string(c.take(c.count()))) // Every byte is valid.
	default:
		c.fail()
	}
	return text
}

const stringType = "java.lang.String"

// skip moves past a value. It takes at least one byte or fails.
func (c *cursor) skip(t *class, depth int) {
	if t == nil || depth > maxDepth {
		c.fail()
		return
	}
	for _, f := range t.fields {
		c.skipField(f, depth)
	}
	if len(t.fields) > 0 {
		return
	}
	switch t.name {
	case "char", "short", "int", "long":
		c.number()
	case "boolean", "byte":
		c.take(1)
	case "float":
		c.take(4)
	case "double":
		c.take(8)
	case stringType:
		c.text()
	default:
		c.fail()
	}
}

func (c *cursor) skipField(f field, depth int) {
	n := 1
	if f.isList {
		n = c.count()
	}
	for ; n > 0 && !c.hasFailed; n-- {
		if f.isConstant {
			c.number()
		} else {
			c.skip(c.types[f.classID], depth+1)
		}
	}
}

// value is where a value lies. The zero value stands for null, and for a field or a constant that is missing.
type value struct {
	chunk *chunk
	class *class
	at    int
}

func (v value) cursor() cursor { return cursor{chunk: v.chunk, at: v.at, end: len(v.chunk.data)} }

func (v value) constant(t *class, id int64) value {
	if t == nil || t.constants[id] == 0 {
		return value{}
	}
	return value{v.chunk, t, t.constants[id]}
}

// find returns a cursor at the field with a name.
func (v value) find(name string) (c cursor, f field, ok bool) {
	if v.class == nil {
		return c, f, false
	}
	c = v.cursor()
	for _, f := range v.class.fields {
		if f.name == name {
			return c, f, true
		}
		c.skipField(f, 0)
	}
	return c, f, false
}

func (v value) field(name string) value {
	c, f, ok := v.find(name)
	switch {
	case !ok || f.isList:
		return value{}
	case f.isConstant:
		return v.constant(c.types[f.classID], c.number())
	}
	return value{v.chunk, c.types[f.classID], c.at}
}

// list returns the items of a field that holds them itself, and not as constants.
func (v value) list(name string) (items []value) {
	c, f, ok := v.find(name)
	if !ok || !f.isList || f.isConstant {
		return nil
	}
	t := c.types[f.classID]
	for n := c.count(); n > 0 && !c.hasFailed; n-- {
		items = append(items, value{v.chunk, t, c.at})
		c.skip(t, 0)
	}
	return items
}

func (v value) number() int64 {
	if v.class == nil {
		return 0
	}
	c := v.cursor()
	return c.number()
}

// text returns a string, or that in a value of one field, such as a symbol.
func (v value) text() string {
	if v.class != nil && len(v.class.fields) == 1 {
		v = v.field(v.class.fields[0].name)
	}
	if v.class == nil || v.class.name != stringType {
		return ""
	}
	c := v.cursor()
	if c.number() == inPool {
		v = v.constant(v.class, c.number())
	}
	if v.class == nil {
		return ""
	}
	return v.chunk.texts.Get(v.at, func() string {
		c := v.cursor()
		return c.text()
	})
}
