package methodview

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/graal/page"
	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/summary"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/text/row"
)

// This file has the directory of one compilation. To add a file to it, add a row to a menu.

// compilation is a listed compilation as one methods/ shows it. It is made for a single request.
type compilation struct {
	*listed
	dir compilationDir
}

var (
	// bareMenu is that of a compilation that has no IR, such as one with only Truffle's trees.
	bareMenu = slices.Concat(
		view.Walked("info", rendered(compilation.info)),
		view.ByName("dump", compilation.dumpLink),
		view.ByName(page.Name, compilation.pageEntry),
	)
	// fullMenu starts with bareMenu, so that an entry keeps its slot when the first IR arrives.
	fullMenu = slices.Concat(bareMenu,
		lastGraphMenu(),
		view.Walked("inlining.txt", rendered(compilation.inlining)),
		view.Walked("timeline.tsv", rendered(compilation.timeline)),
		view.Walked("phases", func(c compilation) tree.Entry { return tree.Entry{Dir: phasesDir{c.dir}} }),
	)
	// backendMenu is that of a compilation with a .cfg file.
	backendMenu = slices.Concat(
		fullMenu,
		view.Borrowed(machineMenu, compilation.machine),
	)
)

// lastGraphFiles are the files that a compilation takes from its last IR graph in dumps/.
var lastGraphFiles = []string{"code.txt", "summary.txt", "sources.txt"}

// compilationDir is the directory of a compilation.
type compilationDir struct {
	scope *Scope
	key   key
}

func (s *Scope) compilationEntry(m *listed, number int) tree.Entry {
	return tree.Entry{
		Name: strconv.Itoa(number), Slot: tree.NoSlot, Dir: compilationDir{s, m.key},
		Changing: m.mayChange(), Version: (m.key.source + 2*uint64(m.key.firstGraph)) | 1,
		Lifetime: m.lifetime(),
	}
}

func (m *listed) lifetime() context.Context { return m.index.holders[m.Graphs[0].Source].Lifetime }

// mayChange reports whether the compilation's dump may grow or go.
func (m *listed) mayChange() bool { return m.lifetime() != nil }

// current returns the compilation as it is now, or tree.ErrGone.
func (d compilationDir) current(ctx context.Context) (compilation, error) {
	x, err := d.scope.Index(ctx)
	if err != nil {
		return compilation{}, err
	}
	m := x.byKey[d.key]
	if m == nil {
		return compilation{}, tree.ErrGone
	}
	return compilation{m, d}, nil
}

func (c compilation) entries() tree.Dir {
	if c.Last() == nil {
		return bareMenu.For(c)
	}
	if c.HasCFG() {
		return backendMenu.For(c)
	}
	return fullMenu.For(c)
}

