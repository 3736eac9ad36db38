// Package inbox is the one writable directory: what is written there is encoded
// into the output directory.
//
// Errors wrap a syscall.Errno where one fits. Any other is bad input.
package inbox

import (
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bgvfs/fs/internal/library"
	"bgvfs/internal/durable"
)

// Inbox is safe for concurrent use. Locks are taken in this order: a File's, an
// output's, the Inbox's.
type Inbox struct {
	dir     string
	access  durable.Access
	library *library.Library
	results results
	outputs sync.Map // of *sync.Mutex, by name

	mu       sync.Mutex
	spool    *spool // nil before the first write
	closed   bool
	byName   map[string]*File
	bySerial map[uint64]*File // also those that are removed but open
	serial   uint64
}

// New returns an empty inbox, whose outputs go to dir and are mounted in l.
func New(dir string, access durable.Access, l *library.Library) *Inbox {
	serial := rand.Uint64() >> 2 // so that the files of two mounts differ
	return &Inbox{serial: serial, dir: dir, access: access, library: l, byName: map[string]*File{}, bySerial: map[uint64]*File{}}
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

// Names returns those of the files, sorted.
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

// noticeRemoval empties the inbox if the user has removed the output directory, and the spool with it.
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

// Create makes an empty file. The kernel sees to it that the name is free, and
// that only one call at a time changes the directory.
func (in *Inbox) Create(name string, mode uint32) (*File, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.closed {
		return nil, syscall.EROFS
	}
	var err error
	if in.spool == nil {
		in.spool, err = newSpool(in.dir, in.access)
	}
	f := &File{Serial: in.serial + 1, inbox: in, spool: in.spool, name: name, changed: true, pending: true, info: Info{Mode: mode, ModTime: time.Now()}}
	if err == nil {
		err = os.WriteFile(f.path(), nil, 0o600)
	}
	if err != nil {
		in.results.note(name, "failed: "+err.Error())
		return nil, err
	}
	in.serial++
	in.byName[name], in.bySerial[f.Serial] = f, f
	return f, nil
}

// Remove deletes a file, and leaves its output.
func (in *Inbox) Remove(name string) error {
	f := in.Lookup(name)
	if f == nil {
		return syscall.ENOENT
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := os.RemoveAll(f.path()); err != nil {
		return err
	}
	in.unlist(f)
	return nil
}

func (in *Inbox) unlist(f *File) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.byName[f.name] == f {
		delete(in.byName, f.name)
	}
	if f.removed = true; f.handles == 0 {
		delete(in.bySerial, f.Serial)
	}
}

// Rename gives a file another name. If that names an output, the file is
// encoded first, and keeps its name if that fails.
func (in *Inbox) Rename(from, to string) error {
	if err := checkName(to); err != nil {
		return err
	}
	f := in.Lookup(from)
	if f == nil {
		return syscall.ENOENT
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.encodeAs(to); err != nil {
		return err
	}
	if err := in.Remove(to); err != nil && !errors.Is(err, syscall.ENOENT) {
		return err
	}
	if err := f.move(to, f.pending || f.rejected); err != nil {
		return err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	delete(in.byName, from)
	in.byName[to] = f
	return nil
}

// Close waits for what is being encoded. It keeps what never was in the output
// directory, and returns the paths of those files.
func (in *Inbox) Close() (kept []string, err error) {
	in.mu.Lock()
	in.closed = true
	files, spool := slices.Collect(maps.Values(in.byName)), in.spool
	in.mu.Unlock()
	for _, f := range files {
		f.mu.Lock()
		f.broken = syscall.EROFS
		f.mu.Unlock()
	}
	if spool == nil {
		return nil, nil
	}
	return spool.clear()
}
