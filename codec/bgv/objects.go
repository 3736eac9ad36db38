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
	users   uint64 // scan: the records of this batch that refer to it
	cost    int32  // bytes of text that one use stands for
	kind    poolKind
	slot    uint16
	weight  int32  // bytes of its own fields
	reached uint32 // the parser.reading that was last charged for weight
	self    Value
	text    string
	// scan: for a position, the records that hold it anywhere in a stack; for
	// a key, those in which it has a floating-point value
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
	ordinals  map[string]int32 // the first of each name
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
