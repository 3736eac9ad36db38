package bgv

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"bgvfs/internal/text/java"
)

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
	if c.IsEnum {
		c.ordinals = make(map[string]int32, len(c.Constants))
		for i, name := range slices.Backward(c.Constants) {
			c.ordinals[name] = int32(i)
		}
	}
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
