// Package library is the set of mounted dumps: it finds them, has them indexed
// and names them.
package library

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/fs/internal/view"
	"bgvfs/index"
	"bgvfs/internal/format"
)

// Options say what a Library holds, and where it keeps its index.
type Options struct {
	Sources []string // files and directories
	Format  string   // may be empty
	// Watched sources may be given to Refresh, and directories may be empty.
	Watched   bool
	IndexRoot string
	Cache     *cache.Cache
	Progress  func(done, total int64)
	Warn      func(message string)
}

// Dump is one state of a source file, as it is mounted. A file that grows stays the same Dump.
type Dump struct {
	Number int
	Name   string // under dumps/
	Run    string // the name in runs/ of its source; empty for an output or a recording
	Path   string
	Format string
	View   view.Dump
	// Version is zero if the dump stays as long as the mount.
	Version uint64
}

// Library is safe for concurrent use. Its locks are taken in this order: updates,
// one file's update, mu. The index and the views are never asked to read under mu.
type Library struct {
	options Options
	index   *index.Index
	roots   []Root
	named   map[string]*Root // those that are no directories, by Shown
	copies  []*os.File       // of pipes
	top     *folder
	tables  Tables
	changes atomic.Uint64
	retries retries

	// updates keeps the index open: each refresh holds it for reading, and Close for writing.
	updates sync.RWMutex

	// mu guards the fields below, every folder and member, and what each file has become.
	mu       sync.RWMutex
	files    map[string]*file
	folders  map[string]*folder // by the directory that they stand for
	numbered []*Dump            // nil where one has gone
	versions uint64             // the last Version given out
}

// role says who changes a file while it is mounted.
type role int

const (
	fixed     role = iota // a source that is mounted as it was
	watched               // a source that may grow, change or go
	output                // written whole by the inbox; the user may replace or remove it
	recording             // being written by the listener
)

func (r role) grows() bool { return r == watched || r == recording }

// file is a source file, whether or not it is a dump.
type file struct {
	index.File
	role role
	root *Root // nil for an output or a recording
	// container is the file on disk that holds a member, or nil.
	container *file
	// update is held throughout a refresh, so that the file's states are mounted in order.
	update sync.Mutex

	// The Library's mu guards these.
	source  *index.Source
	err     error
	behind  error // why source is an earlier state, which stays until the index has room
	dump    *Dump
	member  *member
	members []*file // of a container, at any depth
}

