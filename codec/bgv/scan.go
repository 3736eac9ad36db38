package bgv

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"sync"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/codec/internal/pack"
	"bgvfs/internal/text/plain"
)

// This file is the scan. It skims each record (skim.go), and adds a row for it to the
// catalogue. Meanwhile the parser logs each definition and marks each entry that is
// used. At the end the scan saves its state, including the id of the entry in each pool
// slot, so that Resume can continue there if the dump grows.
//
// The keys in the index are a letter and a number:
//
//	c  a page of the catalogue
//	d  a chunk of the definition log
//	u  the pool entries that a batch uses
//	p  the postings of a batch
//	r  the state from which to resume at an offset

// Summary is what a scan found. Store it whole: [NewArchive] and [Resume]
// need it.
type Summary struct {
	Version        Version // the newest, if streams are concatenated
	Groups, Graphs int
	Counts
	Damage *codec.Damage // nil if the dump is complete
	End    int64         // the offset after the last whole record
	Pages  int           // of the catalogue
}

// cataloguePageBytes is the size at which the rows collected so far are stored as a
// page.
const cataloguePageBytes = 256 << 10

func catalogueKey(page int) string { return "c" + strconv.Itoa(page) }
func resumeKey(end int64) string   { return "r" + strconv.FormatInt(end, 10) }

type scanner struct {
	stream
	sink    codec.Sink
	summary Summary
	open    []int // the numbers of the open groups

	batches    int // finished
	batchSize  int // records in the current one
	batchStart int64
	page       pack.Writer
}

// Scan reads uncompressed BGV to its end, or to the first damage, and puts
// into sink what an [Archive] needs. Its work and memory for a node are
// constant, and it allocates nothing for one.
func Scan(r io.Reader, sink codec.Sink) (Summary, error) {
	return newScanner(r, sink).run()
}

// Resume continues the scan of a dump that has grown. The reader must start at
// earlier.End, and get must return the records of the earlier scans.
func Resume(r io.Reader, sink codec.Sink, earlier Summary, get func(key string) ([]byte, error)) (Summary, error) {
	s := newScanner(r, sink)
	s.summary = earlier
	s.summary.Damage = nil
	if err := s.restore(get); err != nil {
		return Summary{}, err
	}
	return s.run()
}

func newScanner(r io.Reader, sink codec.Sink) *scanner {
	spare := spareBuffers.Get().(*buffers)
	p := parser{
		log:   &definitionLog{sink: sink, chunk: spare.chunk[:0], open: spare.open[:0]},
		batch: &batch{out: spare.batch, used: spare.used[:0]},
		pool:  pool{slots: spare.slots[:0], changes: spare.changes[:0]},
	}
	return &scanner{stream: stream{parser: p, source: r, buffer: spare.window}, sink: sink}
}

// buffers are the memory that one scan leaves to the next, because directories hold thousands of small dumps.
type buffers struct {
	window, open []byte
	chunk, batch pack.Writer
	used, slots  []*entry
	changes      []slotChange
}

var spareBuffers = sync.Pool{New: func() any { return new(buffers) }}

func (s *scanner) leaveBuffers() {
	spareBuffers.Put(&buffers{s.buffer, s.log.open, s.log.chunk, s.batch.out, s.batch.used, s.pool.slots, s.pool.changes})
}

func (s *scanner) run() (Summary, error) {
	defer s.leaveBuffers()
	for s.log.err == nil {
		err := s.scanRecord()
		if errors.Is(err, io.EOF) || errors.As(err, &s.summary.Damage) {
			break
		}
		if err != nil {
			return Summary{}, err
		}
	}
	s.log.flush()
	s.summary.End = s.Offset
	s.summary.Graphs = s.Graphs
	err := errors.Join(s.log.err, s.flushBatch(), s.flushPage(), s.save())
	return s.summary, err
}

