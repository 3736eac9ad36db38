package methodview

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"bgvfs/cache"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/graal/asm"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/text/plain"
)

// This file shows a .cfg file that the user has named. Its compilations have no graphs, so they
// are in the file's own directory in dumps/, and not in methods/.

// cfgFile is the view of such a file.
type cfgFile struct {
	source   view.Source
	backends []*run.Backend
	listings *cache.Table[uint64, *asm.Listing]
}

// OpenCFG is the view.Opener of a .cfg file. It reads the one record that lists the sections.
func OpenCFG(source view.Source) (view.Dump, error) {
	file := run.NewFile(source.Path, run.CFG, func(context.Context) (run.Facts, io.ReaderAt, error) {
		facts, err := run.CFG.Stored(source.Store)
		return facts, source.Store, err
	})
	backends, err := run.Backends(context.Background(), file)
	return &cfgFile{source, backends, cache.NewTable[uint64, *asm.Listing](source.Cache)}, err
}

// Dir implements view.Dump.
func (f *cfgFile) Dir() tree.Dir {
	entries := tree.Fixed{
		{Name: "info", File: tree.Rendered(f.info)},
		{Name: atName, Dir: atDir(f.atAddress), Hidden: true},
	}
	for i, backend := range f.backends {
		entries = append(entries, tree.Entry{Name: strconv.Itoa(i + 1), Dir: aloneMenu.For(f.machine(backend))})
	}
	return entries
}

// Text implements view.Dump. The directory is empty, because the files in dumps/ are few already.
func (f *cfgFile) Text() tree.Entry { return tree.Entry{Dir: tree.Fixed{}} }

// Overview implements view.Dump.
func (f *cfgFile) Overview() view.Overview {
	const entriesEach = 10
	return view.Overview{
		Contents: english.Plural(len(f.backends), "compilation", ""),
		Problem:  f.problem(),
		Entries:  2 + entriesEach*int64(len(f.backends)),
	}
}

func (f *cfgFile) problem() string {
	lacksCode := func(b *run.Backend) bool { return b.Bytes == 0 }
	if f.source.Damage == nil && (len(f.backends) == 0 || slices.ContainsFunc(f.backends, lacksCode)) {
		return "a compilation ends before its machine code"
	}
	return view.Problem(f.source.Damage)
}

func (f *cfgFile) machine(backend *run.Backend) machine {
	return machine{files: f.source.Files, listings: f.listings, backend: func(context.Context) (*run.Backend, error) { return backend, nil }}
}

func (f *cfgFile) info(context.Context) ([]byte, error) {
	var info plain.Info
	info.Add("source", f.source.Path)
	info.Add("format", "back-end CFG")
	info.State(f.problem())
	for i, backend := range f.backends {
		info.Add("compilation "+strconv.Itoa(i+1), backend.Title)
	}
	info.Add("by name", "at/ADDRESS")
	return info, nil
}

// installed lists the code that has an address. The paths of its directories start with prefix.
func (f *cfgFile) installed(prefix, runName string) (all []installed) {
	for i, backend := range f.backends {
		if backend.Start != 0 {
			find := func() (string, machine) { return prefix + strconv.Itoa(i+1), f.machine(backend) }
			all = append(all, installed{run.SpanOf(backend.Compilation), runName, find})
		}
	}
	return all
}

func (f *cfgFile) atAddress(ctx context.Context, number uint64) ([]byte, error) {
	return explainAddress(ctx, f.installed("", ""), number)
}

var aloneMenu = slices.Concat(
	view.Walked("info", func(m machine) tree.Entry { return tree.Entry{File: tree.Rendered(m.info)} }),
	machineMenu,
)

// info is that of a compilation with no dump.
func (m machine) info(ctx context.Context) ([]byte, error) {
	backend, err := m.backend(ctx)
	if err != nil {
		return nil, err
	}
	var info plain.Info
	info.Add("compilation", backend.Title)
	if backend.Start != 0 {
		info.Add("address", fmt.Sprintf("%#x", backend.Start))
	}
	if backend.Bytes > 0 {
		info.Count("bytes", backend.Bytes)
	}
	describeSpills(backend, info.Add)
	info.Add("by name", "at/OFFSET")
	return info, nil
}
