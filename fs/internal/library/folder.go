package library

import (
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
// folder in a container. It exists only while it holds a dump. Reading or changing a
// folder needs the Library's mu.
type folder struct {
	self    *member // nil at the top
	members []*member
	byName  map[string]*member // also by the names in text/, and aliases
	repeats map[string]int
}

// member is an entry of a folder: a dump, a sub-folder, or a link in runs/.
type member struct {
	parent  *folder
	name    string
	source  string
	modTime time.Time
	dump    *Dump // stays set once the file is withdrawn, for listings that are under way
	file    *file
	folder  *folder
	version uint64 // of a folder or a link
	// lifetime is set together with version, and ends when the member is removed.
	lifetime context.Context
	end      context.CancelFunc
	// An entry at the top of dumps/ has a link in the folder of its run, and is that
	// link's target.
	link, target *member
}

// entryLifetime returns the Lifetime of the member's entries. A dump has its own, because a
// member stays when its dump is replaced.
func (m *member) entryLifetime() context.Context {
	if m.dump != nil {
		return m.dump.Lifetime
	}
	return m.lifetime
}

func (m *member) path() string {
	if m.parent.self == nil {
		return m.name
	}
	return path.Join(m.parent.self.path(), m.name)
}

func (f *folder) scope() Scope {
	if f.self == nil {
		return Scope{}
	}
	return Scope{Path: f.self.path()}
}

// holds reports whether a name is in use, other than as an alias.
func (f *folder) holds(name string) bool {
	m := f.byName[name]
	return m != nil && (name == m.name || name == m.name+textSuffix)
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

// add adds a member for a path, under a name that is free in both dumps/ and text/.
func (f *folder) add(source string, hasTextFile bool) *member {
	if f.byName == nil {
		f.byName = map[string]*member{}
		f.repeats = map[string]int{}
	}
	exact := filepath.Base(source)
	slug := slugOf(exact)
	lost := extension.FindString(exact)
	if strings.HasSuffix(slug, lost) {
		lost = ""
	}
	m := &member{parent: f, name: slug + lost, source: source}
	for f.holds(m.name) || hasTextFile && f.holds(m.name+textSuffix) {
		f.repeats[slug]++
		m.name = slug + "~" + strconv.Itoa(1+f.repeats[slug]) + lost
	}
	if f.byName[exact] == nil {
		f.byName[exact] = m
	}
	f.byName[m.name] = m
	if hasTextFile {
		f.byName[m.name+textSuffix] = m
	}
	f.members = append(f.members, m)
	return m
}

// addMember adds a member for a file, or for a directory above it, to the right folder. At
// the top of dumps/ it also adds the link in runs/.
func (l *Library) addMember(source string, f *file, hasTextFile bool) *member {
	m := l.folderFor(filepath.Dir(source), f).add(source, hasTextFile)
	if m.parent != l.top || f.root == nil {
		return m
	}
	m.link = f.root.links.add(source, false)
	m.link.target = m
	if l.options.Watched {
		l.allowRemoval(m.link)
	}
	return m
}

// folderFor returns the folder that shows a directory above a file, and makes it if need be.
func (l *Library) folderFor(dir string, f *file) *folder {
	if f.root == nil || dir == f.root.top() {
		return l.top
	}
	if l.folders[dir] == nil {
		m := l.addMember(dir, f, false)
		m.folder = &folder{self: m}
		m.modTime = f.source.ModTime
		if l.options.Watched {
			l.allowRemoval(m)
		}
		l.folders[dir] = m.folder
	}
	return l.folders[dir]
}

// allowRemoval marks a folder or a link as one that may go.
func (l *Library) allowRemoval(m *member) {
	m.version = l.nextVersion()
	m.lifetime, m.end = newLifetime(true)
}

// remove takes a member out of its folder, and removes any folder that is then empty.
func (l *Library) remove(m *member) {
	if m.link != nil {
		l.remove(m.link)
	}
	if m.end != nil {
		m.end()
	}
	f := m.parent
	for _, name := range [...]string{m.name, m.name + textSuffix, filepath.Base(m.source)} {
		if f.byName[name] == m {
			delete(f.byName, name)
		}
	}
	f.members = slices.DeleteFunc(f.members, func(other *member) bool { return other == m })
	if len(f.members) == 0 && f.self != nil && f.self.folder == f { // the folder of further boosters goes with the first
		delete(l.folders, f.self.source)
		l.remove(f.self)
	}
}

// DumpsDir returns dumps/.
func (l *Library) DumpsDir() tree.Dir { return folderDir{l, l.top, false} }

// TextDir returns text/.
func (l *Library) TextDir() tree.Dir { return folderDir{l, l.top, true} }

// folderDir shows a folder as a directory of dumps/, or of text/ if text is set.
type folderDir struct {
	library *Library
	folder  *folder
	text    bool
}

var (
	_ tree.Dir         = folderDir{}
	_ tree.Snapshotter = folderDir{}
)

func (d folderDir) entry(m *member) (entry tree.Entry) {
	switch {
	case m.folder != nil:
		entry = tree.Entry{Dir: folderDir{d.library, m.folder, d.text}, Version: m.version, Changing: m.version != 0}
	case d.text:
		entry = m.dump.View.Text()
		entry.Version = m.dump.Version
	default:
		entry = tree.Entry{Dir: m.dump.View.Dir(), Version: m.dump.Version, Changing: m.file.role.grows()}
		if len(m.dump.further.members) > 0 {
			entry.Dir = d.boostersDir(m.dump)
		}
		if m.dump.Format == format.BGV {
			entry.Dir = withViews{entry.Dir, d.library, m.dump.Name}
		}
	}
	entry.Lifetime = m.entryLifetime()
	entry.Name = m.name
	entry.Slot = tree.NoSlot
	entry.ModTime = m.modTime
	if entry.File != nil {
		entry.Name += textSuffix
		entry.Costly = true
	}
	return entry
}

// nodesEntry returns the NAME.nodes.txt of a member, if it has one. That name is not
// reserved, so a member called NAME.nodes takes it.
func (f *folder) nodesEntry(m *member) (tree.Entry, bool) {
	if m == nil || m.dump == nil {
		return tree.Entry{}, false
	}
	lister, ok := m.dump.View.(view.NodeLister)
	if !ok {
		return tree.Entry{}, false
	}
	file := lister.NodesText()
	if file == nil || f.holds(m.name+nodesSuffix) {
		return tree.Entry{}, false
	}
	return tree.Entry{
		Name: m.name + nodesSuffix, Slot: tree.NoSlot, File: file, Costly: true,
		Version: m.dump.Version, Lifetime: m.dump.Lifetime, ModTime: m.modTime,
	}, true
}

// refreshOutputs refreshes the inbox's outputs among some members, before their names are
// given out. Nothing watches the output directory, and the user or another mount may have
// removed or replaced an output. It calls among under mu.
func (d folderDir) refreshOutputs(among func() []*member) {
	var paths []string
	d.library.mu.RLock()
	for _, m := range among() {
		if m != nil && m.file != nil && m.file.role == output {
			paths = append(paths, m.source)
		}
	}
	d.library.mu.RUnlock()
	for _, path := range paths {
		_ = d.library.Refresh(path) // status tells why one has gone
	}
}

func (d folderDir) Lookup(_ context.Context, name string) (tree.Entry, error) {
	owner := strings.TrimSuffix(name, nodesSuffix)
	d.refreshOutputs(func() []*member { return slices.Compact([]*member{d.folder.byName[name], d.folder.byName[owner]}) })
	d.library.mu.RLock()
	defer d.library.mu.RUnlock()
	if nodes, ok := d.folder.nodesEntry(d.folder.byName[owner]); ok && d.text && nodes.Name == name {
		return nodes, nil
	}
	m := d.folder.byName[name]
	if m == nil && d.text {
		return tree.Entry{}, fs.ErrNotExist
	}
	if m == nil {
		return d.library.view(d.folder.scope(), name)
	}
	entry := d.entry(m)
	switch {
	case name == entry.Name:
		return entry, nil
	case name != m.name && name == filepath.Base(m.source):
		return tree.Entry{Name: name, Slot: tree.NoSlot, Link: entry.Name, Hidden: true, Version: entry.Version, Lifetime: entry.Lifetime}, nil
	}
	return tree.Entry{}, fs.ErrNotExist
}

func (d folderDir) At(_ context.Context, position int) (tree.Entry, error) {
	d.library.mu.RLock()
	defer d.library.mu.RUnlock()
	if position >= len(d.folder.members) {
		return tree.Entry{}, io.EOF
	}
	return d.entry(d.folder.members[position]), nil
}

// Snapshot implements tree.Snapshotter, so that a removal shifts no listing.
func (d folderDir) Snapshot() tree.Dir {
	d.refreshOutputs(func() []*member { return d.folder.members })
	d.library.mu.RLock()
	defer d.library.mu.RUnlock()
	listing := folderListing{folderDir: d}
	listing.folder = &folder{members: slices.Clone(d.folder.members)}
	if !d.text {
		return listing
	}
	for _, m := range d.folder.members {
		if nodes, ok := d.folder.nodesEntry(m); ok {
			listing.nodes = append(listing.nodes, nodes)
		}
	}
	return listing
}

// folderListing is a snapshot of a folder. It lists the members, and then in text/ their
// NAME.nodes.txt files.
type folderListing struct {
	folderDir
	nodes []tree.Entry
}

func (l folderListing) At(ctx context.Context, position int) (tree.Entry, error) {
	if past := position - len(l.folder.members); past >= 0 && past < len(l.nodes) {
		return l.nodes[past], nil
	}
	return l.folderDir.At(ctx, position)
}

// Snapshot implements tree.Snapshotter, in place of the folderDir's.
func (l folderListing) Snapshot() tree.Dir { return l }
