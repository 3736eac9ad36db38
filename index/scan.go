package index

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"sync/atomic"

	"bgvfs/codec"
	"bgvfs/internal/guard"
	"bgvfs/internal/parallel"
	"bgvfs/internal/source/container"
)

// This file scans one file, in a single pass through a chain of readers:
//
//	file -> checksummer -> decompressor -> mirror -> damageCatcher -> pager -> Format.Scan
//
// The checksummer and the pager store what is needed to read the stream again later. An
// uncompressed file with no mirror needs no pages, because it is read back directly.
// For a container, each member goes through the chain from the decompressor on.

// HeadSize is the most bytes of a stream's start that Options.Choose is given.
const HeadSize = 4096

// scanner is the scan of one file, with any members or parts.
type scanner struct {
	index    *Index
	db       *database
	sums     checksummer
	budget   *container.Budget
	progress func(n int64) error

	stored atomic.Int64          // bytes of records
	failed atomic.Pointer[error] // a fault of the database, a panic, or a request to stop
}

// fail notes a fault that ends the scan of the whole file, unless err is nil.
func (s *scanner) fail(err error) {
	if err != nil {
		first := err // taking the address of err would allocate in every call
		s.failed.CompareAndSwap(nil, &first)
	}
}

// failure returns the first fault that was noted, or nil.
func (s *scanner) failure() error {
	if err := s.failed.Load(); err != nil {
		return *err
	}
	return nil
}

// guard runs a part of the scan, and turns a panic into a failure of this file alone.
// The failure is not stored as a refusal, because a stored refusal would remain after
// the bug was fixed.
func (s *scanner) guard(work func()) {
	s.fail(guard.Run(func() error {
		work()
		return nil
	}))
}

// sink stores what is scanned of one stream, under keys that start with the ID of the
// stream's record.
type sink struct {
	scanner *scanner
	record  *record
}

var _ codec.Sink = sink{}

func (s sink) Put(key string, value []byte) error {
	stored, err := s.scanner.db.put(keyOf(s.record.ID, key), value)
	s.scanner.stored.Add(int64(stored))
	s.scanner.fail(err)
	return err
}

// progressReader reports the bytes that pass, and stops if the report fails.
type progressReader struct {
	io.Reader
	report func(n int64) error
}

func (p progressReader) Read(dst []byte) (int, error) {
	n, err := p.Reader.Read(dst)
	return n, cmp.Or(p.report(int64(n)), err)
}

// withFile opens the file of r, calls read, and completes r with the outcome. An error
// from read means that the content was refused, and is stored in r. withFile itself
// returns only faults of the system, which are not stored because they may not recur.
func (s *scanner) withFile(r *record, read func(*os.File) error) error {
	file, err := os.OpenFile(r.Location(), readWithoutWaiting, 0)
	if err != nil {
		return errors.Unwrap(err) // the caller names the file
	}
	defer file.Close()
	s.sums.sink = sink{s, r}
	var refused error
	s.guard(func() { refused = read(file) })
	err = s.sums.finish()
	if failure := s.failure(); failure != nil {
		return failure
	}
	if pathErr := new(fs.PathError); errors.As(err, &pathErr) {
		return pathErr.Err
	}
	r.refuse(refused)
	s.sums.describe(r)
	r.IndexBytes += s.stored.Load()
	if !r.Paged {
		r.StreamBytes = r.FileBytes
	}
	return err
}

// refuse notes why the stream is no dump or cannot be read, unless err is nil.
func (r *record) refuse(err error) {
	if err != nil {
		r.Refusal = &refusal{err.Error(), errors.Is(err, ErrNotDump)}
	}
}

func (ix *Index) scan(db *database, f File, id identity, progress func(n int64) error) (record, error) {
	r := record{File: f, Identity: id, ID: rand.Uint64()}
	s := &scanner{index: ix, db: db, budget: container.NewBudget(id.Size), progress: progress}
	err := s.withFile(&r, func(file *os.File) error {
		s.sums.file = progressReader{io.NewSectionReader(file, 0, id.Size), progress}
		return s.scanStream(&r, packed{content: &s.sums, origin: inFile})
	})
	return r, err
}

