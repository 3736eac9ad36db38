package search

import (
	"io/fs"
	"path"
	"path/filepath"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/internal/query"
)

// covers reports whether a dump has nodes, and the terms on dumps let it pass.
func covers(m *query.Matcher, d *library.Dump) bool {
	return searchableOf(d) != nil && m.PassesDump(d.Run, d.Name, path.Base(d.Name), filepath.Base(d.Path))
}

// coveredGraphs says of each graph whether the terms on titles and compilations let it pass.
func coveredGraphs(m *query.Matcher, c *bgvview.Contents) ([]bool, error) {
	covered := make([]bool, c.NumGraphs())
	if !m.AsksOfCompilations() {
		for n := range covered {
			covered[n] = m.PassesTitle(c.Graph(n).Title)
		}
		return covered, nil
	}
	compilations, err := c.Compilations()
	if err != nil {
		return nil, err
	}
	for _, compilation := range compilations {
		if !m.PassesMethod(compilation.Method) {
			continue
		}
		for _, n := range compilation.Graphs {
			covered[n] = m.PassesPlace(n == compilation.Last) && m.PassesTitle(c.Graph(n).Title)
		}
	}
	return covered, nil
}

// extent is a dump at one length. As it grows, another graph becomes the last.
type extent struct {
	dump   *library.Dump
	graphs int
}

// checkCovered returns fs.ErrNotExist unless there is such a graph, and the terms on graphs let it pass.
func (d *dir) checkCovered(p place) error {
	if p.dump == nil || !covers(d.matcher(), p.dump) {
		return fs.ErrNotExist
	}
	source := searchableOf(p.dump)
	count, err := source.numGraphs()
	if err != nil {
		return err
	}
	covered, err := d.covered.Get(extent{p.dump, count}, func() ([]bool, int, error) {
		covered, err := source.covered(d.matcher())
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
