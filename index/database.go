package index

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sys/unix"
)

// This file stores blobs in Badger. A blob is compressed with zstd and split into
// parts, whose keys are the blob's key and a part number. The scans that run at the
// same time add their parts to one batch, which is written when it is full or flushed.

const (
	// partSize splits blobs, because Badger limits the size of a value. The last part
	// is always shorter, even if that makes it empty, which tells a reader where to
	// stop.
	partSize = 1 << 20
	// Batches are limited here, because Badger does not count large values towards the
	// size of a transaction, and would hold any amount of them in memory.
	batchBytes   = 2 << 20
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
)

// database is Badger as a store of compressed blobs.
type database struct {
	dir     string
	db      *badger.DB
	written atomic.Int64 // bytes, since it was opened

	mu           sync.Mutex // guards the batch that is not yet written
	pending      []*badger.Entry
	pendingBytes int
}

// storeError is a failure of the index's own disk, not of a source.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

func isStoreError(err error) bool { return errors.As(err, new(storeError)) }

func openDatabase(dir string, readOnly bool) (*database, error) {
	if !readOnly {
		if err := checkRoom(filepath.Dir(dir)); err != nil {
			return nil, err
		}
	}
	db, err := badger.Open(badger.DefaultOptions(dir).WithReadOnly(readOnly).
		WithBypassLockGuard(true). // the caller holds a lock that can be downgraded
		WithLogger(nil).WithMetricsEnabled(false).WithDetectConflicts(false).
		WithCompression(options.None).WithBlockCacheSize(0).
		WithMemTableSize(2 << 20).WithNumMemtables(2).WithNumCompactors(2).
		WithValueThreshold(128).WithValueLogFileSize(64 << 20))
	if err != nil {
		return nil, storeError{err}
	}
	return &database{dir: dir, db: db}, nil
}

func checkRoom(dir string) error {
	var st unix.Statfs_t
	err := unix.Statfs(dir, &st)
	if err == nil && st.Blocks > 0 && st.Bavail*uint64(st.Bsize) < headroom {
		err = fmt.Errorf("under %d MiB free: %w", headroom>>20, unix.ENOSPC)
	}
	if err != nil {
		return storeError{err}
	}
	return nil
}

func partKey(key []byte, part int) []byte {
	return binary.BigEndian.AppendUint16(bytes.Clone(key), uint16(part))
}

// put stores a blob and returns its stored size. The blob is certain to be readable
// only after flush.
func (d *database) put(key, value []byte) (int, error) {
	packed := encoder().EncodeAll(value, make([]byte, 0, len(value)/3+64))
	d.mu.Lock()
	defer d.mu.Unlock()
	for part := 0; part*partSize <= len(packed); part++ {
		data := packed[part*partSize : min((part+1)*partSize, len(packed))]
		if err := d.add(partKey(key, part), data); err != nil {
			return 0, err
		}
	}
	return len(key) + len(packed), nil
}

// add appends a part to the batch, and writes the batch if it is full. The caller holds
// d.mu.
func (d *database) add(key, data []byte) error {
	d.pending = append(d.pending, badger.NewEntry(key, data))
	d.pendingBytes += len(data)
	d.written.Add(int64(len(key) + len(data)))
	if d.pendingBytes >= batchBytes || len(d.pending) >= batchEntries {
		return d.commit()
	}
	return nil
}

// copyTo copies the blobs whose keys are wanted into another database.
func (d *database) copyTo(to *database, wanted func(key []byte) bool) error {
	to.mu.Lock()
	defer to.mu.Unlock()
	return d.db.View(func(txn *badger.Txn) error {
		items := txn.NewIterator(badger.IteratorOptions{})
		defer items.Close()
		for items.Rewind(); items.Valid(); items.Next() {
			item := items.Item()
			if !wanted(item.Key()) {
				continue
			}
			data, err := item.ValueCopy(nil)
			if err == nil {
				err = to.add(item.KeyCopy(nil), data)
			}
			if err != nil {
				return err
			}
		}
		return to.commit()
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
	if err := checkRoom(d.dir); err != nil {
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
	d.pendingBytes = 0
	return nil
}

func (d *database) get(key []byte) ([]byte, error) {
	var packed []byte
	err := d.db.View(func(txn *badger.Txn) error {
		for part := 0; len(packed) == part*partSize; part++ {
			item, err := txn.Get(partKey(key, part))
			if err == nil {
				err = item.Value(func(value []byte) error {
					packed = append(packed, value...)
					return nil
				})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, fs.ErrNotExist
	}
	if err == nil {
		packed, err = decoder().DecodeAll(packed, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the index in %s: %w", d.dir, err)
	}
	return packed, nil
}

func (d *database) close() error {
	if d == nil {
		return nil
	}
	if err := d.db.Close(); err != nil {
		return storeError{err}
	}
	return nil
}
