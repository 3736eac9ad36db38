package bgv

import (
	"iter"
	"strconv"

	"github.com/zeebo/xxh3"
)

// Object is a value that lives in the constant pool.
type Object interface {
	Value
	// Text is the object as text, rendered once. For a position it is the
	// innermost frame alone.
	Text() string
	// Hash is equal for objects of equal content, in any dump.
	Hash() uint64
	pooled() *entry
}

// entry is the part that all pool objects share. The fields that a scan
// touches for every property come first, to share a cache line.
type entry struct {
	// users is the set of records in the current batch that refer to the entry. Only a
	// scan sets it.
	users uint64
	// cost is the bytes of text that each use of the entry is charged (see limits.go).
	cost int32
	kind poolKind
	slot uint16
	// weight is the size of the entry's own fields, which a record is charged once if
	// it reaches the entry.
	weight int32
	// reached is the value of parser.reading when weight was last charged.
	reached uint32
	// self is the object that embeds this entry. It is nil for a string that was dumped
	// as null.
	self Value
	text string
	// indirect is a second set of records that only a scan sets. For a position it has
	// the records in which the position is any frame of a stack. For a string it has
	// the records in which the string is the key of a floating-point value.
	indirect uint64
	id       int // in the definition log
	digest   xxh3.Uint128
}

func (e *entry) Text() string                 { return e.text }
func (e *entry) Hash() uint64                 { return e.digest.Lo }
func (e *entry) pooled() *entry               { return e }
func (e *entry) appendText(dst []byte) []byte { return append(dst, e.text...) }

// String is a string, or any Java object that was dumped by its toString.
type String struct{ entry }

// Class is a Java class.
type Class struct {
	entry
	Name      string
	IsEnum    bool
	Constants []string
	ordinals  map[string]int32 // the first ordinal with each name
}

// Enum is a constant of an enum class.
type Enum struct {
	entry
	Class   *Class
	Ordinal int32
}

// Signature holds type names as they were dumped, usually JVM descriptors.
type Signature struct {
	entry
	Params  []string
	Returns string
}

// Method is a Java method.
type Method struct {
	entry
	Class     *Class
	Name      string
	Signature *Signature
	Modifiers int32
	Code      []byte // nil if it was not dumped
}

// Field is a Java field.
type Field struct {
	entry
	Class      *Class
	Name, Type string
	Modifiers  int32
}

// NodeClass gives the name template and the ports of its nodes.
type NodeClass struct {
	entry
	Name, Template     string
	Inputs, Successors []Port
	short              string
	ast                bool
}

// Port is an input or successor slot of a node class.
type Port struct {
	Name string
	List bool
	Type *Enum // nil for successors, and may be for inputs
}

// NodeRef is a node used as a value.
type NodeRef struct {
	entry
	ID    int32
	Class *NodeClass
}

// Position is one frame of an inlining stack.
type Position struct {
	entry
	Method    *Method // may be nil
	BCI       int32
	Locations []Location
	Caller    *Position // nil for the outermost frame
	depth     int
	stackSize int // bytes of text of this frame and its callers
}

// Location is a place in a source file. Before version 6.0 a dump holds only
// a Java file name and line; Start and End are then -1.
type Location struct {
	URI, Language    string
	Line, Start, End int32
}

const javaLanguage = "Java"

// AppendText appends the location as "ruby URI:LINE".
func (l *Location) AppendText(dst []byte) []byte {
	dst = append(dst, l.Language...)
	dst = append(dst, ' ')
	dst = append(dst, l.URI...)
	return strconv.AppendInt(append(dst, ':'), int64(l.Line), 10)
}

// Guests yields the frame's guest-language locations, innermost first, with
// consecutive repeats of a line folded.
func (p *Position) Guests() iter.Seq[*Location] {
	return func(yield func(*Location) bool) {
		var last *Location
		for i := range p.Locations {
			l := &p.Locations[i]
			if l.Language == javaLanguage || last != nil && last.Line == l.Line && last.URI == l.URI && last.Language == l.Language {
				continue
			}
			if !yield(l) {
				return
			}
			last = l
		}
	}
}
