package search

import (
	"context"

	"bgvfs/fs/internal/library"
	"bgvfs/internal/query"
)

// searchable is a dump that has nodes. The trees of a model count as its graphs.
type searchable interface {
	numGraphs() (int, error)
	// covered reports, for each graph, whether it satisfies the query's terms on
	// graphs.
	covered(ctx context.Context, m *query.Matcher) ([]bool, error)
	// candidates returns the covered graphs that may hold a match.
	candidates(ctx context.Context, m *query.Matcher) ([]graphRef, error)
	count(ctx context.Context, m *query.Matcher, graph int) (matches int, _ error)
	// links returns a graph's path within its dump, and its matches.
	links(ctx context.Context, m *query.Matcher, graph int) (graphPath string, _ []link, _ error)
	// lines calls emit with each line that the query command prints for a graph. A line is
	// valid until emit returns.
	lines(ctx context.Context, m *query.Matcher, graph int, asJSON bool, emit func(line []byte)) error
	// teach passes the words that occur in the covered graphs to a guesser, which
	// suggests similar terms from them.
	teach(ctx context.Context, m *query.Matcher, guesser *query.Guesser) error
}

// link is a match as search/ lists it.
type link struct {
	name string // within its graph
	path string // relative to its graph's
}

// searchableOf returns nil for a dump that has no nodes.
func searchableOf(d *library.Dump) searchable {
	if d.Graphs != nil {
		return graphs{d}
	}
	if d.View.Overview().IsModel {
		return forest{d}
	}
	return nil
}
