// This file lets another process mount some dumps of a library again. They get the same names, runs
// and neighbours there, whatever the source directories hold by then.

package library

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bgvfs/index"
	"bgvfs/internal/format"
)

// Ticket says how a library came by a dump, and where it shows it.
type Ticket struct {
	// Path, Name, Run and Format are as in the Dump.
	Path, Name, Run, Format string
	// InRuns is the path to the dump through runs/. It is empty if the dump is in no run.
	InRuns string
	// File is the dump's own, or the archive that holds it.
	File index.File
}

// Excerpt is some dumps of another library.
type Excerpt struct {
	Roots   []Root
	Tickets []Ticket
	// IndexArguments, if set, select the other library's index, which must have all the files.
	IndexArguments []string
}

// Ticket returns the dump's ticket.
func (d *Dump) Ticket() Ticket {
	t := Ticket{Path: d.Path, Name: d.Name, Run: d.Run, Format: d.Format, File: d.File()}
	if d.file.root != nil {
		t.InRuns = d.further.self.pathInRuns()
	}
	return t
}

// pathInRuns returns the InRuns of a child's dump. It reads only what is set before the dump is mounted.
func (c *child) pathInRuns() string {
	if c.link != nil {
		return path.Join("runs", c.link.parent.run, c.link.name)
	}
	return path.Join(c.parent.self.pathInRuns(), c.name)
}

// PathFrom returns the way down from a directory of the tree to the dump's directory, if there is one.
func (t Ticket) PathFrom(dir string) (way string, ok bool) {
	for _, own := range [...]string{"dumps/" + t.Name, t.InRuns} {
		if way, err := filepath.Rel(dir, own); err == nil && filepath.IsLocal(way) {
			return way, true
		}
	}
	return "", false
}

// WithCopy returns the ticket for a dump that is read from a copy of its uncompressed bytes.
func (t Ticket) WithCopy(path string) Ticket {
	t.File = index.File{Path: t.Path, Hint: hintOf(format.Given, t.Format), Copy: path}
	return t
}

// DumpsBelow returns the dumps that a directory of the tree leads to. It leaves out the inbox's
// outputs, and the further boosters of a file, which come with the first.
func (l *Library) DumpsBelow(dir string) []*Dump {
	return slices.DeleteFunc(l.Dumps(), func(d *Dump) bool {
		_, isBelow := d.Ticket().PathFrom(dir)
		return !isBelow || d.IsOutput || d.isFurtherBooster
	})
}

// Changed says how the dump's file differs from what is shown of it, or returns nil. A dump that
// may go is refreshed first, as the watcher may not have seen the last change yet.
func (d *Dump) Changed() error {
	l := d.library
	outer := d.file.outermost()
	if d.Version != 0 {
		return l.Refresh(outer.Path)
	}
	l.mu.RLock()
	state := d.file.state()
	isCurrent := l.files[outer.Path] == outer
	l.mu.RUnlock()
	if !isCurrent {
		return errors.New("an output has taken its path")
	}
	return state.Stale()
}

// redeem takes the place of discover for an excerpt.
func (l *Library) redeem(excerpt *Excerpt) (files []*file) {
	l.roots = excerpt.Roots
	roots := map[string]*Root{} // by the name of their run
	for i, root := range l.roots {
		l.roots[i].links = &folder{run: root.Run}
		roots[root.Run] = &l.roots[i]
	}
	for _, t := range excerpt.Tickets {
		l.named[t.Path] = roots[t.Run]
		source := t.Path
		for name := t.Name; name != "."; name = path.Dir(name) {
			l.givenNames[source] = path.Base(name)
			source = filepath.Dir(source)
		}
		if l.files[t.File.Path] == nil {
			l.files[t.File.Path] = &file{File: t.File, root: roots[t.Run]}
			files = append(files, l.files[t.File.Path])
			l.arguments = append(l.arguments, t.File.Path)
		}
	}
	return files
}

// checkRedeemed fails if a ticket has given no dump.
func (l *Library) checkRedeemed(excerpt *Excerpt) error {
	for _, t := range excerpt.Tickets {
		if dump, _ := l.DumpAt(strings.Split(t.Name, "/")); dump == nil {
			return fmt.Errorf("%s: %w", t.Path, cmp.Or(l.files[t.File.Path].err, index.ErrNotDump))
		}
	}
	return nil
}