// scanStream decompresses a file or a member, chooses its format, scans it and fills in
// r. It returns the reason if the stream is refused.
func (s *scanner) scanStream(r *record, from packed) error {
	var budget *container.Budget
	if r.IsMember {
		budget = s.budget
	}
	in, err := unpack(from, budget)
	if err != nil {
		return err
	}
	defer in.Close()
	head, whole, headErr := peek(in.stream)
	in.stream = whole
	format, err := s.index.options.Choose(r.File, head)
	if err != nil {
		if label := s.index.options.Label; label != nil && errors.Is(err, ErrNotDump) {
			r.Label = label(r.File, head)
		}
		if len(head) == 0 && headErr != nil && !errors.Is(err, ErrNotDump) {
			return headErr
		}
		return err
	}
	r.Format = format.Name
	if format.Container != nil {
		return s.scanMembers(r, format.Container, in)
	}
	if format.Split != nil {
		return s.scanParts(r, format, in)
	}
	r.Paged = in.compressed || in.origin == nowhere || format.Mirror != nil
	if format.Mirror != nil {
		in.stopNoting()
		mirrored := s.mirror(format, in.stream)
		defer mirrored.Close()
		in.stream = mirrored
	}
	r.Summary, err = format.Scan(s.open(r, in.stream, in.gzip), sink{s, r})
	switch {
	case err == nil, r.Damage == nil, errors.Is(err, ErrNotDump):
		return err
	case r.Damage.Offset == 0 && r.Damage.Within == withinPacking && !r.Damage.Truncated:
		// Decompression gave no byte at all. The file may be sound and only exceed a limit,
		// such as that on the window, so the error does not call it corrupt.
		return errors.New(r.Damage.Cause)
	}
	return r.Damage
}

// These are the Damage.Within of a stream that fails to be read.
const (
	withinPacking = "the compressed data" // or a mirror's input; for a stream that has pages
	withinArchive = "the packed data"     // for any other stream
)

// open returns the reader that the scan of r is given. It stores the stream's pages if r
// is Paged. gzip has the stream's restart points, or is nil.
func (s *scanner) open(r *record, stream io.Reader, gzip *gunzipper) io.Reader {
	if r.Paged {
		return &pager{from: damageCatcher{stream, r, withinPacking}, gzip: gzip, sink: sink{s, r}}
	}
	return damageCatcher{stream, r, withinArchive}
}

// damageCatcher is a reader that counts a stream's bytes in its record. It turns a read
// error into io.EOF, so that the scan keeps all that came before, and notes the error in
// the record as damage.
type damageCatcher struct {
	from   io.Reader
	record *record
	within string
}

func (c damageCatcher) Read(p []byte) (int, error) {
	r := c.record
	if r.Damage != nil {
		return 0, io.EOF
	}
	n, err := c.from.Read(p)
	r.StreamBytes += int64(n)
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	if !errors.As(err, &r.Damage) {
		r.Damage = codec.NewDamage(r.StreamBytes, c.within, err)
	}
	return n, io.EOF
}

type failingReader struct{ err error }

func (f failingReader) Read([]byte) (int, error) { return 0, f.err }

// peek returns the first HeadSize bytes of r, and a reader of all of r, those bytes
// included.
func peek(r io.Reader) (head []byte, whole io.Reader, err error) {
	head, err = ReadHead(r)
	if err != nil {
		r = failingReader{err}
	}
	return head, io.MultiReader(bytes.NewReader(head), r), err
}

// ReadHead returns the first [HeadSize] bytes of r, or as many as come before its end or an error.
func ReadHead(r io.Reader) ([]byte, error) {
	head := bytes.NewBuffer(make([]byte, 0, HeadSize+bytes.MinRead))
	_, err := head.ReadFrom(io.LimitReader(r, HeadSize))
	return head.Bytes(), err
}

// mirror runs format.Mirror in a goroutine and returns its output. The caller must close
// the output, which waits for the goroutine to end.
func (s *scanner) mirror(format Format, from io.Reader) io.ReadCloser {
	return parallel.Pipe(func(w io.Writer) (err error) {
		buffered := bufio.NewWriterSize(w, 64<<10)
		s.guard(func() { err = format.Mirror(buffered, from) })
		_ = buffered.Flush() // fails only if the reader has left
		return err
	})
}

