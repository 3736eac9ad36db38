// Package tree describes a file tree as plain Go values, with no kernel.
//
// Nothing here is an inode. A directory makes its entries on demand, and an
// entry is found again by its slot, so a walk of any size keeps nothing. A Dir
// or File may be held for as long as the mount lasts: it must be light, and
// fetch what is heavy from a cache each time.
package tree

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"time"
)

// NoSlot is the slot of an entry that can be found by name only.
const NoSlot = -1

// Entry is a directory, a file or a symbolic link: one of Dir, File and Link is set.
type Entry struct {
	Name string
	// Slot is where the parent's At finds this entry for good, or NoSlot.
	Slot int
	Dir  Dir
	File File
	Link string

	// Hidden entries answer a lookup, and are not listed.
	Hidden bool
	// Costly files are not opened just to put their size into a listing.
	Costly bool
	// Anchor marks a directory with a great many entries below it.
	Anchor bool
	// Changing entries have content, or a listing, that may differ next time.
	Changing bool
	// Version is not zero for a name that may go away or come to mean something
	// else. It differs when the name does.
	Version uint64
	// ModTime is inherited from the parent if it is zero.
	ModTime time.Time
}

// Mode returns the entry's type and permissions.
func (e *Entry) Mode() fs.FileMode {
	switch {
	case e.Dir != nil:
		return fs.ModeDir | 0o555
	case e.File != nil:
		return 0o444
	}
	return fs.ModeSymlink | 0o777
}

// Size returns what stat shows. A file is opened for it.
func (e *Entry) Size() (int64, error) { return e.SizeContext(context.Background()) }

// SizeContext is Size for a reader who may be interrupted.
func (e *Entry) SizeContext(ctx context.Context) (int64, error) {
	if e.File == nil {
		return int64(len(e.Link)), nil
	}
	content, err := e.File.Open(ctx)
	if err != nil {
		return 0, err
	}
	return Size(ctx, content)
}

// Inherit gives the entry its parent's time, unless it has its own.
func (e *Entry) Inherit(parent time.Time) {
	if e.ModTime.IsZero() {
		e.ModTime = parent
	}
}

// Dir is a directory.
type Dir interface {
	// At returns the entry at a position, counting from 0, or io.EOF after the last.
	At(position int) (Entry, error)
	// Lookup returns the entry with a name, or fs.ErrNotExist.
	Lookup(name string) (Entry, error)
}

// Snapshotter is a Dir whose positions hold only within one listing.
type Snapshotter interface {
	// Snapshot returns a directory for one reader, who calls At with rising positions.
	Snapshot() Dir
}

// Snapshot returns a directory whose positions hold for one listing of dir.
func Snapshot(dir Dir) Dir {
	if s, ok := dir.(Snapshotter); ok {
		return s.Snapshot()
	}
	return dir
}

// List yields the entries that a directory lists.
func List(dir Dir) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		dir := Snapshot(dir)
		for position := 0; ; position++ {
			entry, err := dir.At(position)
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(entry, err)
				return
			}
			if !entry.Hidden && !yield(entry, nil) {
				return
			}
		}
	}
}

// Fixed is a small directory whose entries are at hand. It fills in their slots.
type Fixed []Entry

// At implements Dir.
func (f Fixed) At(position int) (Entry, error) {
	if position >= len(f) {
		return Entry{}, io.EOF
	}
	entry := f[position]
	entry.Slot = position
	return entry, nil
}

// Lookup implements Dir.
func (f Fixed) Lookup(name string) (Entry, error) {
	for position := range f {
		if f[position].Name == name {
			return f.At(position)
		}
	}
	return Entry{}, fs.ErrNotExist
}

// Linked returns a derived view as two entries: a listed link, and its unlisted
// target. So ls shows the view, and recursive tools skip it.
func Linked(target Entry) (link, hidden Entry) {
	link = Entry{Name: target.Name, Link: "." + target.Name}
	target.Name = link.Link
	target.Hidden = true
	return link, target
}
