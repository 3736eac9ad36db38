package bgv

import (
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/codec/internal/pack"
)

// This file decodes one record of a scanned dump. The record's row in the catalogue
// gives its bytes, its batch, and its bit in that batch. The batch's uses give the id
// and slot of each pool entry that has this bit set. Entries that earlier records
// defined are fetched from the definition log and put in their slots. The parser then
// sees the pool as it would in a sequential read, and defines the record's own entries
// itself.

// Archive decodes any record of a scanned dump without reading the others. It is safe
// for concurrent use: each call has its own parser and pool, and calls only read the
// pool entries that they share.
type Archive struct {
	definitions definitions
	uses        *cache.Table[int, []poolUse]
	current     atomic.Pointer[scanResult]

	// mu guards catalogue, and lets one call at a time append to its slices.
	// It is never held together with definitions.mu.
	mu        sync.Mutex
	catalogue *Catalogue // the latest, or nil
}

type scanResult struct {
	store   codec.Store
	summary Summary
}

// poolUse says which records of a batch use an entry.
type poolUse struct {
	id      int32
	slot    uint16
	records uint64
}

// NewArchive opens what [Scan] stored. It reads nothing yet, and keeps pool
// entries in c.
func NewArchive(store codec.Store, summary Summary, c *cache.Cache) *Archive {
	a := &Archive{uses: cache.NewTable[int, []poolUse](c)}
	a.definitions.get = a.get
	a.definitions.chunks = cache.NewTable[int, *chunk](c)
	a.Grow(store, summary)
	return a
}

// Grow updates the archive with the result of [Resume]. Earlier catalogues stay valid.
func (a *Archive) Grow(store codec.Store, summary Summary) {
	a.current.Store(&scanResult{store, summary})
}

// DropPool takes the dump's pool entries out of the cache. They are read again when they are needed.
func (a *Archive) DropPool() {
	a.uses.Clear()
	a.definitions.chunks.Clear()
}

// Summary returns the result of the latest scan.
func (a *Archive) Summary() Summary { return a.current.Load().summary }

func (a *Archive) get(key string) ([]byte, error) { return a.current.Load().store.Get(key) }

// Catalogue returns the groups and graphs scanned so far. Only the rows added since the previous
// call are read from the store.
func (a *Archive) Catalogue() (c *Catalogue, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	c = a.catalogue
	if c == nil {
		c = &Catalogue{children: make([][]Child, 1)}
	}
	if scanned := a.Summary(); c.pages < scanned.Pages {
		if c, err = c.extended(scanned, a.get); err != nil {
			return nil, err
		}
		a.catalogue = c
	}
	return c, nil
}

// Group decodes the header of group n of c.
func (a *Archive) Group(c *Catalogue, n int) (*Group, error) {
	record, err := a.decode(&c.groups[n])
	return record.Group, err
}

// Props returns the document's properties.
func (a *Archive) Props(c *Catalogue) (Props, error) {
	var documents []Props
	for i := range c.documents {
		record, err := a.decode(&c.documents[i])
		if err != nil {
			return nil, err
		}
		documents = append(documents, record.Document)
	}
	return mergeProps(documents), nil
}

// workspace holds all the memory that decoding a record writes to. It belongs to one
// call at a time.
type workspace struct {
	parser
	raw []byte
	// ids are the entries to fetch from the definition log.
	ids []int
	// used lists the entries that the record uses, by rising id. The entries that the
	// record defines itself come last.
	used []slotUse
	// entries are the objects for the start of used, which earlier records defined.
	entries []*entry
	// known holds the entries that a Follower kept from its previous graph, by rising
	// id. They need not be fetched.
	known []knownEntry
	found []*entry
}

type knownEntry struct {
	id    int32
	entry *entry
}

type slotUse struct {
	slot uint16
	id   int32
}

// decode decodes a record that is no graph.
func (a *Archive) decode(r *row) (Record, error) {
	var w workspace
	if err := a.load(&w, r); err != nil {
		return Record{}, err
	}
	return w.parse(r)
}

// load reads a record's bytes and fills the pool for it. To use w again, the caller must
// roll the pool back.
func (a *Archive) load(w *workspace, r *row) error {
	w.raw = slices.Grow(w.raw[:0], r.length)[:r.length]
	if n, err := a.current.Load().store.ReadAt(w.raw, r.offset); n < len(w.raw) {
		return err
	}
	if r.standsAlone {
		return nil
	}
	return a.restorePool(w, r)
}

