package library

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/format"
	"bgvfs/internal/text/names"
)

// This file names the dumps. One tree of folders serves both dumps/ and text/. A dump's
// name is the slug of its file's name, with ~2, ~3 and so on if that is taken. The file's
// exact name also works, as a hidden link. If the slug has lost the file's extension by being
// cut, the extension is added again.

const (
	textSuffix  = ".txt"
	nodesSuffix = ".nodes.txt"
)

// folder is dumps/ itself, or stands for a sub-directory of a source, a container, or a
// folder in a container. It exists only while it holds a dump. The folder of a run has a link to
// each child of dumps/ that came from one root, under the name that it would have if that root
// were mounted alone. Reading or changing a folder needs the Library's mu.
type folder struct {
	self     *child // nil at the top
	run      string // is set in the folder of a run
	children []*child
	byName   map[string]*child // also by the names in text/, and aliases
	repeats  map[string]int
}

// child is an entry of a folder: a dump, a sub-folder, or a link in runs/.
type child struct {
	parent  *folder
	name    string
	stem    string // is the name without an extension that was added again; no other child may have it
	source  string
	modTime time.Time
	dump    *Dump // stays set once the file is withdrawn, for listings that are under way
	file    *file
	folder  *folder
	version uint64 // of a folder or a link
	// lifetime is set together with version, and ends when the child is removed.
	lifetime context.Context
	end      context.CancelFunc
	// An entry at the top of dumps/ has a link in the folder of its run, and is that
	// link's target.
	link, target *child
}

// entryLifetime returns the Lifetime of the child's entries. A dump has its own, because a
// child stays when its dump is replaced.
func (c *child) entryLifetime() context.Context {
	if c.dump != nil {
		return c.dump.Lifetime
	}
	return c.lifetime
}

func (c *child) path() string {
	if c.parent.self == nil {
		return c.name
	}
	return path.Join(c.parent.self.path(), c.name)
}

func (f *folder) scope() Scope {
	if f.self == nil {
		return Scope{Run: f.run}
	}
	return Scope{Path: f.self.path()}
}

// holds reports whether a name is in use, other than as an alias.
func (f *folder) holds(name string) bool {
	c := f.byName[name]
	return c != nil && (name == c.name || name == c.name+textSuffix || name == c.stem)
}

// slugOf returns the slug of a name. The slug is never empty, and starts with a dot only
// if the name does.
func slugOf(name string) string {
	slug := names.Slug(name)
	becameHidden := strings.HasPrefix(slug, ".") && !strings.HasPrefix(name, ".")
	if becameHidden || strings.Trim(slug, ".") == "" {
		return "_" + slug
	}
	return slug
}

// extension matches the end of a name such as a.bgv or a.bgv.gz.
var extension = regexp.MustCompile(`\.[A-Za-z0-9]{1,7}(\.(gz|zst|xz|bz2))?$`)

// spelling is a path with the slug of its name, and the extension that the slug has lost, if any.
type spelling struct{ path, slug, lost string }

func spell(path string) spelling {
	exact := filepath.Base(path)
	s := spelling{path, slugOf(exact), extension.FindString(exact)}
	if strings.HasSuffix(s.slug, s.lost) {
		s.lost = ""
	}
	return s
}

// add adds a child for a path. Unless a name is given, it finds one that is free in both dumps/ and text/.
func (f *folder) add(source spelling, name string, hasTextFile bool) *child {
	if f.byName == nil {
		f.byName = map[string]*child{}
		f.repeats = map[string]int{}
	}
	exact := filepath.Base(source.path)
	slug, lost := source.slug, source.lost
	stem := slug
	for name == "" && (f.holds(stem) || f.holds(stem+lost) || hasTextFile && f.holds(stem+lost+textSuffix)) {
		f.repeats[slug]++
		stem = slug + "~" + strconv.Itoa(1+f.repeats[slug])
	}
	c := &child{parent: f, name: cmp.Or(name, stem+lost), stem: cmp.Or(name, stem), source: source.path}
	if f.byName[exact] == nil {
		f.byName[exact] = c
	}
	f.byName[c.name] = c
	f.byName[c.stem] = c
	if hasTextFile {
		f.byName[c.name+textSuffix] = c
	}
	f.children = append(f.children, c)
	return c
}

