package bgv

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// This file parses groups, graphs, nodes and properties; pool.go parses the pool
// references among them. A graph is its title, its properties, its nodes and its
// blocks. A node is its id, its class, a flag, its properties, and then node ids for
// each port of its class, so a node cannot even be skipped without knowing its class.

// parser turns the bytes of one record into values. One goroutine uses it at a time.
//
// After an entry is defined, a parser writes to it in only two cases: it sets users and
// indirect if batch is set, and it sets reached if that differs from reading. Both
// happen only in the parser of a stream, which shares no entries with other parsers. An
// Archive's parsers have no batch, and reading and reached are always 0 for them. They
// can therefore share entries without a lock.
type parser struct {
	cursor
	version Version
	pool    pool
	sealer  sealer
	arenas  arenas

	charged, allowed int64    // this record's charges and their limit (see limits.go)
	reading          uint32   // numbers a stream's attempts at a record; 0 in an Archive
	named            int      // bytes of names in the definition being read
	lacksLink        bool     // the definition being read needs an entry that is spoiled
	spoiled          spoilage // the bad references in this record
	standIns         []*entry // the strings that replace those references
	poolDepth        int
	subgraphDepth    int
	guestLanguage    string
	locationBuffer   []Location // scratch
	doubles          *[64]Value

	// A scan sets these, to record what is defined and used.
	log   *definitionLog
	batch *batch
	// from is set to read a definition back from the log.
	from *definitions
	// sharesEntries is set in the parsers of an Archive.
	sharesEntries bool
	// sharing is set by a Follower.
	sharing *sharing
}

func (p *parser) start(data []byte, allowed int64) {
	p.cursor = cursor{data: data}
	p.charged = 0
	p.allowed = allowed
	p.spoiled = spoilage{}
	p.standIns = nil
}

// use reads a pool reference outside a definition, and charges the record for the
// entry's text. It returns nil for null and after an error.
func (p *parser) use() *entry {
	// Nearly all references are to entries that are already defined.
	if b := p.data[p.pos:]; len(b) >= 3 && p.batch == nil {
		if e := referredTo(b, p.pool.slots); e != nil {
			p.pos += 3
			p.charged += int64(e.cost)
			p.reach(e)
			return e
		}
	}
	e := p.reference()
	if e != nil {
		p.reach(e)
		p.charge(int64(e.cost))
	}
	return e
}

// referredTo returns the entry that the first three bytes of data refer to, if its slot
// is filled and of the stated kind. It returns nil for anything else, which the caller
// must leave to parser.reference.
func referredTo(data []byte, slots []*entry) *entry {
	if slot := int(binary.BigEndian.Uint16(data[1:])); slot < len(slots) {
		if e := slots[slot]; e != nil && e.kind == poolKind(data[0]) {
			return e
		}
	}
	return nil
}

func (p *parser) name() string {
	if e := p.use(); e != nil {
		return e.text
	}
	return ""
}

// key reads a property's key. It returns nil only after an error.
func (p *parser) key() *entry {
	e := p.use()
	switch {
	case e == nil && p.err == nil:
		p.failf("a property's key is null")
	case e != nil && (e.kind == kindPosition || e.kind == kindNodeClass):
		p.failf("a property's key is a %v", e.kind)
		return nil
	}
	return e
}

func (p *parser) object() Value {
	if e := p.use(); e != nil {
		return e.self
	}
	return nil
}

func (p *parser) group() *Group {
	return &Group{Name: p.name(), ShortName: p.name(), Method: optional[*Method](p, p.use(), kindMethod), BCI: p.i32(), Props: p.props()}
}

func (p *parser) graph() *Graph {
	g := p.graphHeader()
	p.body(g)
	return g
}

func (p *parser) graphHeader() *Graph {
	if p.version.Major < sinceTitleArgs {
		return splitOldTitle(p.name())
	}
	g := &Graph{ID: p.i32(), Format: string(p.bytes())}
	for n := p.count(1); n > 0 && p.err == nil; n-- {
		g.Args = append(g.Args, p.value())
	}
	return g
}

// splitOldTitle takes the id from the "3: Title" of versions 1.0 and 2.0.
func splitOldTitle(title string) *Graph {
	prefix, rest, found := strings.Cut(title, ": ")
	if id, err := strconv.ParseInt(prefix, 10, 32); found && err == nil {
		return &Graph{ID: int32(id), Format: rest}
	}
	return &Graph{ID: -1, Format: title}
}

// These are the fewest bytes that a node, a block and a property take in a dump.
const (
	minNodeSize  = 10
	minBlockSize = 12
	minPropSize  = 4
)

