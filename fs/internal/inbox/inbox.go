// Package inbox is the one writable directory of a mount. A file that is written there is
// encoded into the output directory, and the output is then mounted.
//
// A file's bytes go to the spool, a private folder within the output directory. When the
// writer closes the file, its name says what to make (names.go). It holds JSON, a dump, or
// edits of a mounted dump. The output is written
// under a temporary name, entered in the ledger, and renamed (encode.go). The ledger keeps
// the inbox from replacing a file that it did not write (ledger.go). If encoding fails,
// close fails, and the cause and the bytes are kept beside the outputs (records.go). Bytes
// that were never encoded are moved there when the mount ends, or by the next mount after
// a crash (spool.go).
//
// An error wraps a syscall.Errno where one fits. Any other error means bad input.
package inbox

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bgvfs/fs/internal/locate"
	"bgvfs/internal/durable"
	"bgvfs/internal/latest"
	"bgvfs/internal/text/plain"
)

var errClosed = fmt.Errorf("the inbox is closed (%w)", syscall.EROFS)

// Inbox is safe for concurrent use. Locks are taken in this order:
//
//  1. File.mu. Only Rename holds two, and the kernel sends one rename at a time.
//  2. An output's lock, and under it the library's.
//  3. Inbox.mu.
//  4. File.infoMu or that of the results, under which no other is taken.
type Inbox struct {
	dir     string
	access  durable.Access
	paths   locate.EditPaths
	results latest.Lines
	outputs sync.Map // a *sync.Mutex for each output's name, which guards that file and its ledger entry
	closed  atomic.Bool

	mu       sync.Mutex // guards the fields below
	spool    *spool     // nil before the first write
	byName   map[string]*File
	bySerial map[uint64]*File // also those that are removed but open
	serial   uint64
}

// New returns an empty inbox, whose outputs go to dir and are mounted in the library of paths.
func New(dir string, access durable.Access, paths locate.EditPaths) *Inbox {
	return &Inbox{
		dir: dir, access: access, paths: paths, results: latest.Lines{Limit: keptResults},
		byName: map[string]*File{}, bySerial: map[uint64]*File{},
		serial: rand.Uint64() >> 2, // so that the files of two mounts differ
	}
}

// Room returns how many bytes the disk of the output directory has free.
func (in *Inbox) Room() (uint64, error) {
	for dir := in.dir; ; dir = filepath.Dir(dir) {
		var st unix.Statfs_t
		if err := unix.Statfs(dir, &st); !errors.Is(err, unix.ENOENT) {
			return st.Bavail * uint64(st.Bsize), err
		}
	}
}

// Names returns the names of the files, sorted.
func (in *Inbox) Names() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.noticeRemoval()
	return slices.Sorted(maps.Keys(in.byName))
}

// Lookup returns the file with a name, or nil.
func (in *Inbox) Lookup(name string) *File {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.noticeRemoval()
	return in.byName[name]
}

// noticeRemoval empties the inbox if the user has removed the output directory,
// and the spool with it. It needs in.mu.
func (in *Inbox) noticeRemoval() {
	if in.spool == nil {
		return
	}
	if _, err := os.Stat(in.spool.dir); errors.Is(err, os.ErrNotExist) {
		in.spool.lock.Close()
		in.spool = nil
		clear(in.byName)
		clear(in.bySerial)
	}
}

// File returns the file with a serial number, or nil.
func (in *Inbox) File(serial uint64) *File {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.bySerial[serial]
}

// Create makes an empty file. The kernel has checked that the name is free, and sends only
// one change to the directory at a time.
func (in *Inbox) Create(name string, mode uint32) (*File, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.closed.Load() {
		return nil, errClosed
	}
	var err error
	if in.spool == nil {
		in.spool, err = newSpool(in.dir, in.access)
	}
	if err == nil {
		err = os.WriteFile(in.spool.path(pending, name), nil, 0o600)
	}
	if err != nil {
		in.report(name, "failed: "+err.Error())
		return nil, err
	}
	in.serial++
	f := &File{
		Serial: in.serial, inbox: in, spool: in.spool, mu: newTurnLock(), name: name,
		state: changed, stage: pending, info: Info{Mode: mode | ownerMayWrite, ModTime: time.Now()},
	}
	in.byName[name] = f
	in.bySerial[f.Serial] = f
	return f, nil
}

// Remove deletes a file, and leaves its output.
func (in *Inbox) Remove(ctx context.Context, name string) error {
	f := in.Lookup(name)
	if f == nil {
		return syscall.ENOENT
	}
	if err := f.mu.lock(ctx); err != nil {
		return err
	}
	defer f.mu.unlock()
	if err := os.RemoveAll(f.path()); err != nil {
		return err
	}
	in.unlist(f)
	return nil
}

// unlist marks a file as removed, and forgets it unless it is open. It needs f.mu.
func (in *Inbox) unlist(f *File) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.byName[f.name] == f {
		delete(in.byName, f.name)
	}
	f.stage = removed
	if f.handles == 0 {
		delete(in.bySerial, f.Serial)
	}
}

// Rename gives a file another name. If the new name asks for an output, the file is
// encoded first, and keeps its old name if that fails or ctx ends. Editors and rsync save
// a file in this way.
func (in *Inbox) Rename(ctx context.Context, from, to string) error {
	if err := checkName(to); err != nil {
		return err
	}
	f := in.Lookup(from)
	if f == nil {
		return syscall.ENOENT
	}
	if err := f.mu.await(ctx, func() error { return f.encodeAs(to) }); err != nil {
		return err
	}
	if err := f.mu.lock(ctx); err != nil {
		return err
	}
	defer f.mu.unlock()
	if err := in.Remove(ctx, to); err != nil && !errors.Is(err, syscall.ENOENT) {
		return err
	}
	stage := f.stage
	if f.state != accepted { // a .rejected copy belongs to the old name
		stage = pending
	}
	if err := f.move(stage, to); err != nil {
		return err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	delete(in.byName, from)
	in.byName[to] = f
	return nil
}

// Close refuses further changes, and waits for what is being encoded. It moves
// the pending files to the output directory, and returns their paths.
func (in *Inbox) Close() (kept []string, err error) {
	in.mu.Lock()
	in.closed.Store(true)
	files := slices.Collect(maps.Values(in.byName))
	spool := in.spool
	in.mu.Unlock()
	for _, f := range files {
		_ = f.mu.lock(context.Background()) // This only waits for its holder.
		f.mu.unlock()
	}
	if spool == nil {
		return nil, nil
	}
	defer spool.lock.Close()
	return spool.clear()
}

const keptResults = 100

// report logs what became of a name, and keeps it for Results.
func (in *Inbox) report(name, outcome string) {
	log.Printf("inbox/%s: %s", plain.Escape(name), plain.Printable(outcome))
	in.results.Put(name, name+": "+outcome)
}

// reportEmpty does not log, as a shell's > empties a file before each use.
func (in *Inbox) reportEmpty(name string) { in.results.Put(name, name+": empty, so not encoded") }

// Results returns a line for each of the latest names, oldest first, and then a line for
// each file that is only held.
func (in *Inbox) Results() []string {
	lines := in.results.All()
	for _, name := range in.Names() {
		if _, isEncoded := requestOf(name); !isEncoded {
			lines = append(lines, name+": held, and not encoded: rename it to NAME.bgv, NAME.ubj, NAME.mix, NAME.json, NAME.bgv.edits or NAME.ubj.edits")
		}
	}
	return lines
}