func (s *scanner) scanRecord() error {
	row := row{offset: s.Offset, batch: int32(s.batches), bit: uint8(s.batchSize)}
	row.Group = s.innermost()
	s.batch.bit = 1 << s.batchSize
	token, err := s.next(func(token byte) { s.skim(token, &row) })
	if err != nil {
		return err
	}
	s.summary.Version = s.summary.Version.newer(s.version)
	switch token {
	case tokenHeader, tokenClose:
		s.open = s.open[:s.Depth]
		return nil
	case tokenGroup:
		s.open = append(s.open, s.summary.Groups)
		s.summary.Groups++
	}
	row.token = token
	row.version = s.version
	row.length = int(s.Offset - row.offset)
	row.standsAlone = token != tokenGraph && !s.batch.usesEntryBefore(row.firstID)
	row.write(&s.page)
	s.summary.add(row.Counts)
	s.batchSize++
	if s.batchSize == batchRecords || s.Offset-s.batchStart >= batchBytes {
		err = s.flushBatch()
	}
	if err == nil && len(s.page) >= cataloguePageBytes {
		err = s.flushPage()
	}
	return err
}

func (s *scanner) innermost() int {
	if len(s.open) == 0 {
		return NoGroup
	}
	return s.open[len(s.open)-1]
}

func (s *scanner) skim(token byte, row *row) {
	s.log.open = s.log.open[:0]
	s.arenas.recycle()
	row.firstID = s.log.nextID
	switch token {
	case tokenGroup:
		row.Title = plain.Cut(s.group().Name, maxTitle)
	case tokenDocument:
		s.props()
	case tokenGraph:
		header := s.graphHeader()
		if s.err == nil {
			row.ID, row.Title = header.ID, header.Title()
			s.charge(int64(len(row.Title)))
			row.Counts, row.HasInputs = s.skimBody()
		}
	}
}

func (s *scanner) flushBatch() error {
	if s.batchSize == 0 {
		return nil
	}
	s.batches++
	s.batchSize, s.batchStart = 0, s.Offset
	return s.batch.flush(s.sink, s.batches-1)
}

func (s *scanner) flushPage() error {
	if len(s.page) == 0 {
		return nil
	}
	err := s.sink.Put(catalogueKey(s.summary.Pages), s.page)
	s.summary.Pages++
	s.page = s.page[:0]
	return err
}

// save records the state after the last whole record, for restore.
func (s *scanner) save() error {
	var w pack.Writer
	for _, n := range slices.Concat([]int{int(s.version.Major), int(s.version.Minor), int(s.Charged), s.batches, s.log.nextID, len(s.open)}, s.open) {
		w.Int(n)
	}
	s.Spoiled.write(&w)
	lastSlot, lastID := 0, 0
	for slot, e := range s.pool.slots {
		if e != nil {
			w.Int(slot - lastSlot)
			w.Int(zigzag(e.id - lastID))
			lastSlot, lastID = slot, e.id
		}
	}
	return s.sink.Put(resumeKey(s.Offset), w)
}

// zigzag maps 0, -1, 1, -2 to 0, 1, 2, 3, so that small negative numbers have short
// varints.
func zigzag(n int) int   { return n<<1 ^ n>>63 }
func unzigzag(n int) int { return n>>1 ^ -(n & 1) }

func (s *scanner) restore(get func(key string) ([]byte, error)) error {
	data, err := get(resumeKey(s.summary.End))
	if err != nil {
		return err
	}
	r := pack.Reader{Data: data}
	s.version = Version{uint8(r.Int()), uint8(r.Int())}
	s.progress = progress{Offset: s.summary.End, Graphs: s.summary.Graphs, Charged: int64(r.Int())}
	s.batches = r.Int()
	s.log.nextID = r.Int()
	s.Depth = r.Int()
	s.batchStart = s.Offset
	for range s.Depth {
		s.open = append(s.open, r.Int())
	}
	s.Spoiled = readSpoilage(&r)
	var slots, ids []int
	for slot, id := 0, 0; r.More(); {
		slot += r.Int()
		id += unzigzag(r.Int())
		slots = append(slots, slot)
		ids = append(ids, id)
	}
	private := definitions{get: get, chunks: cache.NewTable[int, *chunk](cache.New(0)), areForScan: true}
	entries, err := private.entries(ids, nil)
	for i, e := range entries {
		e.slot = uint16(slots[i])
		s.pool.set(slots[i], e)
	}
	s.pool.commit()
	return errors.Join(err, r.Err)
}
