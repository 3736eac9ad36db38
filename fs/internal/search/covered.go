package search

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"

	"bgvfs/fs/internal/library"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/query"
)

// covers reports whether a dump has nodes, is no output, and satisfies the query's terms on dumps.
func covers(m *query.Matcher, d *library.Dump) bool {
	return searchableOf(d) != nil && !d.IsOutput && passesDump(m, d)
}

func passesDump(m *query.Matcher, d *library.Dump) bool {
	return m.PassesDump(d.Run, d.Name, path.Base(d.Name), filepath.Base(d.Path))
}

// coveredGraphs reports, for each graph, whether it satisfies the query's terms on
// titles and compilations. Such a graph is called covered.
func coveredGraphs(ctx context.Context, m *query.Matcher, d *library.Dump, c *dump.Contents) ([]bool, error) {
	covered := make([]bool, c.NumGraphs())
	if !m.AsksOfCompilations() {
		for n := range covered {
			covered[n] = m.PassesTitle(c.Entry(n).Title)
		}
		return covered, nil
	}
	find := d.Graphs.Compilations
	if m.AsksOfRun() {
		find = d.Compilations
	}
	compilations, err := find(ctx)
	if err != nil {
		return nil, err
	}
	for _, compilation := range compilations {
		if !m.PassesCompilation([]string{compilation.Method}, compilation.TierText(), compilation.Outcome.Text()) {
			continue
		}
		hasShare, err := m.PassesShare(func() (float64, error) {
			share, err := compilation.Share(ctx)
			return share.Figure(), err
		})
		if err != nil {
			return nil, err
		}
		last := compilation.Last()
		for _, g := range compilation.Graphs {
			if g.Number < len(covered) { // The dump may have grown since c was taken.
				covered[g.Number] = hasShare && m.PassesGraph(last != nil && g == *last) && m.PassesTitle(g.Title())
			}
		}
	}
	return covered, nil
}

// extent is the cache key for a dump's covered graphs. It includes the dump's generation,
// because a term can select the last graph, which changes when the dump grows.
type extent struct {
	dump       dumpID
	generation uint64
	// changes is the library's count if the query asks what other files may tell, and else 0.
	changes uint64
}

// checkCovered returns fs.ErrNotExist unless the graph p exists and is covered.
func (d *dir) checkCovered(ctx context.Context, p graphRef) error {
	if p.dump == nil || !covers(d.matcher(), p.dump) {
		return fs.ErrNotExist
	}
	key := extent{dump: idOf(p.dump)}
	if p.dump.Graphs != nil {
		key.generation = p.dump.Graphs.Generation()
	}
	if d.matcher().AsksOfRun() {
		key.changes = d.library.Changes()
	}
	covered, err := d.covered.GetContext(ctx, key, func(ctx context.Context) ([]bool, int, error) {
		covered, err := searchableOf(p.dump).covered(ctx, d.matcher())
		return covered, len(covered), err
	})
	if err != nil {
		return err
	}
	if p.graph >= len(covered) || !covered[p.graph] {
		return fs.ErrNotExist
	}
	return nil
}
