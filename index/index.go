// Package index stores the result of scanning each source file, so that any part of a
// file can be read later without reading the parts before it.
//
// The package knows no dump format. Options.Choose supplies a [Format] for each file,
// whose Scan puts records of its own into the index. A [Source] then returns those
// records, and the uncompressed stream at any offset. The package itself handles:
//
//   - compression, by reading the stream back in pages (pages.go);
//   - containers such as zip files, whose members become Sources too (members.go);
//   - files that change, by checking each block that is read (checksums.go).
//
// It also keeps what a caller has worked out of many files (results.go).
//
// # The two databases
//
// Records are stored in Badger. The lasting database (Index.shared) lies under
// Options.Root, and there is one for each set of source arguments. It is written only
// during [Open]. It is then sealed (seal.go) and opened read-only, so that several
// processes can share it.
//
// The temporary database (Index.scratch) is private, lies in TMPDIR, and is made when
// it is first needed. It takes all that [Index.Update] indexes, and the files that Open
// must scan while the lasting database is in use elsewhere or cannot be written. Reads
// try it first. Close removes it, and a lock on its directory lets a later process
// remove one that a crash left. The records of the earlier states of a file are dropped
// from it (sweep.go).
package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/internal/source/container"
)

// ErrNotDump is the error that Options.Choose returns for a file of no known format.
var ErrNotDump = errors.New("not a dump")

// ErrTemporaryIndex says that the temporary database cannot be made or written.
// The file is not at fault, and a later Update may succeed.
var ErrTemporaryIndex = errors.New("cannot keep a temporary index")

// File is a file to index.
type File struct {
	Path string // absolute
	// Hint is passed on to Options.Choose. A file that was indexed with a different
	// hint is indexed again.
	Hint string
	// Copy, if set, is the file that is read in place of Path, such as a pipe's content.
	Copy string
	// IsMember tells Options.Choose that Path ends in the path of a member within its container.
	IsMember bool
}

// Location returns the path from which the file is read.
func (f File) Location() string { return cmp.Or(f.Copy, f.Path) }

// Stamp returns a number that changes whenever the file does. It is 0 if there is no such file.
func (f File) Stamp() uint64 {
	now, _ := identify(f.Location())
	return now.stamp()
}

// Format says how to scan one kind of stream. A scan must not use keys that start with
// a dot, because the index uses those for checksums and pages.
type Format struct {
	Name string
	// Container is set, with the Name and nothing else, for a stream whose members are
	// indexed. Options.Choose is asked about each.
	Container *container.Kind
	// Mirror, if set, converts the file's stream to another, as from JSON to UBJSON.
	// The converted stream is the one that is scanned, stored and read back.
	Mirror func(w io.Writer, r io.Reader) error
	// Split, if set, calls part for each of the streams that the file holds, and those are
	// scanned in place of the file. It returns a note on each part, which the index only
	// keeps, or an error if there is no part.
	Split func(r io.Reader, part func(io.Reader) error) (notes [][]byte, err error)
	// Scan reads the stream and puts its records into sink. It returns the Summary of
	// the [Source], or an error that says why it refuses the stream.
	Scan func(r io.Reader, sink codec.Sink) (summary []byte, err error)
	// Resume, if set, scans only the bytes that were appended to a stream. It is given
	// the summary and the records of the earlier scan. It must call from exactly once,
	// with an offset that the earlier scan reached, to get a reader that starts there.
	Resume func(from func(offset int64) io.Reader, sink codec.Sink, earlier []byte, store codec.Store) (summary []byte, err error)
}

// Options configure an Index. All but Root, Part, Label and ReadFailed are required.
type Options struct {
	// Root is the directory of the lasting databases. If it is empty, the index leaves
	// nothing on disk.
	Root string
	// Arguments select the database under Root. Their order does not matter.
	Arguments []string
	// Part, if set, selects a further database for the same arguments.
	Part  string
	Cache *cache.Cache
	// Choose picks a file's format from the first [HeadSize] bytes of its stream.
	Choose func(file File, head []byte) (Format, error)
	// Label, if set, is asked about each file or member that Choose finds to be no dump. A member
	// to which it gives a label is listed in Source.Others, and a file has it as its Source.Format.
	Label func(file File, head []byte) string
	// Progress is told, by several goroutines, how many bytes Open has scanned.
	Progress func(done, total int64)
	// Warn is told why the lasting database was not used.
	Warn func(message string)
	// ReadFailed, if set, is called whenever a Source fails to read its stream or a record.
	ReadFailed func()
}

// Index is the open index of a set of files. It is safe for concurrent use.
type Index struct {
	// These do not change once Open has returned.
	options Options
	// home is the directory of the lasting database, or nil if that is not used.
	home *home
	// shared is the lasting database, or nil.
	shared *database
	// nameless is set if Options.Root was empty. The files of shared are then unlinked
	// when Open returns, and remain readable only because they are open.
	nameless bool

	// writing is held for reading by each Update, and for writing by a sweep. It is taken before mu.
	writing sync.RWMutex
	ledger  ledger

	// mu guards the fields below, and is held for reading during a get, so that
	// Close waits for it. It is never taken under a database's own lock.
	mu          sync.RWMutex
	scratchHome *home
	scratch     *database // nil until it is needed
	closed      bool
}

