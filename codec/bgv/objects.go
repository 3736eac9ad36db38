package bgv

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"bgvfs/internal/text/java"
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

	indexing sync.Once
	ordinals map[string]int32
}

// ordinalOf returns the first ordinal with a name.
func (c *Class) ordinalOf(name string) (ordinal int32, ok bool) {
	c.indexing.Do(func() {
		c.ordinals = make(map[string]int32, len(c.Constants))
		for i, constant := range slices.Backward(c.Constants) {
			c.ordinals[constant] = int32(i)
		}
	})
	ordinal, ok = c.ordinals[name]
	return ordinal, ok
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

// Descriptor returns the signature as the JVM spells it, such as "(I[J)V".
func (s *Signature) Descriptor() string { return "(" + strings.Join(s.Params, "") + ")" + s.Returns }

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

const unknownSource = "Unknown Source"

// Path returns the URI without its escapes. For Java that is the file's name as a stack trace has it.
func (l *Location) Path() string {
	path, err := url.PathUnescape(l.URI)
	switch {
	case err != nil:
		return l.URI
	case path == "("+unknownSource+")": // Graal's name for the file of a generated class
		return unknownSource
	}
	return path
}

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

// A pool object is sealed once its fields are set, whether they came from BGV or from
// JSON. Sealing computes the object's text, its charges (see limits.go), and a 128-bit
// digest of its content. The digest covers linked objects through their own digests, so
// equal objects have equal digests in any dump. The encoder and the JSON writer find
// repeated objects by that digest.

// sealer seals pool objects. Its fields are buffers that it reuses.
type sealer struct {
	text    []byte
	content []byte
}

func newString(text string) *String {
	s := &String{entry{kind: kindString, text: text, cost: int32(len(text)), digest: xxh3.HashString128(text)}}
	s.self = s
	return s
}

func (s *sealer) seal(o Object) (err error) {
	s.text, s.content = s.text[:0], s.content[:0]
	e := o.pooled()
	extraCost := 0
	switch o := o.(type) {
	case *Class:
		s.class(o)
	case *Enum:
		if o.Ordinal < 0 || int(o.Ordinal) >= len(o.Class.Constants) {
			return fmt.Errorf("enum %s has no constant %d", o.Class.Name, o.Ordinal)
		}
		e.kind, e.text = kindEnum, o.Class.Constants[o.Ordinal]
		s.object(&o.Class.entry)
		s.ints(o.Ordinal)
	case *Signature:
		e.kind = kindSignature
		s.strings(o.Params...)
		s.strings(o.Returns)
		s.text = appendParams(s.text, o.Params)
		s.text = append(s.text, java.TypeName(o.Returns)...)
	case *Method:
		s.method(o)
	case *Field:
		e.kind, e.text = kindField, o.Class.Name+"."+o.Name
		s.object(&o.Class.entry)
		s.strings(o.Name, o.Type)
		s.ints(o.Modifiers)
		extraCost = len(o.Type)
	case *NodeClass:
		s.nodeClass(o)
		extraCost = len(s.content)
	case *NodeRef:
		e.kind, e.text = kindNode, strconv.Itoa(int(o.ID))+"-"+o.Class.short
		s.object(&o.Class.entry)
		s.ints(o.ID)
		extraCost = len(o.Class.Name)
	case *Position:
		if extraCost, err = s.position(o); err != nil {
			return err
		}
	}
	if len(s.text) > 0 {
		e.text = string(s.text)
	}
	if len(e.text)+extraCost > maxString {
		return fmt.Errorf("a pool entry's text is over the limit of %d bytes", maxString)
	}
	e.self = o
	e.cost = int32(len(e.text) + extraCost)
	e.digest = xxh3.Hash128Seed(s.content, uint64(e.kind))
	e.weight = int32(min(len(s.content)+len(e.text), math.MaxInt32))
	return nil
}

func (s *sealer) class(c *Class) {
	c.kind, c.text = kindClass, c.Name
	s.flag(c.IsEnum)
	s.strings(c.Name)
	s.strings(c.Constants...)
}

func (s *sealer) method(m *Method) {
	m.kind = kindMethod
	s.object(&m.Class.entry)
	s.object(&m.Signature.entry)
	s.strings(m.Name)
	s.ints(m.Modifiers)
	s.flag(m.Code != nil)
	s.content = append(s.content, m.Code...)
	s.text = appendQualified(s.text, m.Class.Name, m.Name)
	s.text = appendParams(s.text, m.Signature.Params)
}

func (s *sealer) nodeClass(c *NodeClass) {
	c.kind, c.text = kindNodeClass, c.Name
	c.short = ShortName(c.Name)
	c.ast = strings.Contains(c.Name, "TruffleAST")
	s.strings(c.Name, c.Template)
	for _, ports := range [][]Port{c.Inputs, c.Successors} {
		s.ints(int32(len(ports)))
		for _, port := range ports {
			s.strings(port.Name)
			s.flag(port.List)
			s.flag(port.Type != nil)
			if port.Type != nil {
				s.object(&port.Type.entry)
			}
		}
	}
}

func (s *sealer) position(p *Position) (extraCost int, err error) {
	p.kind = kindPosition
	s.flag(p.Method != nil)
	if p.Method != nil {
		s.object(&p.Method.entry)
	}
	s.flag(p.Caller != nil)
	if p.Caller != nil {
		s.object(&p.Caller.entry)
		p.depth, p.stackSize = p.Caller.depth, p.Caller.stackSize
	}
	s.ints(p.BCI)
	for _, l := range p.Locations {
		s.strings(l.URI, l.Language)
		s.ints(l.Line, l.Start, l.End)
	}
	s.text = appendFrame(s.text, p)
	p.depth++
	p.stackSize += len(s.text)
	if p.depth > maxFrames || p.stackSize > maxString {
		return 0, fmt.Errorf("an inlining stack is over the limit of %d frames or %d bytes", maxFrames, maxString)
	}
	for guest := range p.Guests() {
		extraCost = len(guest.Language) + len(guest.URI)
		break
	}
	return extraCost + (p.stackSize+len(s.content))/stackDiscount, nil
}

func (s *sealer) strings(texts ...string) {
	for _, text := range texts {
		s.ints(int32(len(text)))
		s.content = append(s.content, text...)
	}
}

func (s *sealer) ints(numbers ...int32) {
	for _, n := range numbers {
		s.content = binary.LittleEndian.AppendUint32(s.content, uint32(n))
	}
}

func (s *sealer) flag(set bool) { s.content = append(s.content, byteOf(set)) }

func (s *sealer) object(e *entry) {
	s.content = binary.LittleEndian.AppendUint64(s.content, e.digest.Lo)
	s.content = binary.LittleEndian.AppendUint64(s.content, e.digest.Hi)
}

func byteOf(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// The text of parameters, qualified names and stack frames is in Java's usual notation.

func appendParams(dst []byte, params []string) []byte {
	dst = append(dst, '(')
	for i, param := range params {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = append(dst, java.TypeName(param)...)
	}
	return append(dst, ')')
}

func appendQualified(dst []byte, class, name string) []byte {
	dst = append(dst, class...)
	dst = append(dst, '.')
	return append(dst, name...)
}

// appendFrame appends a frame as a stack trace has it, and its bytecode index.
func appendFrame(dst []byte, p *Position) []byte {
	if p.Method == nil {
		dst = append(dst, '?')
	} else {
		dst = appendQualified(dst, p.Method.Class.Name, p.Method.Name)
	}
	dst = appendJavaLocation(append(dst, '('), p.Locations)
	return strconv.AppendInt(append(dst, ") bci="...), int64(p.BCI), 10)
}

func appendJavaLocation(dst []byte, locations []Location) []byte {
	for _, l := range locations {
		if l.Language != javaLanguage {
			continue
		}
		dst = append(dst, l.Path()...)
		if l.Line >= 0 {
			dst = strconv.AppendInt(append(dst, ':'), int64(l.Line), 10)
		}
		return dst
	}
	return append(dst, unknownSource...)
}
