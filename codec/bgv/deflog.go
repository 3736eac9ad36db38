package bgv

import (
	"encoding/binary"
	"strconv"
	"sync"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/codec/internal/pack"
)

// The definition log stores every pool entry of a dump under an id. Unlike a slot, an
// id is never reused. A logged entry is the dump's major version and the bytes of the
// definition, with each link replaced by the linked entry's id plus one, or by 0 for
// null. Any entry can therefore be rebuilt from the log alone.
//
// Entries are stored in chunks. An id is the chunk's number times chunkEntries, plus
// the entry's index in the chunk. A chunk that is stored before it is full leaves a gap
// in the ids.
const (
	chunkEntries = 512
	chunkBytes   = 128 << 10
)

func chunkKey(n int) string { return "d" + strconv.Itoa(n) }

// definitionLog writes the log while a parser reads definitions. The parser calls begin
// and end around a definition, and copyUpTo and link around each link in it.
// Definitions nest, so the unfinished ones form a stack.
type definitionLog struct {
	sink   codec.Sink
	err    error
	nextID int
	chunk  pack.Writer
	open   []byte // the unfinished definitions, outermost first
	copied int    // the parser's bytes before this position need no more copying
}

func (l *definitionLog) begin(c *cursor, version Version) (mark int) {
	l.open = append(l.open, version.Major)
	l.copied = c.pos
	return len(l.open) - 1
}

func (l *definitionLog) copyUpTo(c *cursor) {
	if c.err == nil {
		l.open = append(l.open, c.data[l.copied:c.pos]...)
	}
}

func (l *definitionLog) link(e *entry, c *cursor) {
	id := 0 // null
	if e != nil {
		id = e.id + 1
	}
	l.open = binary.AppendUvarint(l.open, uint64(id))
	l.copied = c.pos
}

func (l *definitionLog) end(e *entry, mark int, c *cursor) {
	l.copyUpTo(c)
	l.chunk.Int(len(l.open) - mark)
	l.chunk = append(l.chunk, l.open[mark:]...)
	l.open = l.open[:mark]
	l.number(e)
}

// addString logs a string that the dump does not define: the replacement for a bad
// reference.
func (l *definitionLog) addString(e *entry, version Version) {
	fields := binary.BigEndian.AppendUint32([]byte{version.Major, byte(kindString)}, uint32(len(e.text)))
	l.chunk.Text(string(fields) + e.text)
	l.number(e)
}

func (l *definitionLog) number(e *entry) {
	e.id = l.nextID
	l.nextID++
	if l.nextID%chunkEntries == 0 || len(l.chunk) >= chunkBytes {
		l.flush()
	}
}

func (l *definitionLog) flush() {
	if len(l.chunk) == 0 {
		return
	}
	n := (l.nextID - 1) / chunkEntries
	if l.err == nil {
		l.err = l.sink.Put(chunkKey(n), l.chunk)
	}
	l.chunk = l.chunk[:0]
	l.nextID = (n + 1) * chunkEntries
}

// definitions reads the log back, making each object when it is first needed.
type definitions struct {
	// mu guards loaded and the entries of every chunk. An entry is complete before
	// mu is released, and never changes after. The cache's locks are taken under mu.
	mu     sync.Mutex
	get    func(key string) ([]byte, error)
	chunks *cache.Table[int, *chunk]
	// areForScan is set if a scan will write to the entries, which then need their ids and are its own.
	areForScan bool
	loaded     map[int]*chunk // during one call of entries, so that eviction cannot cause repeated work
}

type chunk struct {
	raw []byte
	// starts has the offset in raw of each definition.
	starts  []uint32
	entries []*entry
}

// entries returns the objects with the given ids.
func (d *definitions) entries(ids []int, dst []*entry) ([]*entry, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.loaded = map[int]*chunk{}
	defer func() { d.loaded = nil }()
	for _, id := range ids {
		e, err := d.entry(id)
		if err != nil {
			return nil, err
		}
		dst = append(dst, e)
	}
	return dst, nil
}

// linkParsers are reused for their scratch space. Reading an entry reads those
// it links to, so each level of that recursion needs a parser of its own.
var linkParsers = sync.Pool{New: func() any { return new(parser) }}

// entry returns the entry with an id, and parses it if this is its first use. The
// caller holds d.mu, as do the callers of link and chunk.
func (d *definitions) entry(id int) (*entry, error) {
	c, err := d.chunk(id / chunkEntries)
	if err != nil {
		return nil, err
	}
	index := id % chunkEntries
	if index < 0 || index >= len(c.starts) {
		return nil, pack.ErrMalformed
	}
	if c.entries[index] == nil {
		p := linkParsers.Get().(*parser)
		defer linkParsers.Put(p)
		r := pack.Reader{Data: c.raw[c.starts[index]:]}
		p.start(r.Text(), maxRecordExpansion)
		p.from = d
		p.sharesEntries = !d.areForScan
		p.version.Major = p.u8()
		e := p.definition()
		p.from = nil
		if p.err != nil {
			return nil, p.err
		}
		if d.areForScan {
			e.id = id
		}
		c.entries[index] = e
	}
	return c.entries[index], nil
}

func (d *definitions) link(c *cursor) *entry {
	id, size := binary.Uvarint(c.data[c.pos:])
	if size <= 0 {
		c.fail(pack.ErrMalformed)
		return nil
	}
	c.pos += size
	if id == 0 {
		return nil
	}
	e, err := d.entry(int(id - 1))
	if err != nil {
		c.fail(err)
	}
	return e
}

// objectSize is about what a decoded entry takes, apart from its bytes.
const objectSize = 320

func (d *definitions) chunk(n int) (*chunk, error) {
	if c := d.loaded[n]; c != nil {
		return c, nil
	}
	c, err := d.chunks.Get(n, func() (*chunk, int, error) {
		data, err := d.get(chunkKey(n))
		if err != nil {
			return nil, 0, err
		}
		c := &chunk{raw: data, starts: make([]uint32, 0, chunkEntries)}
		r := pack.Reader{Data: data}
		for ; r.More(); r.Text() {
			c.starts = append(c.starts, uint32(len(data)-len(r.Data)))
		}
		c.entries = make([]*entry, len(c.starts))
		return c, 3*len(data) + objectSize*len(c.starts), r.Err
	})
	d.loaded[n] = c
	return c, err
}
