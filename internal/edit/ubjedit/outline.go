package ubjedit

import (
	"bytes"
	"io"
	"math"
	"strconv"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/text/names"
	"bgvfs/internal/xgboost/layout"
)

// This file reads the outline. It follows the wanted names down from the root and skips all
// else, so the outline grows with the edits and not with the file. In a model it also takes all
// that is outside the trees, and each tree's id.

// value is a value of the source, or one that an edit adds.
type value struct {
	// The offsets are those of the member with its key, of the marker, of what follows the marker,
	// of a container's first member, of its closing marker, and of the value's end.
	lead, start, payload, body, bodyEnd, end int64

	key    string
	marker byte
	text   string // of a scalar

	element     byte // the type of all members, or 0
	lastMarker  byte // of the last member
	length      int  // the members in the source
	hasBranches bool // a member is a container
	members     map[int]*value
	named       map[string]*value // of an object, by file name
	numbers     []float64         // of an array in a model, as they were in the source

	replacement *ubjson.Token
	dropped     bool
	added       []*value
	// rewrite changes the encoded value further, once the changes to its members are made.
	rewrite func(encoded []byte) ([]byte, error)
}

func (v *value) isContainer() bool { return v.marker == '[' || v.marker == '{' }

// isPacked reports whether the value is an array whose elements all have the same size.
func (v *value) isPacked() bool {
	_, isFixed := widths[v.element]
	return v.marker == '[' && isFixed
}

// get returns a member of an object. It returns nil if the object or the member is missing.
func (v *value) get(name string) *value {
	if v == nil {
		return nil
	}
	return v.named[name]
}

// at returns an element of an array, or nil if there is none.
func (v *value) at(i int) *value {
	switch {
	case i >= v.length+len(v.added):
		return nil
	case i >= v.length:
		return v.added[i-v.length]
	case v.members[i] == nil && v.isPacked():
		width := int64(widths[v.element])
		start := v.body + int64(i)*width
		v.members[i] = &value{lead: start, start: start, payload: start, end: start + width, marker: v.element}
	}
	return v.members[i]
}

// wanted is the tree of the names that edits use.
type wanted struct {
	below map[string]*wanted
	isSet bool // a set ends here, and so may replace all elements of an array
}

func (w *wanted) child(name string) *wanted {
	if w == nil {
		return nil
	}
	return w.below[name]
}

// outliner reads an outline from a cursor.
type outliner struct {
	cursor  *ubjson.Cursor
	shift   int64 // the bytes that the cursor reads before the file's first byte
	isModel bool
	scratch []float64
}

// allLevels is the depth at which every value is taken into the outline.
const allLevels = math.MaxInt

// readOutline returns the document's root. Several top-level values are read as an array,
// as the mount shows them.
func readOutline(source io.Reader, summary ubjson.Summary, want *wanted) (*value, error) {
	var header []byte
	if summary.TopLevel > 1 {
		header = layout.AppendLength([]byte("[#"), summary.TopLevel)
	}
	o := outliner{
		cursor:  ubjson.NewCursor(io.MultiReader(bytes.NewReader(header), source)),
		shift:   int64(len(header)),
		isModel: summary.XGBoost,
	}
	first, err := o.cursor.Next()
	if err != nil {
		return nil, err
	}
	levels := 0
	if o.isModel {
		levels = allLevels
	}
	root := &value{}
	err = o.read(root, first, 0, want, levels)
	if header != nil {
		root.start, root.payload = 0, 0
	}
	return root, err
}

func (o *outliner) offset() int64 {
	_, end := o.cursor.Span()
	return end - o.shift
}

// read fills in a value from its first token. It takes the wanted members, and all members
// down to a number of levels. element is the type that the parent gives all its members.
func (o *outliner) read(v *value, first *ubjson.Token, element byte, want *wanted, levels int) (err error) {
	start, end := o.cursor.Span()
	v.start = start - o.shift
	v.payload = v.start + 1
	v.marker = first.Marker
	if element != 0 {
		v.start = v.payload
	}
	if int64(len(first.Text)) > end-start { // The cursor reports a large unsigned L as an H.
		v.marker = 'L'
	}
	if !first.Opens() {
		v.text = string(first.AppendText(nil))
		v.end = o.offset()
		return nil
	}
	v.body = o.offset()
	v.element = o.cursor.ArrayType()
	v.members = map[int]*value{}
	if v.isPacked() {
		err = o.readPacked(v, levels > 0 && v.key != "weights") // No edit reads a linear model's weights.
	} else {
		err = o.readMembers(v, want, levels)
	}
	v.end = o.offset()
	return err
}

func (o *outliner) readPacked(v *value, takeNumbers bool) error {
	for {
		o.scratch = o.cursor.AppendNumbers(o.scratch[:0])
		t, err := o.cursor.Next()
		if err != nil {
			return err
		}
		if !t.Closes() {
			number, _ := t.Number()
			o.scratch = append(o.scratch, number)
		}
		v.length += len(o.scratch)
		if takeNumbers {
			v.numbers = append(v.numbers, o.scratch...)
		}
		if t.Closes() {
			v.bodyEnd = o.offset()
			return nil
		}
	}
}

func (o *outliner) readMembers(v *value, want *wanted, levels int) error {
	if o.isModel && v.key == "trees" {
		levels = min(levels, 1)
	}
	// If the type of a typed container changes, each member must be written again.
	takeAll := levels > 0 || v.element != 0 || v.marker == '[' && want != nil && want.isSet
	var taken names.Set
	if v.marker == '{' {
		v.named = map[string]*value{}
	}
	for ; ; v.length++ {
		v.bodyEnd = o.offset()
		t, err := o.cursor.Next()
		if err != nil || t.Closes() {
			return err
		}
		v.lastMarker = t.Marker
		v.hasBranches = v.hasBranches || t.Opens()
		if number, isNumber := t.Number(); isNumber && levels > 0 && v.marker == '[' {
			v.numbers = append(v.numbers, number)
		}
		name := strconv.Itoa(v.length)
		if v.named != nil {
			name = taken.Claim(names.Key(string(t.Key)))
		}
		if takeAll || want.child(name) != nil || o.isModel && name == "id" {
			member := &value{lead: v.bodyEnd, key: string(t.Key)}
			v.members[v.length] = member
			if v.named != nil {
				v.named[name] = member
			}
			err = o.read(member, t, v.element, want.child(name), levels-1)
		} else if t.Opens() {
			err = o.skipContainer()
		}
		if err != nil {
			return err
		}
	}
}

func (o *outliner) skipContainer() error {
	for depth := 1; depth > 0; {
		o.scratch = o.cursor.AppendNumbers(o.scratch[:0])
		t, err := o.cursor.Next()
		switch {
		case err != nil:
			return err
		case t.Opens():
			depth++
		case t.Closes():
			depth--
		}
	}
	return nil
}