// Open returns a Source for each file, in the same order. It scans, on all cores, the
// files that are new or have changed since they were indexed. A file that cannot be
// indexed does not make Open fail: its Source has Err set.
func Open(ctx context.Context, options Options, files []File) (*Index, []*Source, error) {
	ix := &Index{options: options}
	ix.ledger.leases = map[string]*lease{}
	if options.Root == "" {
		root, err := newScratchHome()
		if err != nil {
			return nil, nil, scratchError(err)
		}
		// The directory can be removed when Open returns, because the database is only
		// read from then on, and its open files remain readable.
		defer func() { _ = root.remove() }()
		ix.options.Root = root.dir
		ix.nameless = true
	}
	sources, err := ix.load(ctx, files)
	if err != nil {
		return nil, nil, errors.Join(err, ix.Close())
	}
	return ix, sources, nil
}

// Location returns the directory that holds the index.
func (ix *Index) Location() string {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	if ix.nameless {
		return "temporary"
	}
	if ix.shared != nil {
		return ix.home.dir
	}
	if ix.scratchHome != nil {
		return ix.scratchHome.dir
	}
	return "none yet"
}

// Update indexes the present content of a file into the temporary database. The records
// last until the file is indexed anew, has gone, or is given to [Index.Forget].
//
// earlier is the file's previous Source, or nil. If the file has only had bytes
// appended since then, and its format has a Resume, only those bytes are scanned and
// grew is true.
func (ix *Index) Update(file File, earlier *Source) (source *Source, grew bool) {
	ix.sweep()
	source, grew = ix.update(file, earlier)
	if source.Err != nil && !errors.Is(source.Err, ErrTemporaryIndex) {
		ix.Forget(file)
	}
	return source, grew
}

func (ix *Index) update(file File, earlier *Source) (source *Source, grew bool) {
	ix.writing.RLock()
	defer ix.writing.RUnlock()
	now, err := identify(file.Location())
	var db *database
	if err == nil {
		db, err = ix.openScratch()
	}
	if err != nil {
		return &Source{Err: err}, false
	}
	if err := checkRoom(db.dir, 0); err != nil { // before a scan that may be long
		return &Source{Err: scratchError(err)}, false
	}
	var r record
	if earlier != nil && earlier.grewTo(now) {
		head := make([]byte, HeadSize)
		n, _ := earlier.ReadAt(head, 0)
		if format, err := ix.options.Choose(file, head[:n]); err == nil && format.Resume != nil {
			r, err = earlier.resume(db, format, now)
			grew = err == nil && r.Refusal == nil
		}
	}
	if !grew && !isStoreError(err) {
		r, err = ix.scan(db, file, now, func(int64) error { return nil })
	}
	if err == nil {
		err = db.flush()
	}
	if isStoreError(err) {
		err = scratchError(err)
	}
	if err != nil {
		return &Source{Err: err}, false // such a Source is always stale, so the file is tried again
	}
	source = ix.source(r, nil)
	if grew {
		source.differs = earlier.differs
		source.lease = ix.ledger.charge(earlier.lease, &r, r.IndexBytes-earlier.stream.IndexBytes)
	} else if source.Err == nil {
		source.lease = ix.ledger.charge(nil, &r, r.IndexBytes)
	}
	return source, grew
}

func (ix *Index) openScratch() (*database, error) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	if ix.closed {
		return nil, fs.ErrClosed
	}
	if ix.scratch != nil {
		return ix.scratch, nil
	}
	h, err := newScratchHome()
	if err != nil {
		return nil, scratchError(err)
	}
	ix.scratch, err = openDatabase(h.dbDir(), false)
	if err != nil {
		_ = h.remove()
		return nil, scratchError(err)
	}
	ix.scratchHome = h
	return ix.scratch, nil
}

// scratchError reports a failure of the temporary database. It does not wrap the cause,
// or callers would take a missing TMPDIR for a missing source file.
func scratchError(err error) error {
	return fmt.Errorf("%w in %s (%s): make room, or set TMPDIR", ErrTemporaryIndex, os.TempDir(), err.Error())
}

// get looks for a record in the temporary database, and then in the lasting one.
func (ix *Index) get(key []byte) (value []byte, err error) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	if ix.closed {
		return nil, fs.ErrClosed
	}
	err = fs.ErrNotExist
	for _, db := range [...]*database{ix.scratch, ix.shared} {
		if db != nil && errors.Is(err, fs.ErrNotExist) {
			value, err = db.get(key)
		}
	}
	return value, err
}

// Close closes both databases and removes the temporary one. It must not be called
// during an Update.
func (ix *Index) Close() error {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.closed = true
	err := ix.shared.close()
	if ix.nameless {
		err = nil // Badger reports that its directory is gone, which is intended
	}
	err = errors.Join(err, ix.scratch.close())
	if ix.scratchHome != nil {
		err = errors.Join(err, ix.scratchHome.remove())
	}
	if ix.home != nil {
		err = errors.Join(err, ix.home.lock.Close())
	}
	return err
}
