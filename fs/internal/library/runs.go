package library

import (
	"context"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"bgvfs/cache"
	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/text/names"
)

// Scope is some of the dumps: those of a run, or those at or below a path in dumps/.
// The zero Scope is all of them.
type Scope struct {
	Run  string
	Path string
}

// Holds reports whether the scope covers the dump that has a run and a path in dumps/.
func (s Scope) Holds(run, path string) bool {
	inRun := s.Run == "" || run == s.Run
	inFolder := s.Path == "" || mounts.Within(path, s.Path)
	return inRun && inFolder
}

// ToDumps returns the relative path from the scope's directory to dumps/. It is empty or
// ends in a slash.
func (s Scope) ToDumps() string {
	switch {
	case s.Run != "":
		return "../../dumps/"
	case s.Path != "":
		return strings.Repeat("../", 1+strings.Count(s.Path, "/"))
	}
	return ""
}

// Sources returns the mounted dumps that hold compiler graphs and are no outputs, in the order
// of [Library.Dumps].
func (l *Library) Sources() (sources []*run.Source) {
	for _, dump := range l.Dumps() {
		if dump.Graphs != nil && !dump.IsOutput {
			sources = append(sources, dump.Graphs)
		}
	}
	return sources
}

// Compilations returns the compilations of all Sources. It leaves out a dump that goes before
// it has been read.
func (l *Library) Compilations(ctx context.Context) ([]*run.Compilation, error) {
	return tree.WithoutGone(ctx, func(ctx context.Context) ([]*run.Compilation, error) { return run.Of(ctx, l.Sources()) })
}

// OutputOf returns the output whose own directory a scope is, or nil.
func (l *Library) OutputOf(scope Scope) *Dump {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if m := l.top.byName[scope.Path]; m != nil && m.dump != nil && m.dump.IsOutput {
		return m.dump
	}
	return nil
}

// NewTable returns a cache table for values that refer to many dumps. It is emptied whenever a dump
// is removed or replaced. Otherwise such a value would keep that dump in memory and in the temporary
// index until the cache is full.
func NewTable[K comparable, V any](l *Library) *cache.Table[K, V] {
	table := cache.NewTable[K, V](l.options.Cache)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.clears = append(l.clears, table.Clear)
	return table
}

// Tables returns the file or directory with a name that covers a scope, or fs.ErrNotExist.
type Tables func(scope Scope, name string) (tree.Entry, error)

// OfferTables has each directory that is a Scope answer to the names of tables.
// It is called once, before the library is shown.
func (l *Library) OfferTables(tables Tables) { l.tables = tables }

// table returns an entry that is found by name only.
func (l *Library) table(scope Scope, name string) (tree.Entry, error) {
	if l.tables == nil {
		return tree.Entry{}, fs.ErrNotExist
	}
	entry, err := l.tables(scope, name)
	// Outputs join any mount, and may later take the name.
	return tree.Entry{Name: name, Slot: tree.NoSlot, File: entry.File, Dir: entry.Dir, Hidden: true, Changing: true, Version: tableVersion}, err
}

// tableVersion is one that no dump is given.
const tableVersion = 1 << 62

// withTables is the directory of a BGV dump.
type withTables struct {
	tree.Dir
	library *Library
	path    string
}

func (d withTables) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	if entry, err := d.library.table(Scope{Path: d.path}, name); err == nil {
		return entry, nil
	}
	return d.Dir.Lookup(ctx, name)
}

// nameRuns gives each root its name in runs/.
func (l *Library) nameRuns() {
	var taken names.Set
	for i := range l.roots {
		root := &l.roots[i]
		root.Run = taken.Claim(slugOf(filepath.Base(root.Shown)))
		root.links = new(folder)
	}
}

// RunsDir returns runs/, which must be beside dumps/.
func (l *Library) RunsDir() tree.Dir {
	entries := make(tree.Fixed, len(l.roots))
	for i, root := range l.roots {
		entries[i] = tree.Entry{Name: root.Run, Dir: runDir{l, root.Run, root.links}, Changing: l.options.Watched}
	}
	return entries
}

// runDir has a link to each member of dumps/ that came from one root, under the
// name that it would have if that root were mounted alone.
type runDir struct {
	library *Library
	run     string
	links   *folder
}

var (
	_ tree.Dir         = runDir{}
	_ tree.Snapshotter = runDir{}
)

func (d runDir) entry(name string, link *member) tree.Entry {
	return tree.Entry{
		Name: name, Slot: tree.NoSlot, Link: "../../dumps/" + link.target.name, Hidden: name != link.name,
		Version: link.version, Lifetime: link.lifetime,
	}
}

func (d runDir) At(_ context.Context, position int) (tree.Entry, error) {
	d.library.mu.RLock()
	defer d.library.mu.RUnlock()
	if position >= len(d.links.members) {
		return tree.Entry{}, io.EOF
	}
	link := d.links.members[position]
	return d.entry(link.name, link), nil
}

func (d runDir) Lookup(_ context.Context, name string) (tree.Entry, error) {
	d.library.mu.RLock()
	defer d.library.mu.RUnlock()
	if link := d.links.byName[name]; link != nil {
		return d.entry(name, link), nil
	}
	return d.library.table(Scope{Run: d.run}, name)
}

// Snapshot implements tree.Snapshotter, so that a removal shifts no listing.
func (d runDir) Snapshot() tree.Dir {
	d.library.mu.RLock()
	defer d.library.mu.RUnlock()
	d.links = &folder{members: slices.Clone(d.links.members)}
	return d
}
