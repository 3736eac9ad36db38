package index

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sys/unix"
)

// This file stores blobs. Each is compressed with zstd and appended to one file, and Badger has its
// place in that file under its key. The scans that run at the same time add their places to one batch,
// which is written when it is full or flushed.
//
// Badger does not hold the blobs themselves, because it maps its files into memory. A pass over a run
// would then add the whole index to the resident memory of the process.

const (
	blobsName    = "blobs"
	batchEntries = 1000
	// headroom is the free disk space required before each write. Badger writes through
	// memory mappings, so a full disk would kill the process with SIGBUS. This much
	// covers a batch, the memtables' logs and their tables.
	headroom = 32 << 20
)

var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(pageSize), zstd.WithZeroFrames(true))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
		return d
	})
	// packedBuffers hold a compressed blob on its way to or from the disk.
	packedBuffers = sync.Pool{New: func() any { return new([]byte) }}
)

// database is a store of compressed blobs.
type database struct {
	dir     string
	db      *badger.DB
	blobs   *os.File
	end     atomic.Int64 // of blobs, with the writes that are under way
	written atomic.Int64 // bytes, since it was opened

	mu      sync.Mutex // guards the batch that is not yet written
	pending []*badger.Entry
}

// storeError is a failure of the index's own disk, not of a source.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

func isStoreError(err error) bool { return errors.As(err, new(storeError)) }

func openDatabase(dir string, readOnly bool) (*database, error) {
	flags := os.O_RDONLY
	if !readOnly {
		flags = os.O_RDWR | os.O_CREATE
		if err := checkRoom(filepath.Dir(dir), 0); err != nil {
			return nil, err
		}
	}
	db, err := badger.Open(badger.DefaultOptions(dir).WithReadOnly(readOnly).
		WithBypassLockGuard(true). // the caller holds a lock that can be downgraded
		WithLogger(nil).WithMetricsEnabled(false).WithDetectConflicts(false).
		WithCompression(options.None).WithBlockCacheSize(0).
		WithMemTableSize(2 << 20).WithNumMemtables(2).WithNumCompactors(2).
		WithValueThreshold(128).WithValueLogFileSize(1 << 20))
	if err != nil {
		return nil, storeError{err}
	}
	d := &database{dir: dir, db: db}
	if err := d.openBlobs(flags); err != nil {
		return nil, errors.Join(storeError{err}, db.Close())
	}
	return d, nil
}

func (d *database) openBlobs(flags int) (err error) {
	d.blobs, err = os.OpenFile(filepath.Join(d.dir, blobsName), flags, 0o600)
	if err != nil {
		return err
	}
	info, err := d.blobs.Stat()
	if err != nil {
		return errors.Join(err, d.blobs.Close())
	}
	d.end.Store(info.Size())
	return nil
}

// checkRoom fails unless the headroom would be left after writing some bytes.
func checkRoom(dir string, bytes int) error {
	var st unix.Statfs_t
	err := unix.Statfs(dir, &st)
	if err == nil && st.Blocks > 0 && st.Bavail*uint64(st.Bsize) < headroom+uint64(bytes) {
		err = fmt.Errorf("under %d MiB free: %w", (headroom+bytes)>>20, unix.ENOSPC)
	}
	if err != nil {
		return storeError{err}
	}
	return nil
}

// put stores a blob and returns its stored size. It keeps the key. The blob is certain to be readable
// only after flush.
func (d *database) put(key, value []byte) (int, error) {
	packed := packedBuffers.Get().(*[]byte)
	defer packedBuffers.Put(packed)
	*packed = encoder().EncodeAll(value, (*packed)[:0])
	return len(key) + len(*packed), d.putPacked(key, *packed)
}

func (d *database) putPacked(key, packed []byte) error {
	if err := checkRoom(d.dir, len(packed)); err != nil {
		return err
	}
	length := int64(len(packed))
	offset := d.end.Add(length) - length
	if _, err := d.blobs.WriteAt(packed, offset); err != nil {
		return storeError{err}
	}
	place := binary.BigEndian.AppendUint64(nil, uint64(offset))
	place = binary.BigEndian.AppendUint64(place, uint64(length))
	d.written.Add(int64(len(key)) + length)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pending = append(d.pending, badger.NewEntry(key, place))
	if len(d.pending) >= batchEntries {
		return d.commit()
	}
	return nil
}

// withPacked calls use with the compressed blob of an item, which use must not keep.
func (d *database) withPacked(item *badger.Item, use func(packed []byte) error) error {
	return item.Value(func(place []byte) error {
		offset := int64(binary.BigEndian.Uint64(place))
		length := int(binary.BigEndian.Uint64(place[8:]))
		packed := packedBuffers.Get().(*[]byte)
		defer packedBuffers.Put(packed)
		*packed = slices.Grow((*packed)[:0], length)[:length]
		if _, err := d.blobs.ReadAt(*packed, offset); err != nil {
			return err
		}
		return use(*packed)
	})
}

// copyTo copies the blobs whose keys are wanted into another database.
func (d *database) copyTo(to *database, wanted func(key []byte) bool) error {
	return d.db.View(func(txn *badger.Txn) error {
		items := txn.NewIterator(badger.IteratorOptions{})
		defer items.Close()
		for items.Rewind(); items.Valid(); items.Next() {
			item := items.Item()
			if !wanted(item.Key()) {
				continue
			}
			if err := d.withPacked(item, func(packed []byte) error { return to.putPacked(item.KeyCopy(nil), packed) }); err != nil {
				return err
			}
		}
		return to.flush()
	})
}

func (d *database) flush() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.commit()
}

// commit writes the batch. After a failure the batch is kept, because it may hold
// records of other scans, which have not been told of the failure. The caller holds
// d.mu.
func (d *database) commit() error {
	if err := checkRoom(d.dir, 0); err != nil {
		return err
	}
	batch := d.db.NewWriteBatch()
	defer batch.Cancel()
	for _, entry := range d.pending {
		if err := batch.Set(entry.Key, entry.Value); err != nil {
			return storeError{err}
		}
	}
	if err := batch.Flush(); err != nil {
		return storeError{err}
	}
	d.pending = nil
	return nil
}

func (d *database) get(key []byte) (value []byte, err error) {
	err = d.db.View(func(txn *badger.Txn) error {
		item, err := txn.Get(key)
		if err != nil {
			return err
		}
		return d.withPacked(item, func(packed []byte) (err error) {
			value, err = decoder().DecodeAll(packed, nil)
			return err
		})
	})
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, fs.ErrNotExist
	}
	if err != nil {
		return nil, fmt.Errorf("reading the index in %s: %w", d.dir, err)
	}
	return value, nil
}

func (d *database) close() error {
	if d == nil {
		return nil
	}
	if err := errors.Join(d.db.Close(), d.blobs.Close()); err != nil {
		return storeError{err}
	}
	return nil
}
