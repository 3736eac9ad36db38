package fs

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"bgvfs/fs/internal/fusefs"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/locate"
	"bgvfs/fs/internal/search"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view/methodview"
	"bgvfs/internal/graal/report"
)

// outboxLink leads to the output directory.
const outboxLink = "outbox"

func linked(target tree.Entry) tree.Fixed {
	link, hidden := tree.Linked(target)
	return tree.Fixed{link, hidden}
}

// tableLinks are not listed, as a coloured ls asks for the size of each link's
// target, and these take a pass over every dump.
func tableLinks() (links tree.Fixed) {
	for _, table := range report.Tables {
		links = append(links, tree.Entry{Name: table.Name, Link: "dumps/" + table.Name, Hidden: true})
	}
	return links
}

// views is the part of the root that needs no mount.
func (d *Dumps) views() tree.Fixed {
	return slices.Concat(
		tree.Fixed{{Name: "dumps", Dir: d.library.DumpsDir(), Changing: true}},
		linked(tree.Entry{Name: "text", Dir: d.library.TextDir(), Changing: true}),
		linked(tree.Entry{Name: "search", Dir: search.Root(d.library, d.cache)}),
		linked(tree.Entry{Name: "runs", Dir: d.library.RunsDir()}),
		tableLinks(),
		linked(tree.Entry{Name: methodview.Name, Dir: d.library.MethodsDir(library.Scope{}, "dumps/"), Changing: true}),
	)
}

func (d *Dumps) finder() locate.Finder { return locate.Finder{Library: d.library, Root: d.views()} }

// root is the top directory of a mount. It shows its link to the output directory only
// once that directory exists.
type root struct {
	entries tree.Fixed
	out     string
}

func (m *Mounted) root() root {
	entries := m.dumps.views()
	if m.inbox != nil {
		entries = append(entries, tree.Entry{Name: fusefs.InboxName, Link: filepath.Join(m.session.InboxPoint(), fusefs.InboxName)})
	}
	entries = slices.Concat(entries,
		linked(tree.Entry{Name: "README", File: tree.Rendered(m.readme), Changing: true}),
		linked(tree.Entry{Name: "status", File: tree.Rendered(m.status), Changing: true}),
	)
	if m.options.hasOutputs() {
		entries = append(entries, tree.Entry{Name: outboxLink, Link: m.out, Version: 1})
	}
	entries = append(entries, m.dumps.grepService(), m.describeService())
	return root{entries, m.out}
}

// paths returns the path that each entry has when the root is mounted on a point.
func (r root) paths(point string) (paths []string) {
	for _, entry := range r.entries {
		paths = append(paths, filepath.Join(point, entry.Name))
	}
	return paths
}

func (r root) At(ctx context.Context, position int) (tree.Entry, error) {
	entry, err := r.entries.At(ctx, position)
	if entry.Name == outboxLink {
		entry.Hidden = !r.hasOutbox()
	}
	return entry, err
}

func (r root) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	if name == outboxLink && !r.hasOutbox() {
		return tree.Entry{}, fs.ErrNotExist
	}
	return r.entries.Lookup(ctx, name)
}

func (r root) hasOutbox() bool {
	_, err := os.Stat(r.out)
	return err == nil
}
