package search

import (
	"context"
	"iter"
	"slices"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/library"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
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

// match is a node that a query found.
type match struct {
	node   *ir.Node
	prefix string // precedes its id in text, if it is in a subgraph
	path   string // its directory, relative to that of the graph
}

// finder collects the matches in a graph and its subgraphs, in the order of its text.
type finder struct {
	matcher *query.Matcher
	found   []match
}

func (f *finder) searchGraph(g *ir.Graph, prefix, dir string) {
	tester := f.matcher.In(g)
	for _, n := range g.Nodes {
		if tester.Matches(n) {
			f.found = append(f.found, match{n, prefix, dir + "nodes/" + n.Name()})
		}
		if slices.ContainsFunc(n.Props, isSubgraph) {
			f.searchProps(n, n.Props, prefix, dir+"nodes/"+n.Name()+"/")
		}
	}
	if slices.ContainsFunc(g.Dumped.Props, isSubgraph) {
		f.searchProps(nil, g.Dumped.Props, prefix, dir)
	}
}

func isSubgraph(prop bgv.Prop) bool {
	_, ok := prop.Value.(*bgv.Graph)
	return ok
}

func (f *finder) searchProps(owner *ir.Node, props bgv.Props, prefix, dir string) {
	for i, name := range dump.PropNames(props) {
		if sub, ok := props[i].Value.(*bgv.Graph); ok {
			f.searchGraph(ir.New(sub), lines.SubgraphPrefix(prefix, owner, props[i].Key), dir+"props/"+name+"/")
		}
	}
}
