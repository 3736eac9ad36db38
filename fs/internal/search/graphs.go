package search

import (
	"context"
	"iter"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/lines"
	"bgvfs/internal/names"
	"bgvfs/internal/query"
)

// graphs is a BGV dump.
type graphs struct{ dump *library.Dump }

func (g graphs) contents() (*bgvview.Contents, error) { return g.dump.View.(*bgvview.Dump).Contents() }

func (g graphs) numGraphs() (int, error) {
	c, err := g.contents()
	if err != nil {
		return 0, err
	}
	return c.NumGraphs(), nil
}

func (g graphs) covered(m *query.Matcher) ([]bool, error) {
	c, err := g.contents()
	if err != nil {
		return nil, err
	}
	return coveredGraphs(m, c)
}

func (g graphs) candidates(m *query.Matcher) ([]place, error) { return g.sift(m, m.Choose) }

// sift returns the graphs that the terms on graphs let pass, and that choose keeps by their postings.
func (g graphs) sift(m *query.Matcher, choose func(iter.Seq[bgv.Posting]) uint64) (places []place, err error) {
	c, err := g.contents()
	if err != nil {
		return nil, err
	}
	covered, err := coveredGraphs(m, c)
	if err != nil {
		return nil, err
	}
	for n, err := range c.Archive.Sieve(c.Catalogue, func(n int) bool { return covered[n] }, choose) {
		if err != nil {
			return nil, err
		}
		places = append(places, place{g.dump, n})
	}
	return places, nil
}

// search decodes a graph, and gives its matches to use. They are valid until that returns.
func (g graphs) search(ctx context.Context, m *query.Matcher, graph int, use func(*bgvview.Contents, []match)) error {
	c, err := g.contents()
	if err != nil {
		return err
	}
	return c.Visit(ctx, graph, func(decoded *ir.Graph) {
		f := finder{matcher: m}
		f.searchGraph(decoded, "", "")
		use(c, f.found)
	})
}

func (g graphs) hasMatch(ctx context.Context, m *query.Matcher, graph int) (found bool, err error) {
	err = g.search(ctx, m, graph, func(_ *bgvview.Contents, matches []match) { found = len(matches) > 0 })
	return found, err
}

func (g graphs) links(ctx context.Context, m *query.Matcher, graph int) (graphPath string, links []link, err error) {
	err = g.search(ctx, m, graph, func(c *bgvview.Contents, matches []match) {
		graphPath = c.GraphPath(graph)
		for _, match := range matches {
			name := names.Slug(strings.ReplaceAll(match.prefix, "/", ",")) + match.node.Name()
			links = append(links, link{name, match.path})
		}
	})
	return graphPath, links, err
}

func (g graphs) lines(ctx context.Context, m *query.Matcher, graph int, asJSON bool) (out []byte, err error) {
	err = g.search(ctx, m, graph, func(c *bgvview.Contents, matches []match) {
		graphPath := g.dump.Name + "/" + c.GraphPath(graph)
		for _, match := range matches {
			if asJSON {
				out = appendJSON(out, place{g.dump, graph}, c.Graph(graph).Title, graphPath, match)
			} else {
				out = append(out, graphPath+"\t"...)
				out = lines.AppendNode(out, match.prefix, match.node.Node)
			}
		}
	})
	return out, err
}

func (g graphs) teach(m *query.Matcher, guesser *query.Guesser) error {
	if !guesser.NeedsPostings() {
		return nil
	}
	_, err := g.sift(m, func(postings iter.Seq[bgv.Posting]) uint64 {
		guesser.Read(postings)
		return 0
	})
	return err
}