func (p *parser) body(g *Graph) {
	g.Props = p.props()
	if p.sharing != nil && p.subgraphDepth == 0 {
		g.Nodes = p.sharedNodes(p.count(minNodeSize), p.sharing)
	} else {
		g.Nodes = p.arenas.nodes.carve(p.count(minNodeSize))
		for i := 0; i < len(g.Nodes) && p.err == nil; i++ {
			p.node(&g.Nodes[i])
		}
	}
	g.Blocks = make([]Block, p.count(minBlockSize))
	for i := 0; i < len(g.Blocks) && p.err == nil; i++ {
		g.Blocks[i] = Block{ID: p.i32(), Nodes: p.ids(p.count(4)), Successors: p.ids(p.count(4))}
	}
}

func (p *parser) node(n *Node) {
	n.ID = p.i32()
	n.Class = required[*NodeClass](p, p.use(), kindNodeClass)
	if n.Class == nil {
		return
	}
	n.HasPredecessor = p.u8() != 0
	n.Props = p.props()
	n.Inputs = p.edges(n.Class.Inputs)
	n.Successors = p.edges(n.Class.Successors)
}

func (p *parser) edges(ports []Port) [][]int32 {
	edges := p.arenas.ports.carve(len(ports))
	for i := range ports {
		n := 1
		if ports[i].List {
			n = p.fits(p.u16(), 4)
		}
		edges[i] = p.ids(n)
	}
	return edges
}

func (p *parser) ids(n int) []int32 {
	data := p.take(4 * n)
	ids := p.arenas.ids.carve(len(data) / 4)
	for i := range ids {
		ids[i] = int32(binary.BigEndian.Uint32(data[4*i:]))
	}
	return ids
}

func (p *parser) propCount() int {
	n := p.u16()
	if n == wideProps && p.version.Major >= sinceWideProps {
		n = int(p.i32())
	}
	return p.fits(n, minPropSize)
}

func (p *parser) props() Props {
	props := p.arenas.props.carve(p.propCount())
	for left := props; len(left) > 0 && p.err == nil; left = left[1:] {
		if p.batch == nil {
			left = p.commonProps(left)
			if len(left) == 0 {
				break
			}
		}
		if key := p.key(); key != nil {
			left[0] = Prop{Key: key.text, Value: p.value()}
		}
	}
	p.charge(0) // checks what the fast paths have added
	return props
}

// longestCommonProp is a key, a tag and a double.
const longestCommonProp = 12

// commonProps is the fast path of decoding. It fills in properties while they have a
// usual type and define no pool entry, and returns the properties still to be read.
func (p *parser) commonProps(left Props) Props {
	data := p.data[p.pos:]
	slots := p.pool.slots
	cost := int64(0)
common:
	for ; len(left) > 0 && len(data) >= longestCommonProp; left = left[1:] {
		key := referredTo(data, slots)
		if key == nil || key.kind != kindString {
			break
		}
		var value Value
		switch tag := data[3]; tag {
		case tagPool:
			if e := referredTo(data[4:], slots); e != nil {
				p.reach(e)
				value = e.self
				data = data[7:]
				cost += int64(e.cost)
			} else if poolKind(data[4]) == kindNull {
				data = data[5:]
			} else {
				break common
			}
		case tagInt:
			value, data = Int(binary.BigEndian.Uint32(data[4:])), data[8:]
		case tagDouble:
			value, data = p.double(binary.BigEndian.Uint64(data[4:])), data[12:]
		case tagTrue, tagFalse:
			value, data = Bool(tag == tagTrue), data[4:]
		default:
			break common
		}
		left[0] = Prop{key.text, value}
		cost += int64(key.cost)
	}
	p.pos = len(p.data) - len(data)
	p.charged += cost
	return left
}

// double returns a Double as a Value. Putting a float in an interface allocates, and
// most nodes repeat a few frequencies, so recent Values are kept in a small hash table.
func (p *parser) double(bits uint64) Value {
	if p.doubles == nil {
		p.doubles = new([64]Value)
	}
	recent := &p.doubles[bits*0x9E3779B97F4A7C15>>58]
	if f, set := (*recent).(Double); !set || math.Float64bits(float64(f)) != bits {
		*recent = Double(math.Float64frombits(bits))
	}
	return *recent
}

func (p *parser) value() Value {
	switch tag := p.u8(); tag {
	case tagPool:
		return p.object()
	case tagInt:
		return Int(p.i32())
	case tagLong:
		return Long(p.u64())
	case tagDouble:
		return Double(math.Float64frombits(p.u64()))
	case tagFloat:
		return Float(math.Float32frombits(uint32(p.i32())))
	case tagTrue, tagFalse:
		return Bool(tag == tagTrue)
	case tagArray:
		return p.array()
	case tagSubgraph:
		g := &Graph{}
		p.nested(func() { p.body(g) })
		return g
	default:
		p.failf("unknown value tag %d", tag)
		return nil
	}
}