// Open indexes the sources. It fails if one that is named is no dump, and
// warns of damage, and of bad files in directories.
func Open(ctx context.Context, options Options) (*Library, error) {
	l := &Library{options: options, top: new(folder), named: map[string]*Root{}, files: map[string]*file{}, folders: map[string]*folder{}}
	if options.Format != "" && format.Named(options.Format) == nil {
		return nil, fmt.Errorf("there is no format %q: use --format %s", options.Format, strings.Join(format.Names(), "|"))
	}
	files, arguments, err := l.discover(ctx)
	if err != nil {
		l.closeCopies()
		return nil, err
	}
	wanted := make([]index.File, len(files))
	for i, f := range files {
		wanted[i] = f.File
	}
	indexRoot := options.IndexRoot
	if slices.ContainsFunc(l.roots, func(root Root) bool { return root.IsPipe }) {
		indexRoot = "" // nothing could use it again
	}
	var sources []*index.Source
	l.index, sources, err = index.Open(ctx, index.Options{
		Root: indexRoot, Arguments: arguments, Cache: options.Cache,
		Choose: choose, Progress: options.Progress, Warn: options.Warn,
	}, wanted)
	if err != nil {
		l.closeCopies()
		return nil, err
	}
	for i, f := range files {
		l.mount(f, sources[i])
	}
	if err := l.report(files); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (l *Library) report(files []*file) error {
	for i := range l.roots {
		root := &l.roots[i]
		if root.IsDir {
			continue
		}
		if err := l.checkNamed(root); err != nil {
			return fmt.Errorf("%s: %w", root.Argument, err)
		}
	}
	var all []*file
	for _, f := range files {
		all = append(all, f.withMembers()...)
	}
	var warnings []string
	for _, f := range all {
		switch {
		case errors.Is(f.err, index.ErrNotDump):
		case f.err != nil:
			warnings = append(warnings, fmt.Sprintf("%s is left out: %v", f.Path, f.err))
		case f.dump == nil && f.source.Damage != nil:
			warnings = append(warnings, fmt.Sprintf("%s: %v; what is whole is shown", f.Path, f.source.Damage))
		case f.dump != nil && f.dump.View.Overview().Problem != "":
			overview := f.dump.View.Overview()
			warnings = append(warnings, fmt.Sprintf("%s: %s; what is whole is shown (%s)", f.Path, overview.Problem, overview.Contents))
		}
	}
	const most = 10
	for _, warning := range warnings[:min(most, len(warnings))] {
		l.options.Warn(warning)
	}
	if len(warnings) > most {
		l.options.Warn(fmt.Sprintf("%d more files are damaged or left out", len(warnings)-most))
	}
	if len(l.numbered) == 0 && !l.options.Watched && len(l.roots) > 0 {
		return fmt.Errorf("no dumps in %s: it takes BGV, *.ubj and *.mix files, others with --format, or mount --watch to wait for some",
			strings.Join(l.options.Sources, ", "))
	}
	return nil
}

func (l *Library) viewSource(f *file, s *index.Source) view.Source {
	var store codec.Store = s
	if f.role != fixed {
		store = healing{s, func() { _ = l.Refresh(f.outermost().Path) }}
	}
	return view.Source{
		Path: f.Path, Format: s.Format, Store: store, Summary: s.Summary, Damage: s.Damage, Cache: l.options.Cache, Growing: f.role.grows() && f.container == nil,
		Following: func() view.Dump { return l.following(f) },
	}
}

func (l *Library) following(f *file) view.Dump {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if f.dump == nil || f.dump.Number+1 == len(l.numbered) || l.numbered[f.dump.Number+1] == nil {
		return nil
	}
	return l.numbered[f.dump.Number+1].View
}

// mount makes a source the file's content, in place of any earlier one.
func (l *Library) mount(f *file, s *index.Source) {
	if len(s.Members) == 0 {
		l.mountMembers(f, s) // the earlier ones go first, as their folder has the file's name
	}
	l.mountOne(f, s)
	if len(s.Members) > 0 {
		l.mountMembers(f, s)
	}
}

// mountOne is mount for all but members. A container has no dump of its own.
func (l *Library) mountOne(f *file, s *index.Source) {
	var opened view.Dump
	err := s.Err
	if err == nil && len(s.Members) == 0 {
		opened, err = views[s.Format](l.viewSource(f, s))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	f.source = s
	f.err = err
	if err != nil || opened == nil || l.files[f.outermost().Path] != f.outermost() { // it may have become an output meanwhile
		l.withdraw(f)
		return
	}
	dump := &Dump{Number: len(l.numbered), Path: f.Path, Format: s.Format, View: opened}
	if f.root != nil {
		dump.Run = f.root.Run
	}
	if f.role != fixed {
		dump.Version = l.nextVersion()
	}
	if f.dump == nil {
		f.member = l.place(f.Path, f, opened.Text().File != nil)
		l.numbered = append(l.numbered, nil)
	} else {
		dump.Number = f.dump.Number
	}
	dump.Name = f.member.path()
	l.numbered[dump.Number] = dump
	f.dump = dump
	f.member.dump = dump
	f.member.modTime = s.ModTime
	f.member.file = f
	l.changes.Add(1)
}

// nextVersion needs mu.
func (l *Library) nextVersion() uint64 {
	l.versions++
	return l.versions
}

// withdraw takes a file's dump away, if it has one. It needs mu.
func (l *Library) withdraw(f *file) {
	if f.dump != nil {
		l.numbered[f.dump.Number] = nil
		l.remove(f.member)
		f.dump = nil
		f.member = nil
		l.changes.Add(1)
	}
}

// Dumps returns the dumps that are mounted now, by number.
func (l *Library) Dumps() []*Dump {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.DeleteFunc(slices.Clone(l.numbered), func(d *Dump) bool { return d == nil })
}

// Changes counts the times that a dump has come, gone or grown.
func (l *Library) Changes() uint64 { return l.changes.Load() }

// Numbered returns the dump with a number, or nil.
func (l *Library) Numbered(n int) *Dump {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if n >= len(l.numbered) {
		return nil
	}
	return l.numbered[n]
}

// Roots returns the sources as they were given.
func (l *Library) Roots() []Root { return l.roots }

// IndexLocation returns the directory that holds the index.
func (l *Library) IndexLocation() string { return l.index.Location() }

// IsSource reports whether a file is mounted from one of the sources, by any name.
func (l *Library) IsSource(candidate os.FileInfo) bool {
	return slices.ContainsFunc(l.States(), func(s State) bool {
		if s.root == nil {
			return false
		}
		info, err := os.Stat(s.onDisk)
		return err == nil && os.SameFile(info, candidate)
	})
}

// Close lets go of the index.
func (l *Library) Close() error {
	l.retries.close()
	l.updates.Lock()
	defer l.updates.Unlock()
	defer l.closeCopies()
	return l.index.Close()
}
