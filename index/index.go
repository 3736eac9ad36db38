// Package index remembers what is in each source file and where.
//
// It knows no format: a scan puts records of its own into it, and reads them
// back along with the uncompressed stream. There is one Badger database for a
// set of source arguments. It is written only while it is being opened, and is
// then shared, read-only, with other processes. Later changes, and all that
// cannot be written there, go to a private temporary database.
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
)

// ErrNotDump is for Options.Choose to say that a file is of no known format.
var ErrNotDump = errors.New("not a dump")

// ErrTemporaryIndex says that the temporary database cannot be made or written.
// The file is not at fault, and a later Update may succeed.
var ErrTemporaryIndex = errors.New("cannot keep a temporary index")

// File is a file to index.
type File struct {
	Path string // absolute
	// Hint is for Options.Choose. Under another hint a file is indexed again.
	Hint string
	// Copy, if set, is the file that is read in place of Path, such as a pipe's content.
	Copy string
	// IsMember tells Options.Choose that Path ends in the name of a container's member.
	IsMember bool
}

func (f File) location() string { return cmp.Or(f.Copy, f.Path) }

// Format is how a kind of stream is indexed. Keys that start with a dot are
// the index's own.
type Format struct {
	Name string
	// Container is set, with the Name "zip", "tar" or "pcap" and nothing else, for a
	// stream whose members are indexed. Options.Choose is asked about each.
	Container bool
	// Mirror, if set, writes the stream to scan in place of the file's.
	Mirror func(w io.Writer, r io.Reader) error
	// Scan returns a summary for [Source], or why it refuses the stream.
	Scan func(r io.Reader, sink codec.Sink) (summary []byte, err error)
	// Resume, if set, scans what a stream has gained. It calls from once, with an
	// offset that the earlier scan reached.
	Resume func(from func(offset int64) io.Reader, sink codec.Sink, earlier []byte, store codec.Store) (summary []byte, err error)
}

// Options configure an Index. All but Root are required.
type Options struct {
	Root      string   // holds the databases; if it is empty, the index leaves nothing on disk
	Arguments []string // choose among them
	Cache     *cache.Cache
	// Choose picks a file's format from the first [HeadSize] bytes of its stream.
	Choose func(file File, head []byte) (Format, error)
	// Progress is told, by several goroutines, how many bytes Open has scanned.
	Progress func(done, total int64)
	// Warn is told why the lasting database was not used.
	Warn func(message string)
}

// Index is the open index of a set of files. It is safe for concurrent use.
type Index struct {
	// These do not change once Open has returned.
	options  Options
	home     *home     // nil if it could not be had
	shared   *database // may be nil
	nameless bool      // the files of shared have been removed

	// writing is held for reading by each Update, and for writing by a sweep. It comes before mu.
	writing sync.RWMutex
	ledger  ledger

	// mu guards the fields below, and is held for reading during a get, so that
	// Close waits for it. It is never taken under a database's own lock.
	mu          sync.RWMutex
	scratchHome *home
	scratch     *database // nil until it is needed
	closed      bool
}

// Open indexes those of the files that it does not know as they are, on all
// cores. It returns a Source for each file.
func Open(ctx context.Context, options Options, files []File) (*Index, []*Source, error) {
	ix := &Index{options: options}
	if options.Root == "" {
		root, err := newScratchHome()
		if err != nil {
			return nil, nil, scratchError(err)
		}
		// A database that is only read does not need its files to have names.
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

// Update indexes a file as it is now, for as long as the Index is open and the
// Source is referred to. If it is an earlier source, which may be nil, with more
// at its end, only that is read, and grew is true.
func (ix *Index) Update(file File, earlier *Source) (source *Source, grew bool) {
	ix.sweep()
	ix.writing.RLock()
	defer ix.writing.RUnlock()
	now, err := identify(file.location())
	var db *database
	if err == nil {
		db, err = ix.openScratch()
	}
	if err != nil {
		return &Source{Err: err}, false
	}
	if err := checkRoom(db.dir); err != nil { // before a scan that may be long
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
		source.lease = ix.ledger.charge(earlier.lease, &r, r.IndexBytes-earlier.record.IndexBytes)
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

// scratchError does not wrap its cause, or a missing TMPDIR would pass for a missing source.
func scratchError(err error) error {
	return fmt.Errorf("%w in %s (%s): make room, or set TMPDIR", ErrTemporaryIndex, os.TempDir(), err.Error())
}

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

// Close lets go of the index. No Update may be under way.
func (ix *Index) Close() error {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.closed = true
	err := ix.shared.close()
	if ix.nameless {
		err = nil // Badger misses its directory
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
