package index

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"bgvfs/cache"
	"bgvfs/codec"
)

// readWithoutWaiting are the flags for opening a source. Without O_NONBLOCK, open would
// hang if the file had been replaced by a named pipe.
const readWithoutWaiting = unix.O_RDONLY | unix.O_NONBLOCK

// identity is the part of a file's status that shows whether the file has changed.
type identity struct {
	Size, Modified, Changed int64
	Inode                   uint64
}

func identify(path string) (identity, error) {
	var st unix.Stat_t
	if err := unix.Stat(path, &st); err != nil {
		return identity{}, err
	}
	return identity{st.Size, st.Mtim.Nano(), st.Ctim.Nano(), st.Ino}, nil
}

func (id identity) stamp() uint64 {
	if id == (identity{}) {
		return 0
	}
	var fields []byte
	for _, field := range [...]uint64{uint64(id.Size), uint64(id.Modified), uint64(id.Changed), id.Inode} {
		fields = binary.BigEndian.AppendUint64(fields, field)
	}
	return xxh3.Hash(fields)
}

// record describes one scanned file or member. The manifest stores records with gob, so
// a change to these fields must raise schema.
type record struct {
	File
	Identity identity
	Refusal  *refusal // nil if the file is a dump

	ID      uint64 // starts the keys of its blobs
	Format  string
	Summary []byte
	Damage  *codec.Damage
	// Paged is set if the stream is read back through pages (see pages.go).
	Paged       bool
	FileBytes   int64  // the length that the checksums cover
	Checksums   []byte // of a small file
	StreamBytes int64
	IndexBytes  int64

	Parts []record // after the first, of a file that is split
	Note  []byte

	Members []record // of a container
	Others  []Other  // of a container
	Label   string   // of a file or a member that is no dump
	Member  string   // the path of a member
	Start   int64    // where a member's bytes are in its container's stream
}

// refusal is the error with which Choose or Scan refused a file, as it is stored.
type refusal struct {
	Message string
	NotDump bool
}

func (r *refusal) err() error {
	if r.NotDump {
		return ErrNotDump
	}
	return errors.New(r.Message)
}

// keyOf returns the key of a blob of the record with an ID.
func keyOf(id uint64, name string) []byte {
	return append(binary.BigEndian.AppendUint64(make([]byte, 0, 8+len(name)), id), name...)
}

// stream is the part of a record that a Source needs for reading. The rest is half of a record, and a
// run has two Sources for each compilation.
type stream struct {
	File
	Identity                                  identity
	ID                                        uint64
	Paged                                     bool
	Checksums                                 []byte
	FileBytes, StreamBytes, IndexBytes, Start int64
}

func (r *record) stream() stream {
	return stream{r.File, r.Identity, r.ID, r.Paged, r.Checksums, r.FileBytes, r.StreamBytes, r.IndexBytes, r.Start}
}

// Source is an indexed file as it was when it was scanned. It is a [codec.Store]. If
// the file has changed since, a read returns either the bytes that were scanned or an
// error, and never the new bytes.
type Source struct {
	Format  string
	Summary []byte
	// Damage describes a fault in the compression, the mirror's input or the container.
	// It is nil if there is no such fault.
	Damage  *codec.Damage
	ModTime time.Time
	// Parts has the parts after the first, if Format.Split found several. The Source itself is the first.
	Parts []*Source
	// Note is what Format.Split said of this part.
	Note []byte
	// Members is set for a container, which has at least one member.
	Members []Member
	// Others has the members of a container that are no dumps, and have a label.
	Others []Other
	// Err is set if the file could not be indexed. Nothing else is then, except that Format may have a label.
	Err error

	index  *Index
	stream stream
	parent *Source // the container of a member
	lease  *lease  // nil for a member, and while all is in the lasting database
	get    func(key []byte) ([]byte, error)
	// differs is set once a block has failed its checksum. Sources that grew from one another share it.
	differs *atomic.Bool
	lists   *cache.Table[int64, []byte]
	pages   *cache.Table[int64, []byte]
}

var _ codec.Store = (*Source)(nil)

func (ix *Index) source(r record, err error) *Source {
	if r.Refusal != nil {
		err = r.Refusal.err()
	}
	if err != nil {
		return &Source{Err: err, Format: r.Label, stream: r.stream()}
	}
	s := &Source{
		Format: r.Format, Summary: r.Summary, Damage: r.Damage, Others: r.Others, Note: r.Note, ModTime: time.Unix(0, r.Identity.Modified),
		index: ix, stream: r.stream(), get: ix.get, differs: new(atomic.Bool),
		lists: cache.NewTable[int64, []byte](ix.options.Cache), pages: cache.NewTable[int64, []byte](ix.options.Cache),
	}
	s.addMembers(r.Members)
	s.addParts(r.Parts)
	return s
}

// Stale returns an error if the file has changed or been removed since it was indexed.
func (s *Source) Stale() error {
	if s.parent != nil {
		return s.parent.Stale()
	}
	now, err := identify(s.stream.Location())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errRemoved
	case err == nil && (now != s.stream.Identity || s.Err == nil && s.differs.Load()):
		return errChanged
	}
	return err
}

// Stamp returns the [File.Stamp] that the file had when it was scanned.
func (s *Source) Stamp() uint64 { return s.stream.Identity.stamp() }

// failed reports the failure of a read, and returns it.
func (s *Source) failed(err error) error {
	if report := s.index.options.ReadFailed; report != nil {
		report()
	}
	return err
}

// Get returns a record that the scan made, or [fs.ErrNotExist].
func (s *Source) Get(key string) ([]byte, error) {
	value, err := s.get(keyOf(s.stream.ID, key))
	if errors.Is(err, fs.ErrNotExist) && s.mayBeSwept() {
		err = errChanged
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, s.failed(err)
	}
	return value, err
}

func (s *Source) mayBeSwept() bool {
	if s.parent != nil {
		return s.parent.mayBeSwept()
	}
	return s.lease != nil && s.lease.hasEnded.Load()
}

// Size returns the length of the uncompressed stream.
func (s *Source) Size() int64 { return s.stream.StreamBytes }

// ReadAt reads the uncompressed stream.
func (s *Source) ReadAt(dst []byte, offset int64) (n int, err error) {
	n = int(max(0, min(int64(len(dst)), s.stream.StreamBytes-offset)))
	if s.stream.Paged {
		err = s.readPages(dst[:n], offset)
	} else if n > 0 {
		stored, _ := s.packedBytes()
		_, err = stored.ReadAt(dst[:n], offset)
	}
	switch {
	case err != nil:
		return 0, s.failed(err)
	case n < len(dst):
		return n, io.EOF
	}
	return n, nil
}
