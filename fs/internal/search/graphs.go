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

func (g graphs) locate(graph int) (title, dir string, err error) {
	c, err := g.contents()
	if err != nil {
		return "", "", err
	}
	return c.Entry(graph).Title, c.GraphPath(graph), nil
}

func (g graphs) search(ctx context.Context, m *query.Matcher, graph int, use func(match)) error {
	c, err := g.contents()
	if err != nil {
		return err
	}
	decoded, err := c.Graph(ctx, graph)
	if err != nil {
		return err
	}
	finder{m, use}.searchGraph(decoded, "", "")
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

// finder visits the matches in a graph and its subgraphs, in the order of its text.
type finder struct {
	matcher *query.Matcher
	use     func(match)
}

func (f finder) searchGraph(g *ir.Graph, prefix, dir string) {
	tester := f.matcher.In(g)
	found := &graphNode{graph: g, tester: tester, prefix: prefix, graphDir: dir}
	for _, n := range g.Nodes {
		if tester.Matches(n) {
			found.Node = n
			f.use(found)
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

func (f finder) searchProps(owner *ir.Node, props bgv.Props, prefix, dir string) {
	for i, name := range dump.PropNames(props) {
		if sub, ok := props[i].Value.(*bgv.Graph); ok {
			f.searchGraph(ir.New(sub), lines.SubgraphPrefix(prefix, owner, props[i].Key), dir+"props/"+name+"/")
		}
	}
}

// graphNode is a match in a graph. Its prefix and graphDir are empty unless it is in a subgraph.
type graphNode struct {
	*ir.Node
	graph    *ir.Graph
	tester   *query.Tester
	prefix   string // precedes its id in text
	graphDir string // relative to the directory of the outermost graph
}

func (n *graphNode) count() int { return n.tester.Count(n.Node) }

func (n *graphNode) link() (name, dir string) {
	own := n.Name()
	return names.Slug(strings.ReplaceAll(n.prefix, "/", ",")) + own, n.graphDir + "nodes/" + own
}

func (n *graphNode) describe() (id int, class, label string) {
	return int(n.ID), n.ClassName(), n.Label()
}

func (n *graphNode) appendLine(dst []byte) []byte {
	return lines.AppendNode(dst, n.prefix, n.Node.Node)
}

func (n *graphNode) appendProps(dst []byte) []byte {
	for i, prop := range n.Props {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, quoted(prop.Key)...)
		dst = appendValue(append(dst, ':'), prop.Value)
	}
	return dst
}

func appendValue(dst []byte, v bgv.Value) []byte {
	switch v.(type) {
	case nil, bgv.Int, bgv.Bool:
		return bgv.AppendText(dst, v)
	case bgv.Ints, bgv.Doubles, bgv.List, *bgv.Position:
		dst = append(dst, '[')
		separator := ""
		for item := range bgv.Items(v, nil) {
			dst = append(dst, separator...)
			dst = append(dst, quoted(item)...)
			separator = ","
		}
		return append(dst, ']')
	}
	return append(dst, quoted(bgv.AppendText(nil, v))...)
}
