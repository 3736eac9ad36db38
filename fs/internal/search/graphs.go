package search

import (
	"context"
	"iter"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/library"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/lines"
	"bgvfs/internal/query"
	"bgvfs/internal/text/names"
)

// graphs is a BGV dump.
type graphs struct{ dump *library.Dump }

func (g graphs) contents() (*dump.Contents, error) { return g.dump.Graphs.Contents() }

func (g graphs) numGraphs() (int, error) {
	c, err := g.contents()
	if err != nil {
		return 0, err
	}
	return c.NumGraphs(), nil
}

func (g graphs) covered(ctx context.Context, m *query.Matcher) ([]bool, error) {
	c, err := g.contents()
	if err != nil {
		return nil, err
	}
	return coveredGraphs(ctx, m, g.dump, c)
}

func (g graphs) candidates(ctx context.Context, m *query.Matcher) ([]graphRef, error) {
	return g.sift(ctx, m, m.Choose)
}

// sift returns the covered graphs that choose keeps. choose is given the postings of
// each batch, as in [bgv.Archive.Sieve].
func (g graphs) sift(ctx context.Context, m *query.Matcher, choose func(iter.Seq[bgv.Posting]) uint64) (candidates []graphRef, err error) {
	c, err := g.contents()
	if err != nil {
		return nil, err
	}
	covered, err := coveredGraphs(ctx, m, g.dump, c)
	if err != nil {
		return nil, err
	}
	for n, err := range c.Dump.Archive.Sieve(c.Catalogue, func(n int) bool { return covered[n] }, choose) {
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, graphRef{g.dump, n})
	}
	return candidates, nil
}

// search decodes a graph, and returns its matches.
func (g graphs) search(ctx context.Context, m *query.Matcher, graph int) (*dump.Contents, []match, error) {
	c, err := g.contents()
	if err != nil {
		return nil, nil, err
	}
	decoded, err := c.Graph(ctx, graph)
	if err != nil {
		return nil, nil, err
	}
	f := finder{matcher: m}
	f.searchGraph(decoded, "", "")
	return c, f.found, nil
}

func (g graphs) count(ctx context.Context, m *query.Matcher, graph int) (int, error) {
	_, matches, err := g.search(ctx, m, graph)
	return len(matches), err
}

func (g graphs) links(ctx context.Context, m *query.Matcher, graph int) (graphPath string, links []link, err error) {
	c, matches, err := g.search(ctx, m, graph)
	if err != nil {
		return "", nil, err
	}
	for _, match := range matches {
		name := names.Slug(strings.ReplaceAll(match.prefix, "/", ",")) + match.node.Name()
		links = append(links, link{name, match.path})
	}
	return c.GraphPath(graph), links, nil
}

func (g graphs) lines(ctx context.Context, m *query.Matcher, graph int, asJSON bool, emit func([]byte)) error {
	c, matches, err := g.search(ctx, m, graph)
	if err != nil {
		return err
	}
	graphPath := g.dump.Name + "/" + c.GraphPath(graph)
	var line []byte
	for _, match := range matches {
		if err := ctx.Err(); err != nil {
			return err
		}
		if asJSON {
			line = appendJSON(line[:0], graphRef{g.dump, graph}, c.Entry(graph).Title, graphPath, match)
		} else {
			line = append(line[:0], graphPath+"\t"...)
			line = lines.AppendNode(line, match.prefix, match.node.Node)
		}
		emit(line)
	}
	return nil
}

func (g graphs) teach(ctx context.Context, m *query.Matcher, guesser *query.Guesser) error {
	if !guesser.NeedsPostings() {
		return nil
	}
	_, err := g.sift(ctx, m, func(postings iter.Seq[bgv.Posting]) uint64 {
		guesser.Read(postings)
		return 0
	})
	return err
}
