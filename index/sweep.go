package index

import (
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"slices"
	"sync"
	"weak"
)

// tolerated is how many bytes of garbage are never worth a sweep.
const tolerated = 4 << 20

// lease keeps the blobs of a file in the temporary database for as long as any
// Source points to it. Sources that grew from one another share one.
type lease struct {
	ids   []uint64 // of the file and its members
	bytes int64    // the ledger's mu guards it
}

// ledger knows which blobs of the temporary database can still be read.
type ledger struct {
	mu     sync.Mutex // guards the fields below
	leases []weak.Pointer[lease]
	due    int64 // how many bytes the database may be given before the next sweep
}

// charge adds stored bytes to a lease, or to a new one for r if that is nil.
func (l *ledger) charge(held *lease, r *record, bytes int64) *lease {
	l.mu.Lock()
	defer l.mu.Unlock()
	if held == nil {
		held = &lease{ids: r.appendIDs(nil)}
		l.leases = append(l.leases, weak.Make(held))
	}
	held.bytes += bytes
	return held
}

func (r *record) appendIDs(ids []uint64) []uint64 {
	ids = append(ids, r.ID)
	for i := range r.Members {
		ids = r.Members[i].appendIDs(ids)
	}
	return ids
}

// live returns the ids that some Source still has, and the size of their blobs.
func (l *ledger) live() (ids map[uint64]bool, bytes int64) {
	runtime.GC() // only a collection tells which leases have ended
	l.mu.Lock()
	defer l.mu.Unlock()
	ids = map[uint64]bool{}
	l.leases = slices.DeleteFunc(l.leases, func(p weak.Pointer[lease]) bool { return p.Value() == nil })
	for _, p := range l.leases {
		if held := p.Value(); held != nil {
			bytes += held.bytes
			for _, id := range held.ids {
				ids[id] = true
			}
		}
	}
	return ids, bytes
}

func (l *ledger) isDue(db *database) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return db != nil && db.written.Load() >= max(l.due, tolerated)
}

func (l *ledger) postpone(due int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.due = due
}

func (ix *Index) currentScratch() *database {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	if ix.closed {
		return nil
	}
	return ix.scratch
}

// sweep replaces a temporary database that is mostly garbage by a copy of the
// rest. Deleting would free no room until Badger chose to compact. Between two
// sweeps as much is written as the first one kept, so they take linear time.
func (ix *Index) sweep() {
	if !ix.ledger.isDue(ix.currentScratch()) {
		return
	}
	ix.writing.Lock()
	defer ix.writing.Unlock()
	db := ix.currentScratch()
	if !ix.ledger.isDue(db) {
		return
	}
	ids, bytes := ix.ledger.live()
	if db.written.Load() > 2*bytes {
		_ = ix.replaceScratch(db, ids) // without room for the copy, the old one serves on
	}
	ix.ledger.postpone(ix.currentScratch().written.Load() + max(bytes, tolerated))
}

// replaceScratch needs ix.writing.
func (ix *Index) replaceScratch(old *database, ids map[uint64]bool) error {
	dir, err := os.MkdirTemp(ix.scratchHome.dir, "db")
	if err != nil {
		return err
	}
	fresh, err := openDatabase(dir, false)
	if err == nil {
		err = old.copyTo(fresh, func(key []byte) bool { return ids[binary.BigEndian.Uint64(key)] })
	}
	if err != nil {
		return errors.Join(err, fresh.close(), os.RemoveAll(dir))
	}
	ix.mu.Lock()
	ix.scratch = fresh
	ix.mu.Unlock()
	return errors.Join(old.close(), os.RemoveAll(old.dir))
}
