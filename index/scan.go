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
//	file -> checksummer -> decompressor -> mirror -> pager -> Format.Scan
//
// The checksummer and the pager store what is needed to read the stream again later. An
// uncompressed file with no mirror needs no pages, because it is read back directly.
// For a container, each member goes through the chain from the decompressor on.

// HeadSize is the most bytes of a stream's start that Options.Choose is given.
const HeadSize = 4096

// sink stores the records of one scan, under keys that start with the ID of its record.
type sink struct {
	to     *database
	record *record
	bytes  atomic.Int64
	failed atomic.Pointer[error] // a fault of the database, or a panic
}

var _ codec.Sink = (*sink)(nil)

func (s *sink) Put(key string, value []byte) error {
	stored, err := s.to.put(s.record.key(key), value)
	s.bytes.Add(int64(stored))
	if err != nil {
		s.failed.Store(&err)
	}
	return err
}

// guard runs a part of the scan, and turns a panic into a failure of this file alone.
// The failure is not stored as a refusal, because a stored refusal would remain after
// the bug was fixed.
func (s *sink) guard(work func()) {
	err := guard.Run(func() error {
		work()
		return nil
	})
	if err != nil {
		s.failed.Store(&err)
	}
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
func withFile(db *database, r *record, read func(*os.File, *checksummer, *sink) error) error {
	file, err := os.OpenFile(r.Location(), readWithoutWaiting, 0)
	if err != nil {
		return errors.Unwrap(err) // the caller names the file
	}
	defer file.Close()
	out := &sink{to: db, record: r}
	sums := &checksummer{sink: out}
	var refused error
	out.guard(func() { refused = read(file, sums, out) })
	err = sums.finish()
	if out.failed.Load() != nil {
		return *out.failed.Load()
	}
	if pathErr := new(fs.PathError); errors.As(err, &pathErr) {
		return pathErr.Err
	}
	if refused != nil {
		r.Refusal = &refusal{refused.Error(), errors.Is(refused, ErrNotDump)}
	}
	r.FileBytes = sums.offset
	r.IndexBytes += out.bytes.Load()
	if !r.Paged {
		r.StreamBytes = r.FileBytes
	}
	return err
}

// scanner is the scan of one file, with any members.
type scanner struct {
	index    *Index
	db       *database
	sums     *checksummer
	budget   *container.Budget
	progress func(n int64) error
}

func (ix *Index) scan(db *database, f File, id identity, progress func(n int64) error) (record, error) {
	r := record{File: f, Identity: id, ID: rand.Uint64()}
	err := withFile(db, &r, func(file *os.File, sums *checksummer, out *sink) error {
		sums.file = progressReader{io.NewSectionReader(file, 0, id.Size), progress}
		s := scanner{ix, db, sums, container.NewBudget(id.Size), progress}
		return s.scanStream(&r, packed{content: sums, origin: inFile}, out)
	})
	return r, err
}

// scanStream decompresses a file or a member, chooses its format, scans it and fills in
// r. It returns the reason if the stream is refused.
func (s *scanner) scanStream(r *record, from packed, out *sink) error {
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
		if label := s.index.options.Label; label != nil && r.IsMember && errors.Is(err, ErrNotDump) {
			r.label = label(r.File, head)
		}
		if len(head) == 0 && headErr != nil && !errors.Is(err, ErrNotDump) {
			return headErr
		}
		return err
	}
	r.Format = format.Name
	if format.Container {
		return s.scanMembers(r, container.Named(format.Name), in, out)
	}
	if format.Split != nil {
		return s.scanParts(r, format, in, out)
	}
	r.Paged = in.compressed || in.origin == nowhere || format.Mirror != nil
	if format.Mirror != nil {
		in.stopNoting()
		mirrored := mirror(format, in.stream, out)
		defer mirrored.Close()
		in.stream = mirrored
	}
	stream := in.open(r.Paged, out)
	r.Summary, err = format.Scan(stream, out)
	r.StreamBytes, r.Damage = stream.outcome()
	switch {
	case err == nil, r.Damage == nil, errors.Is(err, ErrNotDump):
		return err
	case r.Damage.Offset == 0 && r.Damage.Within == withinPacking && !r.Damage.Truncated:
		return errors.New(r.Damage.Cause) // not called damage, as the file may only exceed a limit of ours
	}
	return r.Damage
}

type failingReader struct{ err error }

func (f failingReader) Read([]byte) (int, error) { return 0, f.err }

// peek returns the first HeadSize bytes of r, and a reader of all of r, those bytes
// included.
func peek(r io.Reader) (head []byte, whole io.Reader, err error) {
	head, err = io.ReadAll(io.LimitReader(r, HeadSize))
	if err != nil {
		r = failingReader{err}
	}
	return head, io.MultiReader(bytes.NewReader(head), r), err
}

// mirror runs format.Mirror in a goroutine and returns its output. The caller must close
// the output, which waits for the goroutine to end.
func mirror(format Format, from io.Reader, out *sink) io.ReadCloser {
	return parallel.Pipe(func(w io.Writer) (err error) {
		buffered := bufio.NewWriterSize(w, 64<<10)
		out.guard(func() { err = format.Mirror(buffered, from) })
		_ = buffered.Flush() // fails only if the reader has left
		return err
	})
}

// grewTo reports whether the file appears to be this source with bytes appended. It
// checks only 17 evenly spaced blocks. If some other block has changed, a later read of
// that block fails its checksum and makes the source stale.
func (s *Source) grewTo(now identity) bool {
	r := &s.record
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
	r := s.record
	r.Identity = now
	err := withFile(db, &r, func(file *os.File, sums *checksummer, out *sink) (err error) {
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
		}, out, s.Summary, s)
		return err
	})
	return r, err
}