// grewTo reports whether the file appears to be this source with bytes appended. It
// checks only 17 evenly spaced blocks. If some other block has changed, a later read of
// that block fails its checksum and makes the source stale.
func (s *Source) grewTo(now identity) bool {
	r := &s.stream
	if s.Err != nil || r.Paged || r.FileBytes == 0 || now.Inode != r.Identity.Inode || now.Size <= r.Identity.Size {
		return false
	}
	const samples = 16
	for i := range int64(samples + 1) {
		if _, err := s.ReadAt(make([]byte, 1), (r.FileBytes-1)*i/samples); err != nil {
			return false
		}
	}
	return !s.differs.Load()
}

// resume scans the bytes appended to the file, and returns the updated record.
// Checksums cover whole blocks, so reading starts at the beginning of the block that
// holds the format's offset, and continues the stored list of checksums.
func (s *Source) resume(db *database, format Format, now identity) (record, error) {
	r := record{File: s.stream.File, Identity: now, ID: s.stream.ID, Format: s.Format, IndexBytes: s.stream.IndexBytes}
	scan := &scanner{db: db}
	sums := &scan.sums
	err := scan.withFile(&r, func(file *os.File) (err error) {
		r.Summary, err = format.Resume(func(offset int64) io.Reader {
			sums.offset = offset - offset%blockSize
			sums.file = io.NewSectionReader(file, sums.offset, now.Size-sums.offset)
			if kept := sums.offset % listSpan / blockSize * 4; kept > 0 {
				list, err := s.checksums(sums.offset / listSpan)
				if err != nil {
					return failingReader{err}
				}
				sums.list = bytes.Clone(list[:kept])
			}
			if _, err := io.CopyN(io.Discard, sums, offset%blockSize); err != nil {
				return failingReader{err}
			}
			return sums
		}, sink{scan, &r}, s.Summary, s)
		return err
	})
	return r, err
}

// origin says from where a stream's bytes can be read again after the scan.
type origin int

const (
	inFile   origin = iota
	inParent        // in the stream of its container
	nowhere         // the bytes cannot be read again, so the index stores a copy
)

// packed is a stream that may be compressed, as it lies in a file or a container.
type packed struct {
	content io.Reader
	origin  origin
	gzipped bool // the container has deflated it, and its content may be compressed as well
}

// unpacked is a stream that is being decompressed.
type unpacked struct {
	io.ReadCloser
	stream     io.Reader // what is still to be scanned
	origin     origin
	compressed bool
	// gzip is set if the stream can be read back from this reader's restart points.
	gzip *gunzipper
}

// relay is a reader whose source can be replaced.
type relay struct{ io.Reader }

// unpack starts to decompress a stream. For a member, the bytes read count against the
// container's budget. For a file, budget is nil.
func unpack(from packed, budget *container.Budget) (*unpacked, error) {
	var outer *gunzipper
	if from.gzipped {
		outer = &gunzipper{in: newInput(from.content, 0), noting: true}
		from.content = outer
	}
	content := &relay{from.content}
	plain, err := newDecompressor(content)
	if err != nil {
		return nil, err
	}
	in := &unpacked{ReadCloser: plain, stream: plain, origin: from.origin, compressed: from.gzipped || plain.compressed(), gzip: outer}
	if budget != nil {
		in.stream = budget.Meter(plain)
		// The compressed bytes count too. Padding after a stream gives no output, so a member
		// could otherwise have any amount of it read at no cost to the budget.
		if plain.compressed() {
			content.Reader = budget.Meter(content.Reader)
		}
	}
	switch {
	case outer != nil && plain.compressed():
		in.stopNoting()
	case plain.gzip != nil:
		in.gzip = plain.gzip
		in.gzip.noting = true
	}
	if from.origin == nowhere { // a restart point is of no use without the compressed bytes
		in.stopNoting()
	}
	return in, nil
}

// stopNoting gives up restart points, so that any pages of the stream are stored whole.
func (in *unpacked) stopNoting() {
	if in.gzip != nil {
		in.gzip.noting = false
		in.gzip = nil
	}
}
