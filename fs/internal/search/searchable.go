package search

import (
	"context"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/fs/internal/view/ubjview"
	"bgvfs/internal/query"
)

// searchable is a dump that has nodes. The trees of a model count as its graphs.
type searchable interface {
	numGraphs() (int, error)
	// covered says of each graph whether the terms on graphs let it pass.
	covered(m *query.Matcher) ([]bool, error)
	// candidates returns the covered graphs that may hold a match.
	candidates(m *query.Matcher) ([]place, error)
	hasMatch(ctx context.Context, m *query.Matcher, graph int) (bool, error)
	// links returns a graph's path within its dump, and its matches.
	links(ctx context.Context, m *query.Matcher, graph int) (graphPath string, _ []link, _ error)
	// lines returns what the query command prints for a graph.
	lines(ctx context.Context, m *query.Matcher, graph int, asJSON bool) ([]byte, error)
	// teach gives a guesser the words of the covered graphs.
	teach(m *query.Matcher, guesser *query.Guesser) error
}

// link is a match as search/ lists it.
type link struct {
	name string // within its graph
	path string // relative to its graph's
}

// searchableOf returns nil for a dump that has no nodes.
func searchableOf(d *library.Dump) searchable {
	if _, ok := d.View.(*bgvview.Dump); ok {
		return graphs{d}
	}
	if ubjview.IsModel(d.View) {
		return forest{d}
	}
	return nil
}