// addChild adds a child for a file, or for a directory above it, to the right folder. At
// the top of dumps/ it also adds the link in runs/.
func (l *Library) addChild(source string, f *file, hasTextFile bool) *child {
	spelt := spell(source)
	c := l.folderFor(filepath.Dir(source), f).add(spelt, l.givenNames[source], hasTextFile)
	if c.parent != l.top || f.root == nil {
		return c
	}
	c.link = f.root.links.add(spelt, "", false)
	c.link.target = c
	if l.options.Watched {
		l.allowRemoval(c.link)
	}
	return c
}

// folderFor returns the folder that shows a directory above a file, and makes it if need be.
func (l *Library) folderFor(dir string, f *file) *folder {
	if f.root == nil || dir == f.root.top() {
		return l.top
	}
	if l.folders[dir] == nil {
		c := l.addChild(dir, f, false)
		c.folder = &folder{self: c}
		c.modTime = f.source.ModTime
		if l.options.Watched {
			l.allowRemoval(c)
		}
		l.folders[dir] = c.folder
	}
	return l.folders[dir]
}

// allowRemoval marks a folder or a link as one that may go.
func (l *Library) allowRemoval(c *child) {
	c.version = l.nextVersion()
	c.lifetime, c.end = newLifetime(true)
}

// remove takes a child out of its folder, and removes any folder that is then empty.
func (l *Library) remove(c *child) {
	if c.link != nil {
		l.remove(c.link)
	}
	if c.end != nil {
		c.end()
	}
	f := c.parent
	for _, name := range [...]string{c.name, c.stem, c.name + textSuffix, filepath.Base(c.source)} {
		if f.byName[name] == c {
			delete(f.byName, name)
		}
	}
	f.children = slices.DeleteFunc(f.children, func(other *child) bool { return other == c })
	if len(f.children) == 0 && f.self != nil && f.self.folder == f { // the folder of further boosters goes with the first
		delete(l.folders, f.self.source)
		l.remove(f.self)
	}
}

// DumpAt returns the dump that a path in dumps/ leads into, and the names below that dump, or else
// nil. It enters the numbered directory of a booster.
func (l *Library) DumpAt(names []string) (dump *Dump, below []string) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	for f := l.top; len(names) > 0; names = names[1:] {
		c := f.byName[names[0]]
		switch {
		case dump != nil && len(f.children) > 0 && names[0] == "0":
			return dump, names[1:]
		case c == nil || c.name != names[0]:
			return dump, names
		case c.dump != nil:
			dump = c.dump
			f = dump.further
		default:
			f = c.folder
		}
	}
	return dump, nil
}

// DumpsDir returns dumps/.
func (l *Library) DumpsDir() tree.Dir { return folderDir{l, l.top, false} }

// TextDir returns text/.
func (l *Library) TextDir() tree.Dir { return folderDir{l, l.top, true} }

// folderDir shows a folder as a directory of dumps/ or runs/, or of text/ if text is set.
type folderDir struct {
	library *Library
	folder  *folder
	text    bool
}

var (
	_ tree.Dir         = folderDir{}
	_ tree.Snapshotter = folderDir{}
)

func (d folderDir) entry(c *child) (entry tree.Entry) {
	switch {
	case c.folder != nil:
		entry = tree.Entry{Dir: folderDir{d.library, c.folder, d.text}, Version: c.version, Changing: c.version != 0}
	case c.target != nil:
		entry = tree.Entry{Link: "../../dumps/" + c.target.name, Version: c.version}
	case d.text:
		entry = c.dump.View.Text()
		entry.Version = c.dump.Version
	default:
		entry = tree.Entry{Dir: c.dump.View.Dir(), Version: c.dump.Version, Changing: c.file.role.grows()}
		if len(c.dump.further.children) > 0 {
			entry.Dir = d.boostersDir(c.dump)
		}
		if c.dump.Format == format.BGV || c.dump.Format == format.Log {
			entry.Dir = withViews{entry.Dir, d.library, c.dump.Name}
		}
	}
	entry.Lifetime = c.entryLifetime()
	entry.Name = c.name
	entry.Slot = tree.NoSlot
	entry.ModTime = c.modTime
	if entry.File != nil {
		entry.Name += textSuffix
		entry.Costly = true
	}
	return entry
}

