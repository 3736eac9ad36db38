// This file reads the two sorts of event that give the others their meaning. The metadata are a table
// of strings and then a tree of elements, in which each type is a "class" with a "field" for each of
// its fields. The constants are in pools, one for each type.

package jfr

import "strconv"

// These are far above what the JDK's own types need, and bound the work for a damaged chunk.
const (
	maxDepth  = 16
	maxFields = 256
)

// class is a type of event or of value.
type class struct {
	name   string
	fields []field
	// constants has the offset of each value in the type's pool, by its id.
	constants map[int64]int
}

type field struct {
	name               string
	classID            int64
	isList, isConstant bool
}

func (c *cursor) readMetadata() {
	c.skipNumbers(3) // the time, the duration and the id
	var texts []string
	for n := c.count(); n > 0 && !c.hasFailed; n-- {
		texts = append(texts, c.text())
	}
	c.readElement(texts, nil, 0)
}

// readElement reads an element with its children. parent is the class that the element lies in, or nil.
func (c *cursor) readElement(texts []string, parent *class, depth int) {
	nextText := func() string {
		if index := c.number(); 0 <= index && index < int64(len(texts)) {
			return texts[index]
		}
		c.fail()
		return ""
	}
	name := nextText()
	attributes := map[string]string{}
	for n := c.count(); n > 0 && !c.hasFailed; n-- {
		key := nextText()
		attributes[key] = nextText()
	}
	var own *class
	switch {
	case depth > maxDepth || parent != nil && len(parent.fields) > maxFields:
		c.fail()
	case name == "class":
		own = &class{name: attributes["name"], constants: map[int64]int{}}
		id, _ := strconv.ParseInt(attributes["id"], 10, 64)
		c.types[id] = own
	case name == "field" && parent != nil:
		id, _ := strconv.ParseInt(attributes["class"], 10, 64)
		parent.fields = append(parent.fields, field{attributes["name"], id, attributes["dimension"] == "1", attributes["constantPool"] == "true"})
	}
	for n := c.count(); n > 0 && !c.hasFailed; n-- {
		c.readElement(texts, own, depth+1)
	}
}

func (c *cursor) readConstants() {
	c.skipNumbers(3) // the time, the duration and the distance to the previous such event
	c.take(1)        // why the event was written
	for pools := c.count(); pools > 0 && !c.hasFailed; pools-- {
		t := c.types[c.number()]
		for n := c.count(); n > 0 && !c.hasFailed; n-- {
			id := c.number()
			start := c.at
			if c.skip(t, 0); !c.hasFailed && t.constants[id] == 0 {
				t.constants[id] = start
			}
		}
	}
}
