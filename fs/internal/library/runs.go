package library

import (
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/names"
)

// Scope is some of the dumps: those of a run, or those at or below a path in dumps/.
// The zero Scope is all of them.
type Scope struct {
	Run  string
	Path string
}

// Tables returns the file with a name that covers a scope, or fs.ErrNotExist.
type Tables func(scope Scope, name string) (tree.File, error)

// OfferTables has each directory that is a Scope answer to the names of tables.
// It is called once, before the library is shown.
func (l *Library) OfferTables(tables Tables) { l.tables = tables }

// table returns an entry that is found by name only.
func (l *Library) table(scope Scope, name string) (tree.Entry, error) {
	if l.tables == nil {
		return tree.Entry{}, fs.ErrNotExist
	}
	file, err := l.tables(scope, name)
	// Outputs join any mount, and may later take the name.
	return tree.Entry{Name: name, Slot: tree.NoSlot, File: file, Hidden: true, Changing: true, Version: tableVersion}, err
}

// tableVersion is one that no dump is given.
const tableVersion = 1 << 62

// withTables is the directory of a BGV dump.
type withTables struct {
	tree.Dir
	library *Library
	path    string
}

func (d withTables) Lookup(name string) (tree.Entry, error) {
	if entry, err := d.library.table(Scope{Path: d.path}, name); err == nil {
		return entry, nil
	}
	return d.Dir.Lookup(name)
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
	return tree.Entry{Name: name, Slot: tree.NoSlot, Link: "../../dumps/" + link.target.name, Version: link.version, Hidden: name != link.name}
}

func (d runDir) At(position int) (tree.Entry, error) {
	d.library.mu.RLock()
	defer d.library.mu.RUnlock()
	if position >= len(d.links.members) {
		return tree.Entry{}, io.EOF
	}
	link := d.links.members[position]
	return d.entry(link.name, link), nil
}

func (d runDir) Lookup(name string) (tree.Entry, error) {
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