func (d compilationDir) At(ctx context.Context, position int) (tree.Entry, error) {
	c, err := d.current(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	entry, err := c.entries().At(ctx, position)
	return c.marked(entry), err
}

func (d compilationDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	c, err := d.current(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	entry, err := c.entries().Lookup(ctx, name)
	return c.marked(entry), err
}

// marked sets what all entries of a compilation have in common. A listing renders no file
// for its size, unless the file is being rendered ahead of a reader anyway.
func (c compilation) marked(entry tree.Entry) tree.Entry {
	entry.Costly = entry.File != nil && !c.index.progress.Covers(c.position) && !c.index.progress.Covers(c.position+1)
	entry.Changing = c.mayChange()
	return entry
}

// ofCurrent returns a function that applies get to the compilation as it is at each call.
func ofCurrent[T any](d compilationDir, get func(compilation, context.Context) (T, error)) func(context.Context) (T, error) {
	return func(ctx context.Context) (none T, _ error) {
		c, err := d.current(ctx)
		if err != nil {
			return none, err
		}
		return get(c, ctx)
	}
}

func rendered(render func(compilation, context.Context) ([]byte, error)) func(compilation) tree.Entry {
	return func(c compilation) tree.Entry { return tree.Entry{File: tree.Rendered(ofCurrent(c.dir, render))} }
}

func lastGraphMenu() (menu view.Menu[compilation]) {
	for _, name := range lastGraphFiles {
		open := func(c compilation, ctx context.Context) (tree.Content, error) { return c.openOfLastGraph(ctx, name) }
		menu = append(menu, view.Walked(name, func(c compilation) tree.Entry { return tree.Entry{File: ofCurrent(c.dir, open)} })...)
	}
	return menu
}

// measuredFiles are those of lastGraphFiles to which a profile adds.
var measuredFiles = map[string]func(*profile.Shares) []byte{
	"code.txt":    func(s *profile.Shares) []byte { return listing.MeasuredText(s.Graph(), s.OfBlock) },
	"summary.txt": func(s *profile.Shares) []byte { return summary.MeasuredText(s.Graph(), s.OfFact) },
}

func (m *listed) openOfLastGraph(ctx context.Context, name string) (tree.Content, error) {
	if render := measuredFiles[name]; render != nil && profile.HasShares(m.Compilation) {
		text, err := m.cached(ctx, name, func(ctx context.Context) ([]byte, error) {
			shares, err := profile.SharesOf(ctx, m.Compilation)
			if err != nil {
				return nil, err
			}
			return render(shares), nil
		})
		return tree.Bytes(text), err
	}
	last := m.Last()
	dump := m.index.holders[last.Source]
	trail, err := tree.Resolve(ctx, dump.View.Dir(), last.Contents.GraphPath(last.Number)+"/"+name)
	if err != nil {
		return nil, err
	}
	return trail[len(trail)-1].File(ctx)
}

// cached returns a file that is made of the compilation, its dump and all the files of its VM.
func (m *listed) cached(ctx context.Context, name string, render func(context.Context) ([]byte, error)) ([]byte, error) {
	version := m.Version() + run.VersionOf(m.VM.Files(inlining.LogKind)) + profile.Of(m.VM).Version() + m.Last().Contents.Generation
	return m.index.caches.files.Get(ctx, name, version, render)
}

func (m *listed) inlining(ctx context.Context) ([]byte, error) {
	return m.cached(ctx, "inlining.txt", func(ctx context.Context) ([]byte, error) {
		sites, err := inlining.Of(ctx, m.Compilation)
		if err != nil {
			return nil, err
		}
		shares, err := profile.SharesOf(ctx, m.Compilation)
		shares.AddTo(sites)
		return sites.Text(), err
	})
}

// pageEntry is a link to the page of the group, unless files beside the dump add to that page.
func (c compilation) pageEntry() tree.Entry {
	if !page.HasMoreToShow(c.Compilation) {
		return tree.Entry{Link: "dump/" + page.Name, Version: 1}
	}
	entry := rendered(compilation.page)(c)
	entry.Version = 2
	return entry
}

func (m *listed) page(ctx context.Context) ([]byte, error) {
	return m.cached(ctx, page.Name, func(ctx context.Context) ([]byte, error) { return page.OfCompilation(ctx, m.Compilation) })
}

func (c compilation) dumpLink() tree.Entry {
	return tree.Entry{Link: "../../../" + c.dir.scope.ToDumps + c.Path}
}

func (c compilation) info(ctx context.Context) ([]byte, error) {
	flags, err := c.Flags(ctx)
	if err != nil {
		return nil, err
	}
	var info plain.Info
	add := func(key, value string) { info.Add(key, cmp.Or(value, row.None)) }
	add("method", c.Method)
	add("run", c.VM.Run)
	add("id", c.ID)
	add("tier", c.TierText())
	add("osr", c.Entry)
	add("outcome", string(c.Outcome))
	if c.Failure != "" {
		add("failure", c.Failure)
	}
	if err := c.describeBackend(ctx, add); err != nil {
		return nil, err
	}
	add("flags", strings.Join(flags, " "))
	add("group", "dumps/"+c.Path)
	byName := "dump (a link to the group), phases.html; in phases/, the .diff of a graph that did not change"
	if c.HasCFG() {
		byName = "at/OFFSET, " + byName
	}
	add("by name", byName)
	return info, nil
}