func (w *workspace) parse(r *row) (Record, error) {
	var record Record
	w.version = r.version
	w.sharesEntries = true
	w.start(w.raw, maxRecordExpansion)
	w.contents(w.u8(), &record)
	if w.err != nil {
		return Record{}, fmt.Errorf("decoding the record at byte %d: %w", r.offset, w.err)
	}
	return record, nil
}

// restorePool puts into their slots the entries that the record uses and earlier
// records defined.
func (a *Archive) restorePool(w *workspace, r *row) error {
	uses, err := a.usesOf(int(r.batch))
	if err != nil {
		return err
	}
	w.ids = w.ids[:0]
	w.used = w.used[:0]
	w.entries = w.entries[:0]
	known := w.known
	for _, use := range uses {
		if use.records>>r.bit&1 == 0 {
			continue
		}
		w.used = append(w.used, slotUse{use.slot, use.id})
		for len(known) > 0 && known[0].id < use.id {
			known = known[1:]
		}
		switch {
		case int(use.id) >= r.firstID:
		case len(known) > 0 && known[0].id == use.id:
			w.entries = append(w.entries, known[0].entry)
		default:
			w.entries = append(w.entries, nil)
			w.ids = append(w.ids, int(use.id))
		}
	}
	w.found, err = a.definitions.entries(w.ids, w.found[:0])
	if err != nil {
		return err
	}
	found := w.found
	for i := range w.entries {
		if w.entries[i] == nil {
			w.entries[i] = found[0]
			found = found[1:]
		}
		w.pool.set(int(w.used[i].slot), w.entries[i])
	}
	return nil
}

func (a *Archive) usesOf(batch int) ([]poolUse, error) {
	return a.uses.Get(batch, func() ([]poolUse, int, error) { return a.loadUses(batch) })
}

func (a *Archive) loadUses(batch int) (uses []poolUse, size int, err error) {
	data, err := a.get(usesKey(batch))
	if err != nil {
		return nil, 0, err
	}
	r := pack.Reader{Data: data}
	uses = make([]poolUse, 0, r.Int())
	for use := (poolUse{}); r.More(); {
		use = poolUse{use.id + int32(r.Int()), use.slot + uint16(r.Int()), uint64(r.Int())}
		uses = append(uses, use)
	}
	return uses, 16 * cap(uses), r.Err
}

// Sieve yields, in order, the numbers of the graphs of c that pass two tests, without
// decoding any graph. The first test is wanted, which is given a graph's number. The
// second is choose, which is called once for each batch that has a wanted graph. It is
// given the batch's postings, and returns the set of graphs to keep, as a combination
// of their Graphs fields.
func (a *Archive) Sieve(c *Catalogue, wanted func(n int) bool, choose func(iter.Seq[Posting]) uint64) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		batch, chosen := int32(-1), uint64(0)
		for n := range c.graphs {
			r := &c.graphs[n]
			if !wanted(n) {
				continue
			}
			if r.batch != batch {
				data, err := a.get(postingsKey(int(r.batch)))
				if err != nil {
					yield(0, err)
					return
				}
				batch, chosen = r.batch, choose(readPostings(data))
			}
			if chosen>>r.bit&1 != 0 && !yield(n, nil) {
				return
			}
		}
	}
}

func readPostings(data []byte) iter.Seq[Posting] {
	return func(yield func(Posting) bool) {
		for r := (pack.Reader{Data: data}); r.More(); {
			if !yield(Posting{PostingKind(r.Int()), r.Text(), r.Mask()}) {
				return
			}
		}
	}
}

// Batch returns the number of the batch that holds graph n, and the set that has only
// that graph, for use with [Archive.Users].
func (c *Catalogue) Batch(n int) (batch int, set uint64) {
	return int(c.graphs[n].batch), 1 << c.graphs[n].bit
}

// Users returns the set of a batch's graphs that use any pool object for which test
// returns true. The object may be used as a key, a value or a node's class. Users
// decodes no graph.
func (a *Archive) Users(batch int, test func(Value) bool) (set uint64, err error) {
	uses, err := a.usesOf(batch)
	if err != nil {
		return 0, err
	}
	ids := make([]int, len(uses))
	for i, use := range uses {
		ids[i] = int(use.id)
	}
	entries, err := a.definitions.entries(ids, nil)
	for i, e := range entries {
		if uses[i].records&^set != 0 && test(e.self) {
			set |= uses[i].records
		}
	}
	return set, err
}
