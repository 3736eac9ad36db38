package bgv

import (
	"cmp"
	"fmt"

	"github.com/zeebo/xxh3"
)

// The encoder keeps a model of the pool that a reader will have. It looks an object up
// by the digest of its content. If a slot holds the object, the encoder writes a
// reference to the slot. Otherwise it defines the object in the next slot, and starts
// again from the first slot after the last.

// writerSlots is the size of Graal's own pool, so every reader of BGV accepts that many
// slots.
const writerSlots = 8000

// writerPool finds entries by content, and reuses slots in turn.
type writerPool struct {
	slots    map[xxh3.Uint128]uint16
	contents []xxh3.Uint128 // by slot
	next     int
}

// claim returns the next slot in turn, and forgets the entry that it held.
func (p *writerPool) claim() uint16 {
	slot := uint16(p.next)
	p.next = (p.next + 1) % writerSlots
	if int(slot) == len(p.contents) {
		p.contents = append(p.contents, xxh3.Uint128{})
	}
	delete(p.slots, p.contents[slot])
	return slot
}

// store fills a slot after the entry's fields are written, which is also when a reader
// fills it. If those fields defined enough entries to go round the whole pool, one of
// them holds this slot and is evicted.
func (p *writerPool) store(slot uint16, content xxh3.Uint128) {
	if p.slots == nil {
		p.slots = map[xxh3.Uint128]uint16{}
	}
	delete(p.slots, p.contents[slot])
	p.slots[content] = slot
	p.contents[slot] = content
}

func (e *encoder) pooled(kind poolKind, content xxh3.Uint128, fields func()) {
	if slot, known := e.pool.slots[content]; known {
		e.out = append(e.out, byte(kind), byte(slot>>8), byte(slot))
		return
	}
	slot := e.pool.claim()
	e.out = append(e.out, byte(kindNew), byte(slot>>8), byte(slot), byte(kind))
	fields()
	e.pool.store(slot, content)
	e.flush(flushBytes)
}

func (e *encoder) pooledString(s string) {
	e.pooled(kindString, xxh3.HashString128(s), func() { e.str(s) })
}

// nullable writes a pointer that may be nil. Passed directly to encoder.object, a nil
// pointer would be a Value that is not nil.
func nullable[T any, P interface {
	*T
	Value
}](e *encoder, object P) {
	if object == nil {
		e.object(nil)
	} else {
		e.object(object)
	}
}

func (e *encoder) object(v Value) {
	if v == nil || e.err != nil {
		e.u8(byte(kindNull))
		return
	}
	entry := v.(Object).pooled()
	e.pooled(entry.kind, entry.digest, func() { e.fields(v) })
}

func (e *encoder) fields(v Value) {
	switch o := v.(type) {
	case *String:
		e.str(o.text)
	case *Enum:
		e.object(o.Class)
		e.i32(o.Ordinal)
	case *Class:
		e.class(o)
	case *Method:
		e.method(o)
	case *Field:
		e.object(o.Class)
		e.pooledStrings(o.Name, o.Type)
		e.i32(o.Modifiers)
	case *Signature:
		e.u16(len(o.Params), "parameters")
		e.pooledStrings(o.Params...)
		e.pooledString(o.Returns)
	case *NodeClass:
		e.nodeClass(o)
	case *Position:
		e.position(o)
	case *NodeRef:
		if e.version.Major < sinceNodeRefs {
			e.cannotHold("the node "+o.text+" as a value", sinceNodeRefs)
		}
		e.i32(o.ID)
		e.object(o.Class)
	}
}

func (e *encoder) pooledStrings(texts ...string) {
	for _, text := range texts {
		e.pooledString(text)
	}
}

func (e *encoder) class(c *Class) {
	e.str(c.Name)
	e.u8(byteOf(c.IsEnum))
	if c.IsEnum {
		e.count(len(c.Constants))
		e.pooledStrings(c.Constants...)
	}
}

func (e *encoder) method(m *Method) {
	e.object(m.Class)
	e.pooledString(m.Name)
	e.object(m.Signature)
	e.i32(m.Modifiers)
	if m.Code == nil {
		e.count(-1)
	} else {
		e.str(string(m.Code))
	}
}

func (e *encoder) nodeClass(c *NodeClass) {
	if e.version.Major < sinceTitleArgs {
		e.str(c.Name)
	} else {
		class := &Class{Name: c.Name}
		e.err = cmp.Or(e.err, new(sealer).seal(class))
		e.object(class)
	}
	e.str(c.Template)
	for side, ports := range [][]Port{c.Inputs, c.Successors} {
		e.u16(len(ports), "ports")
		for _, port := range ports {
			e.u8(byteOf(port.List))
			e.pooledString(port.Name)
			if side == 0 {
				nullable(e, port.Type)
			}
		}
	}
}

func (e *encoder) position(p *Position) {
	if e.version.Major < sincePositions {
		e.cannotHold("the source position "+p.text, sincePositions)
	}
	nullable(e, p.Method)
	e.i32(p.BCI)
	switch {
	case e.version.Major >= sinceLocations:
		for _, l := range p.Locations {
			e.pooledString(l.URI)
			e.str(l.Language)
			e.ids([]int32{l.Line, l.Start, l.End})
		}
		e.object(nil)
	case len(p.Locations) == 0:
		e.object(nil)
	default:
		for i, l := range p.Locations {
			if i > 0 || l.Language != javaLanguage || l.Start != -1 || l.End != -1 {
				e.cannotHold(fmt.Sprintf("the location %s", l.AppendText(nil)), sinceLocations)
			}
		}
		e.pooledString(p.Locations[0].URI)
		e.i32(p.Locations[0].Line)
	}
	nullable(e, p.Caller)
}
