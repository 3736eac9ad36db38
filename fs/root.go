package fs

import (
	"io/fs"
	"os"
	"slices"

	"bgvfs/fs/internal/fusefs"
	"bgvfs/fs/internal/runs"
	"bgvfs/fs/internal/search"
	"bgvfs/fs/internal/tree"
)

const (
	sessionLink = ".session" // to the mount's session file
	outboxLink  = "outbox"   // to the output directory
)

func linked(target tree.Entry) tree.Fixed {
	link, hidden := tree.Linked(target)
	return tree.Fixed{link, hidden}
}

// tableLinks are not listed, as a coloured ls asks for the size of each link's
// target, and these take a pass over every dump.
var tableLinks = tree.Fixed{
	{Name: runs.CompilationsTable, Link: "dumps/" + runs.CompilationsTable, Hidden: true},
	{Name: runs.PhasesTable, Link: "dumps/" + runs.PhasesTable, Hidden: true},
}

// views is the part of the root that needs no mount.
func (d *Dumps) views() tree.Fixed {
	return slices.Concat(
		tree.Fixed{{Name: "dumps", Dir: d.library.DumpsDir(), Changing: true}},
		linked(tree.Entry{Name: "text", Dir: d.library.TextDir(), Changing: true}),
		linked(tree.Entry{Name: "search", Dir: search.Root(d.library, d.cache)}),
		linked(tree.Entry{Name: "runs", Dir: d.library.RunsDir()}),
		tableLinks,
	)
}

// root has a link to the output directory, once that exists.
type root struct {
	entries tree.Fixed
	out     string
}

func (m *Mounted) root() root {
	entries := slices.Concat(m.dumps.views(),
		tree.Fixed{{Name: "inbox", Dir: fusefs.InboxDir{}}},
		linked(tree.Entry{Name: "README", File: tree.Rendered(m.readme), Changing: true}),
		linked(tree.Entry{Name: "status", File: tree.Rendered(m.status), Changing: true}),
	)
	if m.session != nil {
		entries = append(entries, tree.Entry{Name: sessionLink, Link: m.session.Name(), Hidden: true})
	}
	entries = append(entries, tree.Entry{Name: outboxLink, Link: m.out, Version: 1}, m.dumps.grepService())
	return root{entries, m.out}
}

func (r root) At(position int) (tree.Entry, error) {
	entry, err := r.entries.At(position)
	if entry.Name == outboxLink {
		entry.Hidden = !r.hasOutbox()
	}
	return entry, err
}

func (r root) Lookup(name string) (tree.Entry, error) {
	if name == outboxLink && !r.hasOutbox() {
		return tree.Entry{}, fs.ErrNotExist
	}
	return r.entries.Lookup(name)
}

func (r root) hasOutbox() bool {
	_, err := os.Stat(r.out)
	return err == nil
}
