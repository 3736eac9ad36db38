package index

import (
	"encoding/binary"
	"errors"
	"os"
	"sync"
	"sync/atomic"
)

// This file bounds the size of the temporary database, which gains records whenever a
// file is indexed again. The ledger has a lease for the latest records of each file, and
// all other records are garbage. When most of the database is garbage, a sweep copies
// the rest into a new database and removes the old one.

// toleratedGarbage is the least number of bytes written between two sweeps.
const toleratedGarbage = 4 << 20

// lease keeps the blobs of a file in the temporary database until the file is indexed anew or
// forgotten. The successive Sources of a growing file share a lease.
type lease struct {
	ids      []uint64 // of the file and its members
	bytes    int64    // the ledger's mu guards it
	hasEnded atomic.Bool
}

// ledger tracks the leases, and so which blobs of the temporary database are still
// needed.
type ledger struct {
	mu     sync.Mutex        // guards the fields below
	leases map[string]*lease // by the path of the file
	due    int64             // how many bytes the database may be given before the next sweep
}

// charge adds stored bytes to the lease held, and returns it. If held is nil, charge
// first makes a lease for r, in place of the file's earlier one.
func (l *ledger) charge(held *lease, r *record, bytes int64) *lease {
	l.mu.Lock()
	defer l.mu.Unlock()
	if held == nil {
		held = &lease{ids: r.appendIDs(nil)}
		l.end(r.Path)
		l.leases[r.Path] = held
	}
	held.bytes += bytes
	return held
}

// end needs mu.
func (l *ledger) end(path string) {
	if held := l.leases[path]; held != nil {
		held.hasEnded.Store(true)
		delete(l.leases, path)
	}
}

// Forget lets the temporary database drop the records of a file. A read of one of its Sources may then fail.
func (ix *Index) Forget(file File) {
	ix.ledger.mu.Lock()
	defer ix.ledger.mu.Unlock()
	ix.ledger.end(file.Path)
}

func (r *record) appendIDs(ids []uint64) []uint64 {
	ids = append(ids, r.ID)
	for i := range r.Parts {
		ids = append(ids, r.Parts[i].ID)
	}
	for i := range r.Members {
		ids = r.Members[i].appendIDs(ids)
	}
	return ids
}

// live returns the ids that have a lease, and the size of their blobs.
func (l *ledger) live() (ids map[uint64]bool, bytes int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ids = map[uint64]bool{}
	for _, held := range l.leases {
		bytes += held.bytes
		for _, id := range held.ids {
			ids[id] = true
		}
	}
	return ids, bytes
}

func (l *ledger) isDue(db *database) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return db != nil && db.written.Load() >= max(l.due, toleratedGarbage)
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

// sweep replaces the temporary database by a copy of its live records, if a sweep is
// due and most of it is garbage. Deleting the garbage instead would free no space until
// Badger chose to compact. The next sweep is due only after as many bytes have been
// written as are live now, so the total cost is linear in what is written.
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
		_ = ix.replaceScratch(db, ids) // if the copy fails, the old database stays in use
	}
	ix.ledger.postpone(ix.currentScratch().written.Load() + max(bytes, toleratedGarbage))
}

// replaceScratch switches to a new temporary database that has only the records with
// the given IDs. The caller holds ix.writing for writing.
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
