// Package tree describes a file tree as plain Go values, with no kernel.
//
// The views build such a tree, and the FUSE adapter, the commands and the io/fs
// adapter all read it. A directory makes its entries on demand. An entry is found
// again by its slot, which is its position in its parent, so a walk of any size
// keeps nothing in memory. A Dir or File may be held for as long as the mount
// lasts, so it must be small, and fetch large data from a cache each time.
//
// Every method that can be slow takes a context, which ends when the reader has
// gone. A method that is always quick may ignore it.
package tree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"strings"
	"syscall"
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
	// Anchor marks a directory with a great many entries below it. The FUSE adapter
	// remembers such a directory, and finds the entries below it from there.
	Anchor bool
	// Changing entries have content, or a listing, that may differ next time.
	Changing bool
	// Version is not zero for a name that may go away or come to mean something
	// else. It changes whenever the name does come to mean something else.
	Version uint64
	// Lifetime, if set, ends when the entry is removed or replaced. Whoever keeps the entry should
	// then let go of it, because it may keep a whole dump in memory and in the index.
	Lifetime context.Context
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

// Measured is the size that stat shows of an entry, and the content of a file.
type Measured struct {
	Size    int64
	Content Content
}

// Measure opens a file to learn its size.
func (e *Entry) Measure(ctx context.Context) (Measured, error) {
	if e.File == nil {
		return Measured{Size: int64(len(e.Link))}, nil
	}
	content, err := e.File(ctx)
	if err != nil {
		return Measured{}, err
	}
	size, err := content.Size(ctx)
	return Measured{size, content}, err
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
	At(ctx context.Context, position int) (Entry, error)
	// Lookup returns the entry with a name, or fs.ErrNotExist.
	Lookup(ctx context.Context, name string) (Entry, error)
}

// MissingError is the fs.ErrNotExist of a lookup that can say more. Why is called only for a message.
type MissingError struct{ Why func() string }

func (e *MissingError) Error() string { return e.Why() }

func (e *MissingError) Unwrap() error { return fs.ErrNotExist }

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
func List(ctx context.Context, dir Dir) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		dir := Snapshot(dir)
		for position := 0; ; position++ {
			entry, err := dir.At(ctx, position)
			if err == io.EOF { //nolint:errorlint // a wrapped io.EOF means that a source ended too early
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
func (f Fixed) At(_ context.Context, position int) (Entry, error) {
	if position >= len(f) {
		return Entry{}, io.EOF
	}
	entry := f[position]
	entry.Slot = position
	return entry, nil
}

// Lookup implements Dir.
func (f Fixed) Lookup(ctx context.Context, name string) (Entry, error) {
	for position := range f {
		if f[position].Name == name {
			return f.At(ctx, position)
		}
	}
	return Entry{}, fs.ErrNotExist
}

// Linked returns two entries for a file that repeats facts found elsewhere in the
// tree: a listed link, and its unlisted target. Then ls shows the name, and
// recursive tools such as grep -r, which do not follow links, skip the file.
func Linked(target Entry) (link, hidden Entry) {
	link = Entry{Name: target.Name, Link: "." + target.Name}
	target.Name = link.Link
	target.Hidden = true
	return link, target
}

// Resolve follows a relative path from a directory, and any links on the way,
// as the kernel would. It returns the entries it went through, root first.
func Resolve(ctx context.Context, root Dir, path string) ([]Entry, error) {
	return resolve(ctx, root, path, true)
}

// ResolveToLink is Resolve, but does not follow a link that ends the path.
func ResolveToLink(ctx context.Context, root Dir, path string) ([]Entry, error) {
	return resolve(ctx, root, path, false)
}

func resolve(ctx context.Context, root Dir, path string, followLast bool) ([]Entry, error) {
	trail := []Entry{{Dir: root}}
	for rest := strings.Split(path, "/"); len(rest) > 0; {
		parent := trail[len(trail)-1]
		name := rest[0]
		rest = rest[1:]
		switch {
		case parent.Dir == nil:
			return nil, syscall.ENOTDIR
		case name == "" || name == ".":
			continue
		case name == ".." && len(trail) == 1:
			return nil, fs.ErrNotExist
		case name == "..":
			trail = trail[:len(trail)-1]
			continue
		}
		entry, err := parent.Dir.Lookup(ctx, name)
		if err != nil {
			return nil, err
		}
		entry.Inherit(parent.ModTime)
		if entry.Link != "" && (followLast || len(rest) > 0) {
			rest = append(strings.Split(entry.Link, "/"), rest...)
		} else {
			trail = append(trail, entry)
		}
	}
	return trail, nil
}

// A dump may be removed or replaced while a view of many dumps reads it. Such a view must leave
// that dump out, but must still report the errors of the dumps that exist. IsGone tells the
// two kinds of error apart.

// ErrGone is returned by a Dir or a File that stands for something which no longer exists.
var ErrGone = fmt.Errorf("it has been removed or replaced (%w)", fs.ErrNotExist)

// StaleError is a failed read of a dump whose file has changed since it was indexed.
type StaleError struct {
	Err error
	// HasGone brings the mount up to date with the file, and reports whether the dump has then
	// been removed or replaced. It may have to scan the file.
	HasGone func() bool
}

func (e *StaleError) Error() string { return e.Err.Error() }

func (e *StaleError) Unwrap() error { return e.Err }

// IsGone reports whether an error is about a dump that is no longer mounted.
func IsGone(err error) bool {
	if stale, ok := errors.AsType[*StaleError](err); ok {
		return stale.HasGone()
	}
	return errors.Is(err, ErrGone)
}

// WithoutGone calls build again for as long as it fails because a dump has gone. Each call of
// build must start from the dumps that are mounted at that time.
func WithoutGone[T any](ctx context.Context, build func(context.Context) (T, error)) (T, error) {
	for {
		built, err := build(ctx)
		if !IsGone(err) {
			return built, err
		}
		if ctx.Err() != nil {
			return built, ctx.Err()
		}
	}
}
