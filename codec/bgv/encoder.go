package bgv

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// This file writes records in the layout that parser.go and pool.go read. If the chosen
// version has no way to hold a value, the encoder fails with an error that names the
// value and the version that it needs.

// encoder writes records in one version. It keeps its first error, and writes nothing
// to w after that.
type encoder struct {
	w       io.Writer
	version Version
	out     []byte
	err     error
	pool    writerPool
	depth   int // open groups
	graphs  int
}

const flushBytes = 256 << 10

func newEncoder(w io.Writer, version Version) *encoder {
	return &encoder{w: w, version: version, out: append([]byte(Magic), version.Major, version.Minor), err: version.check()}
}

func (e *encoder) cannotHold(what string, since uint8) {
	if e.err == nil {
		e.err = fmt.Errorf("BGV %v cannot hold %s, which needs %d.0 or later", e.version, what, since)
	}
}

// within calls write, and prefixes any error that it causes with a description such as
// "node 4".
func (e *encoder) within(describe func() string, write func()) {
	if e.err != nil {
		return
	}
	write()
	if e.err != nil {
		e.err = fmt.Errorf("%s: %w", describe(), e.err)
	}
}

func (e *encoder) u8(b byte)    { e.out = append(e.out, b) }
func (e *encoder) i32(n int32)  { e.out = binary.BigEndian.AppendUint32(e.out, uint32(n)) }
func (e *encoder) u64(n uint64) { e.out = binary.BigEndian.AppendUint64(e.out, n) }
func (e *encoder) count(n int)  { e.i32(int32(n)) }

func (e *encoder) u16(n int, what string) {
	if n > math.MaxUint16 && e.err == nil {
		e.err = fmt.Errorf("BGV cannot hold %d %s: the most is %d", n, what, math.MaxUint16)
	}
	e.out = binary.BigEndian.AppendUint16(e.out, uint16(n))
}

func (e *encoder) str(s string) {
	e.count(len(s))
	e.out = append(e.out, s...)
}

func (e *encoder) flush(atLeast int) {
	if len(e.out) >= atLeast && e.err == nil {
		_, e.err = e.w.Write(e.out)
		e.out = e.out[:0]
	}
}

// closeGroups leaves depth groups open.
func (e *encoder) closeGroups(depth int) {
	for ; e.depth > depth; e.depth-- {
		e.u8(tokenClose)
	}
}

func (e *encoder) finish() error {
	e.closeGroups(0)
	e.flush(0)
	return e.err
}

func (e *encoder) document(props Props) {
	if len(props) == 0 {
		return
	}
	if e.version.Major < sinceDocuments {
		e.cannotHold(fmt.Sprintf("the document property %.80q", props[0].Key), sinceDocuments)
	}
	e.u8(tokenDocument)
	e.props(props)
}

func (e *encoder) group(g *Group) {
	e.within(func() string { return fmt.Sprintf("group %.80q", g.Name) }, func() {
		e.u8(tokenGroup)
		e.pooledString(g.Name)
		e.pooledString(g.ShortName)
		nullable(e, g.Method)
		e.i32(g.BCI)
		e.props(g.Props)
	})
	e.depth++
	e.flush(flushBytes)
}

func (e *encoder) graph(g *Graph) {
	e.within(func() string { return fmt.Sprint("graph ", e.graphs) }, func() {
		e.u8(tokenGraph)
		e.graphHeader(g)
		e.body(g)
	})
	e.graphs++
	e.flush(flushBytes)
}

func (e *encoder) graphHeader(g *Graph) {
	if e.version.Major < sinceTitleArgs {
		// In old versions the id is part of the title, and IGV reads any text before a
		// colon as the id. A title that has a colon therefore needs an id before it,
		// even -1.
		title := g.Title()
		if g.ID != -1 || strings.Contains(title, ":") {
			title = strconv.Itoa(int(g.ID)) + ": " + title
		}
		e.pooledString(title)
		return
	}
	e.i32(g.ID)
	e.str(g.Format)
	e.count(len(g.Args))
	for _, arg := range g.Args {
		e.value(arg)
	}
}

func (e *encoder) body(g *Graph) {
	e.props(g.Props)
	e.count(len(g.Nodes))
	for i := range g.Nodes {
		n := &g.Nodes[i]
		e.within(func() string { return fmt.Sprint("node ", n.ID) }, func() { e.node(n) })
	}
	e.count(len(g.Blocks))
	for _, block := range g.Blocks {
		e.i32(block.ID)
		e.count(len(block.Nodes))
		e.ids(block.Nodes)
		e.count(len(block.Successors))
		e.ids(block.Successors)
	}
}

func (e *encoder) node(n *Node) {
	e.i32(n.ID)
	e.object(n.Class)
	e.u8(byteOf(n.HasPredecessor))
	e.props(n.Props)
	e.edges(n.Class.Inputs, n.Inputs)
	e.edges(n.Class.Successors, n.Successors)
}

func (e *encoder) edges(ports []Port, edges [][]int32) {
	for i, port := range ports {
		if port.List {
			e.u16(len(edges[i]), "edges in one list")
		}
		e.ids(edges[i])
	}
}

func (e *encoder) ids(ids []int32) {
	for _, id := range ids {
		e.i32(id)
	}
}

func (e *encoder) props(props Props) {
	switch {
	case len(props) >= wideProps && e.version.Major >= sinceWideProps:
		e.u16(wideProps, "properties")
		e.count(len(props))
	case len(props) > wideProps:
		e.cannotHold(fmt.Sprint(len(props), " properties in one place"), sinceWideProps)
	default:
		e.u16(len(props), "properties")
	}
	for _, prop := range props {
		e.pooledString(prop.Key)
		e.within(func() string { return fmt.Sprintf("property %.80q", prop.Key) }, func() { e.value(prop.Value) })
	}
}

func (e *encoder) value(v Value) {
	switch v := v.(type) {
	case Int:
		e.u8(tagInt)
		e.i32(int32(v))
	case Long:
		e.u8(tagLong)
		e.u64(uint64(v))
	case Double:
		e.u8(tagDouble)
		e.u64(math.Float64bits(float64(v)))
	case Float:
		e.u8(tagFloat)
		e.i32(int32(math.Float32bits(float32(v))))
	case Bool:
		e.u8(tagFalse - byteOf(bool(v)))
	case Ints:
		writeArray(e, tagInt, v, e.i32)
	case Doubles:
		writeArray(e, tagDouble, v, func(f float64) { e.u64(math.Float64bits(f)) })
	case List:
		writeArray(e, tagPool, v, e.object)
	case *Graph:
		e.u8(tagSubgraph)
		e.body(v)
	default:
		e.u8(tagPool)
		e.object(v)
	}
}

func writeArray[E any](e *encoder, tag byte, elements []E, write func(E)) {
	e.out = append(e.out, tagArray, tag)
	if elements == nil {
		e.count(-1)
		return
	}
	e.count(len(elements))
	for _, element := range elements {
		write(element)
	}
}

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
