package index

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"bgvfs/internal/flock"
)

// The manifest is one blob, so a warm start is one read.
var manifestKey = []byte("manifest")

// job is a file's way through Open.
type job struct {
	record
	known bool   // the record is complete, and its blobs are stored
	lease *lease // set if its blobs are in the temporary database
	err   error  // a fault of the system; a refusal is in the record
}

func (j *job) pending() bool { return !j.known && j.err == nil }

func (ix *Index) load(ctx context.Context, files []File) ([]*Source, error) {
	jobs := make([]job, len(files))
	for i, file := range files {
		jobs[i].File = file
		jobs[i].Identity, jobs[i].err = identify(file.location())
	}
	fresh := slices.Clone(jobs)
	if len(files) > 0 {
		err := ix.useHome(ctx, jobs)
		if err != nil && ix.shared == nil {
			jobs = fresh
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

// useHome settles the jobs from the lasting database, which it brings up to
// date. If it fails and leaves ix.shared open, what is known stays so.
func (ix *Index) useHome(ctx context.Context, jobs []job) (err error) {
	ix.home, err = enterHome(ix.options.Root, ix.options.Arguments)
	if err != nil {
		return err
	}
	known := ix.openShared()
	for i := range jobs {
		if r, ok := known[jobs[i].File]; ok && jobs[i].err == nil && r.Identity == jobs[i].Identity {
			jobs[i] = job{record: r, known: true}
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
func (ix *Index) openShared() map[File]record {
	if !ix.home.isSealed() {
		return nil
	}
	db, err := openDatabase(ix.home.dbDir(), true)
	if err != nil {
		return nil
	}
	var records []record
	manifest, err := db.get(manifestKey)
	if err != nil || gob.NewDecoder(bytes.NewReader(manifest)).Decode(&records) != nil {
		_ = db.close()
		return nil
	}
	ix.shared = db
	known := make(map[File]record, len(records))
	for _, r := range records {
		known[r.File] = r
	}
	return known
}

// rewrite leaves ix.shared nil if it fails, or if no file is a dump.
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

// worthKeeping is false once the database is mostly garbage, or has gained too
// many files from updates. Nothing is ever deleted from it, so this bounds it.
func (h *home) worthKeeping(jobs []job) bool {
	var live int64
	for i := range jobs {
		live += jobs[i].IndexBytes
	}
	size, files := usage(h.dbDir())
	return live > 0 && size <= 2*live+4<<20 && int64(files) <= 100+size>>24
}

func putManifest(db *database, jobs []job) error {
	records := make([]record, 0, len(jobs))
	for i := range jobs {
		if jobs[i].known {
			records = append(records, jobs[i].record)
		}
	}
	var manifest bytes.Buffer
	if err := gob.NewEncoder(&manifest).Encode(records); err != nil {
		return err
	}
	_, err := db.put(manifestKey, manifest.Bytes())
	return cmp.Or(err, db.flush())
}

// scanAll takes the largest files first, so that the cores finish together.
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
	workers, ctx := errgroup.WithContext(ctx)
	progress := func(n int64) error {
		ix.options.Progress(done.Add(n), total)
		return ctx.Err()
	}
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, j := range queue {
		workers.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			j.record, j.err = ix.scan(db, j.File, j.Identity, progress)
			j.known = j.err == nil
			if isStoreError(j.err) {
				return j.err
			}
			return ctx.Err()
		})
	}
	return cmp.Or(workers.Wait(), db.flush())
}
