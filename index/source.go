package index

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"bgvfs/cache"
	"bgvfs/codec"
)

// readWithoutWaiting keeps a named pipe in a source's place from hanging a reader.
const readWithoutWaiting = unix.O_RDONLY | unix.O_NONBLOCK

// identity tells one state of a file from another.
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

// record is what the manifest holds for a file.
type record struct {
	File
	Identity identity
	Refusal  *refusal // nil if the file is a dump

	ID          uint64 // starts the keys of its blobs
	Format      string
	Summary     []byte
	Damage      *codec.Damage
	Paged       bool
	FileBytes   int64 // that the checksums cover
	StreamBytes int64
	IndexBytes  int64

	Members []record // of a container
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

func (r *record) key(name string) []byte {
	return append(binary.BigEndian.AppendUint64(make([]byte, 0, 9+len(name)), r.ID), name...)
}

// Source is one state of an indexed file. As a [codec.Store] it gives the
// stream that was scanned or else an error, whatever has become of the file.
type Source struct {
	Format  string
	Summary []byte
	// Damage is that of the compression, the mirror or the container, if any.
	Damage  *codec.Damage
	ModTime time.Time
	// Members are those of a container, which has at least one.
	Members []Member
	// Err is set, and nothing else, if the file could not be indexed.
	Err error

	index  *Index
	record record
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
		return &Source{Err: err, record: r}
	}
	s := &Source{
		Format: r.Format, Summary: r.Summary, Damage: r.Damage, ModTime: time.Unix(0, r.Identity.Modified),
		index: ix, record: r, get: ix.get, differs: new(atomic.Bool),
		lists: cache.NewTable[int64, []byte](ix.options.Cache), pages: cache.NewTable[int64, []byte](ix.options.Cache),
	}
	s.addMembers()
	return s
}

// Stale says how the file differs from what was indexed, or returns nil.
func (s *Source) Stale() error {
	if s.parent != nil {
		return s.parent.Stale()
	}
	now, err := identify(s.record.location())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errRemoved
	case err == nil && (now != s.record.Identity || s.Err == nil && s.differs.Load()):
		return errChanged
	}
	return err
}

// Get returns a record that the scan made, or [fs.ErrNotExist].
func (s *Source) Get(key string) ([]byte, error) {
	defer runtime.KeepAlive(s) // for its lease
	return s.get(s.record.key(key))
}

// ReadAt reads the uncompressed stream.
func (s *Source) ReadAt(dst []byte, offset int64) (n int, err error) {
	n = int(max(0, min(int64(len(dst)), s.record.StreamBytes-offset)))
	if s.record.Paged {
		err = s.readPages(dst[:n], offset)
	} else if n > 0 {
		stored, _ := s.packedBytes()
		_, err = stored.ReadAt(dst[:n], offset)
	}
	switch {
	case err != nil:
		return 0, err
	case n < len(dst):
		return n, io.EOF
	}
	return n, nil
}