func (p *parser) nested(subgraph func()) {
	p.subgraphDepth++
	if p.subgraphDepth > maxSubgraphDepth {
		p.failf("subgraphs nest deeper than the limit of %d", maxSubgraphDepth)
	} else {
		subgraph()
	}
	p.subgraphDepth--
}

func (p *parser) array() Value {
	switch tag := p.u8(); tag {
	case tagInt:
		return Ints(elements(p, 4, p.i32))
	case tagDouble:
		return Doubles(elements(p, 8, func() float64 { return math.Float64frombits(p.u64()) }))
	case tagPool:
		return List(elements(p, 1, p.object))
	default:
		p.failf("unknown array element tag %d", tag)
		return nil
	}
}

func elements[E any](p *parser, size int, read func() E) []E {
	n, present := p.nullableCount(size)
	if !present {
		return nil
	}
	all := make([]E, n)
	for i := 0; i < n && p.err == nil; i++ {
		all[i] = read()
	}
	return all
}

// cursor reads big-endian fields from a slice. It keeps its first error, and every read
// after that returns zero, so a parser need only check for errors in loops. Running out
// of bytes is io.ErrUnexpectedEOF.
type cursor struct {
	data   []byte
	pos    int
	err    error
	errPos int
	// claimed is the least number of bytes needed by the items of all counts read so
	// far. It must not exceed len(data), or nested counts could each allocate memory on
	// the strength of the same bytes.
	claimed int
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err, c.errPos = err, c.pos
	}
	c.pos = len(c.data)
}

func (c *cursor) failf(format string, args ...any) { c.fail(fmt.Errorf(format, args...)) }

func (c *cursor) left() int { return len(c.data) - c.pos }

func (c *cursor) take(n int) []byte {
	if n > c.left() {
		c.fail(io.ErrUnexpectedEOF)
		return nil
	}
	c.pos += n
	return c.data[c.pos-n : c.pos]
}

func (c *cursor) u8() byte {
	if c.left() < 1 {
		c.fail(io.ErrUnexpectedEOF)
		return 0
	}
	c.pos++
	return c.data[c.pos-1]
}

func (c *cursor) u16() int {
	if c.left() < 2 {
		c.fail(io.ErrUnexpectedEOF)
		return 0
	}
	c.pos += 2
	return int(binary.BigEndian.Uint16(c.data[c.pos-2:]))
}

func (c *cursor) i32() int32 {
	if c.left() < 4 {
		c.fail(io.ErrUnexpectedEOF)
		return 0
	}
	c.pos += 4
	return int32(binary.BigEndian.Uint32(c.data[c.pos-4:]))
}

func (c *cursor) u64() uint64 { return uint64(c.i32())<<32 | uint64(uint32(c.i32())) }

// fits checks a count before memory is allocated for it. It returns n if n items of at
// least size bytes each can follow. Otherwise it fails the cursor and returns 0.
func (c *cursor) fits(n, size int) int {
	switch {
	case n < 0:
		c.failf("negative count %d", n)
	case n*size > maxRecord:
		c.failf("a count of %d is over the limit of %d MiB for one graph", n, maxRecord>>20)
	case n*size > c.left() || c.claimed+n*size > len(c.data):
		c.fail(io.ErrUnexpectedEOF)
	default:
		c.claimed += n * size
		return n
	}
	return 0
}

// nullableCount reads a 32-bit count, of which -1 means null.
func (c *cursor) nullableCount(size int) (n int, present bool) {
	n = int(c.i32())
	if n == -1 {
		return 0, false
	}
	return c.fits(n, size), true
}

func (c *cursor) count(size int) int {
	n, _ := c.nullableCount(size)
	return n
}

// bytes reads a counted string, or nil for null.
func (c *cursor) bytes() []byte {
	n := int(c.i32())
	if n > maxString {
		c.failf("a string of %d bytes is over the limit of %d MiB", n, maxString>>20)
	}
	if n == -1 {
		return nil
	}
	return c.take(c.fits(n, 1))
}

// arena hands out small slices of a few large allocations, so that decoding a graph
// does not allocate for each node.
type arena[T any] struct {
	chunk []T
	used  int
}

// carve returns n elements, which may hold old values after a recycle.
func (a *arena[T]) carve(n int) []T {
	if n > len(a.chunk)-a.used {
		a.chunk = make([]T, max(n, len(a.chunk)*3/2, 16))
		a.used = 0
	}
	a.used += n
	return a.chunk[a.used-n : a.used : a.used]
}

type arenas struct {
	nodes arena[Node]
	props arena[Prop]
	ports arena[[]int32]
	ids   arena[int32]
}

// recycle makes the arenas' memory available again. All graphs decoded with it become
// invalid.
func (a *arenas) recycle() { a.nodes.used, a.props.used, a.ports.used, a.ids.used = 0, 0, 0, 0 }