// nodesEntry returns the NAME.nodes.txt of a child, if it has one. That name is not
// reserved, so a child called NAME.nodes takes it.
func (f *folder) nodesEntry(c *child) (tree.Entry, bool) {
	if c == nil || c.dump == nil {
		return tree.Entry{}, false
	}
	lister, ok := c.dump.View.(view.NodeLister)
	if !ok {
		return tree.Entry{}, false
	}
	file := lister.NodesText()
	if file == nil || f.holds(c.name+nodesSuffix) {
		return tree.Entry{}, false
	}
	return tree.Entry{
		Name: c.name + nodesSuffix, Slot: tree.NoSlot, File: file, Costly: true,
		Version: c.dump.Version, Lifetime: c.dump.Lifetime, ModTime: c.modTime,
	}, true
}

// refreshOutputs refreshes the inbox's outputs among some children, before their names are
// given out. Nothing watches the output directory, and the user or another mount may have
// removed or replaced an output. It calls among under mu.
func (d folderDir) refreshOutputs(among func() []*child) {
	var paths []string
	d.library.mu.RLock()
	for _, c := range among() {
		if c != nil && c.file != nil && c.file.role == output {
			paths = append(paths, c.source)
		}
	}
	d.library.mu.RUnlock()
	for _, path := range paths {
		_ = d.library.Refresh(path) // status tells why one has gone
	}
}

func (d folderDir) Lookup(_ context.Context, name string) (tree.Entry, error) {
	owner := strings.TrimSuffix(name, nodesSuffix)
	d.refreshOutputs(func() []*child { return slices.Compact([]*child{d.folder.byName[name], d.folder.byName[owner]}) })
	d.library.mu.RLock()
	defer d.library.mu.RUnlock()
	if nodes, ok := d.folder.nodesEntry(d.folder.byName[owner]); ok && d.text && nodes.Name == name {
		return nodes, nil
	}
	c := d.folder.byName[name]
	if c == nil && d.text {
		return tree.Entry{}, fs.ErrNotExist
	}
	if c == nil {
		return d.library.view(d.folder.scope(), name)
	}
	entry := d.entry(c)
	switch {
	case name == entry.Name:
		return entry, nil
	case name != c.name && name == filepath.Base(c.source):
		return tree.Entry{Name: name, Slot: tree.NoSlot, Link: cmp.Or(entry.Link, entry.Name), Hidden: true, Version: entry.Version, Lifetime: entry.Lifetime}, nil
	}
	return tree.Entry{}, fs.ErrNotExist
}

func (d folderDir) At(_ context.Context, position int) (tree.Entry, error) {
	d.library.mu.RLock()
	defer d.library.mu.RUnlock()
	if position >= len(d.folder.children) {
		return tree.Entry{}, io.EOF
	}
	return d.entry(d.folder.children[position]), nil
}

// Snapshot implements tree.Snapshotter, so that a removal shifts no listing.
func (d folderDir) Snapshot() tree.Dir {
	d.refreshOutputs(func() []*child { return d.folder.children })
	d.library.mu.RLock()
	defer d.library.mu.RUnlock()
	listing := folderListing{folderDir: d}
	listing.folder = &folder{children: slices.Clone(d.folder.children)}
	if !d.text {
		return listing
	}
	for _, c := range d.folder.children {
		if nodes, ok := d.folder.nodesEntry(c); ok {
			listing.nodes = append(listing.nodes, nodes)
		}
	}
	return listing
}

// folderListing is a snapshot of a folder. It lists the children, and then in text/ their
// NAME.nodes.txt files.
type folderListing struct {
	folderDir
	nodes []tree.Entry
}

func (l folderListing) At(ctx context.Context, position int) (tree.Entry, error) {
	if past := position - len(l.folder.children); past >= 0 && past < len(l.nodes) {
		return l.nodes[past], nil
	}
	return l.folderDir.At(ctx, position)
}

// Snapshot implements tree.Snapshotter, in place of the folderDir's.
func (l folderListing) Snapshot() tree.Dir { return l }
