package index

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"bgvfs/internal/flock"
	"bgvfs/internal/lists"
	"bgvfs/internal/parallel"
)

// This file is the work of Open. The lasting database holds a manifest, with a record
// for each file. A file whose size, times and inode still match its record needs no
// scan. If other files remain and this process has the exclusive lock, it scans them
// into the lasting database and seals that again. If it lacks the lock, or the writing
// fails, it scans them into the temporary database.

// manifestKey is the key of the manifest. All files' records are in one blob, so that
// opening an index that is up to date takes one lookup.
var manifestKey = []byte("manifest")

// job is the state of one file during Open.
type job struct {
	record
	known bool   // the record is complete, and its blobs are stored
	lease *lease // set if its blobs are in the temporary database
	err   error  // a fault of the system; a refusal is in the record
}

func (j *job) pending() bool { return !j.known && j.err == nil }

func newJobs(files []File) []job {
	jobs := make([]job, len(files))
	for i, file := range files {
		jobs[i].File = file
		jobs[i].Identity, jobs[i].err = identify(file.Location())
	}
	return jobs
}

func (ix *Index) load(ctx context.Context, files []File) ([]*Source, error) {
	jobs := newJobs(files)
	if len(files) > 0 {
		err := ix.useHome(ctx, jobs)
		if err != nil && ix.shared == nil {
			jobs = newJobs(files)
		}
		if err != nil && ctx.Err() == nil {
			ix.options.Warn(fmt.Sprintf("building a temporary index, as the one in %s cannot be written: %v", ix.options.Root, err))
			err = ix.useScratch(ctx, jobs)
		}
		if err != nil {
			return nil, err
		}
	}
	sources := make([]*Source, len(jobs))
	for i := range jobs {
		sources[i] = ix.source(jobs[i].record, jobs[i].err)
		sources[i].lease = jobs[i].lease
	}
	return sources, nil
}

// useScratch scans the pending jobs into the temporary database.
func (ix *Index) useScratch(ctx context.Context, jobs []job) error {
	db, err := ix.openScratch()
	if err != nil {
		return err
	}
	var scanned []*job
	for i := range jobs {
		if jobs[i].pending() {
			scanned = append(scanned, &jobs[i])
		}
	}
	err = ix.scanAll(ctx, db, jobs)
	if isStoreError(err) {
		return scratchError(err)
	}
	for _, j := range scanned {
		j.lease = ix.ledger.charge(nil, &j.record, j.IndexBytes)
	}
	return err
}

// useHome completes the jobs from the lasting database, and scans into it the files
// that it lacks. If useHome fails but leaves ix.shared open, the jobs that it has
// marked as known are still valid.
func (ix *Index) useHome(ctx context.Context, jobs []job) (err error) {
	ix.home, err = enterHome(ix.options.Root, ix.options.Arguments, ix.options.Part)
	if err != nil {
		return err
	}
	known := ix.openShared()
	for i := range jobs {
		if r := known[jobs[i].File]; r != nil && jobs[i].err == nil && r.Identity == jobs[i].Identity {
			r.File = jobs[i].File // The caller keeps its own strings too.
			jobs[i] = job{record: *r, known: true}
		}
	}
	if slices.ContainsFunc(jobs, func(j job) bool { return j.pending() }) {
		if ix.home.mode == flock.Shared {
			return flock.ErrLocked
		}
		err = ix.rewrite(ctx, jobs)
	}
	if ix.home.mode == flock.Shared {
		return nil
	}
	if err != nil || ix.shared == nil {
		_ = ix.home.remove() // if that fails it has no seal, and is rebuilt
		ix.home = nil
		return err
	}
	return ix.home.share()
}

// openShared opens the lasting database, if it is sound, and returns its manifest.
func (ix *Index) openShared() map[File]*record {
	if !ix.home.isSealed() {
		return nil
	}
	db, err := openDatabase(ix.home.dbDir(), true)
	if err != nil {
		return nil
	}
	var records []*record
	manifest, err := db.get(manifestKey)
	if err != nil || gob.NewDecoder(bytes.NewReader(manifest)).Decode(&records) != nil {
		_ = db.close()
		return nil
	}
	ix.shared = db
	return lists.Index(records, func(r *record) File { return r.File })
}

// rewrite scans the pending jobs into the lasting database, seals it, and opens it
// again read-only. It leaves ix.shared nil if it fails, or if no file is a dump.
func (ix *Index) rewrite(ctx context.Context, jobs []job) error {
	err := errors.Join(ix.shared.close(), ix.home.unseal())
	ix.shared = nil
	if err == nil && !ix.home.worthKeeping(jobs) {
		err = ix.home.wipe()
		for i := range jobs {
			jobs[i].known = false
		}
	}
	if err != nil {
		return err
	}
	db, err := openDatabase(ix.home.dbDir(), false)
	if err != nil {
		return err
	}
	err = ix.scanAll(ctx, db, jobs)
	if err == nil {
		err = putManifest(db, jobs)
	}
	err = cmp.Or(err, db.close())
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(jobs, func(j job) bool { return j.known && j.Refusal == nil }) {
		return nil
	}
	err = ix.home.seal()
	if err == nil {
		ix.shared, err = openDatabase(ix.home.dbDir(), true)
	}
	return err
}

// worthKeeping reports whether to add to the lasting database rather than start a new
// one. Nothing is ever deleted from a database, so its growth is bounded by starting
// again once it is mostly obsolete records, or has too many files.
func (h *home) worthKeeping(jobs []job) bool {
	var live int64
	for i := range jobs {
		live += jobs[i].IndexBytes
	}
	size, files := usage(h.dbDir())
	return live > 0 && size <= 2*live+4<<20 && int64(files) <= 100+size>>24
}

func putManifest(db *database, jobs []job) error {
	records := make([]*record, 0, len(jobs))
	for i := range jobs {
		if jobs[i].known {
			records = append(records, &jobs[i].record)
		}
	}
	var manifest bytes.Buffer
	if err := gob.NewEncoder(&manifest).Encode(records); err != nil {
		return err
	}
	_, err := db.put(manifestKey, manifest.Bytes())
	return cmp.Or(err, db.flush())
}

// scanAll scans the pending jobs on all cores. It starts with the largest files, so
// that the cores finish at about the same time. A fault of one file is left in its job;
// a fault of the database, or the end of ctx, fails the whole call.
func (ix *Index) scanAll(ctx context.Context, db *database, jobs []job) error {
	var queue []*job
	var total int64
	for i := range jobs {
		if jobs[i].pending() {
			queue = append(queue, &jobs[i])
			total += jobs[i].Identity.Size
		}
	}
	slices.SortStableFunc(queue, func(a, b *job) int { return cmp.Compare(b.Identity.Size, a.Identity.Size) })
	var done atomic.Int64
	progress := func(n int64) error {
		ix.options.Progress(done.Add(n), total)
		return ctx.Err()
	}
	_, err := parallel.Map(ctx, queue, func(ctx context.Context, j *job) (struct{}, error) {
		j.record, j.err = ix.scan(db, j.File, j.Identity, progress)
		j.known = j.err == nil
		if isStoreError(j.err) {
			return struct{}{}, j.err
		}
		return struct{}{}, ctx.Err()
	})
	return cmp.Or(err, db.flush())
}
