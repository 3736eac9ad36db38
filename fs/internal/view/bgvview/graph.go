package bgvview

import (
	"bytes"
	"context"
	"slices"
	"strconv"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view/picture"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/drawing"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/lines"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/graal/sources"
	"bgvfs/internal/plain"
)

// noGraph is the number for what is held by a group or the document.
const noGraph = -1

// graph is a graph or a subgraph.
type graph struct {
	*Dump
	number int     // of the graph that it is or that it is in
	path   string  // tells it from the dump's others
	key    *string // of the property that holds a subgraph; nil for a graph
	load   func(context.Context) (*model, error)
}

func (d *Dump) graph(n int) *graph {
	return &graph{Dump: d, number: n, path: strconv.Itoa(n), load: func(ctx context.Context) (*model, error) { return d.model(ctx, n) }}
}

func (g *graph) isSubgraph() bool { return g.key != nil }

var (
	bodyMenu = slices.Concat(
		walked("info", func(g *graph) tree.Entry { return file(g.info) }),
		walked("props", (*graph).propsDir),
		walked("blocks", (*graph).blocksFile),
		walked("nodes", func(g *graph) tree.Entry { return tree.Entry{Dir: nodesDir{g}} }),
		linked("graph.txt", (*graph).textFile),
		linked(summaryName, (*graph).summaryFile),
		linked("graph.dot", rendered("graph.dot", func(g *ir.Graph) ([]byte, error) { return drawing.DOT(g, drawing.Options{}) })),
		byName("graph.svg", func(g *graph) tree.Entry { return g.svg("graph.svg", drawing.Options{}) }),
	)
	exportMenu = slices.Concat(
		linked("graph.json", exported("graph.json", func(o *bgv.Outline, g *bgv.Graph) ([]byte, error) { return o.JSON(g), nil })),
		linked("graph.bgv", exported("graph.bgv", encode)),
	)
	// programMenu comes last, so that the other entries keep their places in a listing.
	programMenu = slices.Concat(
		linked("code.txt", rendered("code.txt", func(g *ir.Graph) ([]byte, error) { return listing.Text(g), nil })),
		linked("sources.txt", rendered("sources.txt", func(g *ir.Graph) ([]byte, error) { return sources.Text(g), nil })),
	)
	subgraphMenu = slices.Concat(bodyMenu, exportMenu, programMenu)
	graphMenu    = slices.Concat(bodyMenu, exportMenu, linked("diff.txt", (*graph).diffFile), programMenu)
)

// rendered makes the entry of a file that depends on the graph alone.
func rendered(name string, render func(*ir.Graph) ([]byte, error)) func(*graph) tree.Entry {
	return func(g *graph) tree.Entry {
		return tree.Entry{File: tree.RenderedSlowly(func(ctx context.Context) ([]byte, error) {
			return g.cached(g.unlessQuick(ctx, g.number), fileKey{owner: g.path, name: name}, func(ctx context.Context) ([]byte, error) {
				m, err := g.load(ctx)
				if err != nil {
					return nil, err
				}
				if len(m.Nodes) > quickProps {
					// This is no pause, after which the graph's neighbour could not share its nodes.
					defer takeFollower(g.Dump, g.number).release()
				}
				return render(m.Graph)
			})
		})}
	}
}

// exported makes the entry of a file that is a dump of this one graph.
func exported(name string, export func(*bgv.Outline, *bgv.Graph) ([]byte, error)) func(*graph) tree.Entry {
	return func(g *graph) tree.Entry {
		return g.growingFile(g.path, name, func(ctx context.Context, c *Contents) ([]byte, error) {
			outline, err := g.archive.OutlineOf(c.Catalogue, g.number)
			if err != nil {
				return nil, err
			}
			m, err := g.load(ctx)
			if err != nil {
				return nil, err
			}
			return export(outline, m.Dumped)
		})
	}
}

func encode(o *bgv.Outline, g *bgv.Graph) ([]byte, error) {
	var out bytes.Buffer
	err := o.Encode(&out, g)
	return out.Bytes(), err
}

func (g *graph) svg(name string, options drawing.Options) tree.Entry {
	dot := func(ctx context.Context) ([]byte, error) {
		m, err := g.load(ctx)
		if err != nil {
			return nil, err
		}
		return drawing.DOT(m.Graph, options)
	}
	return tree.Entry{File: picture.SVG(dot, func(ctx context.Context, render picture.Render) ([]byte, error) {
		return g.cached(ctx, fileKey{owner: g.path, name: name}, render)
	})}
}

// blocksFile is costly, so that listing a graph's directory does not decode it.
func (g *graph) blocksFile() tree.Entry {
	entry := rendered("blocks", func(g *ir.Graph) (text []byte, err error) {
		for i := range g.Dumped.Blocks {
			text = lines.AppendBlock(text, &g.Dumped.Blocks[i])
		}
		return text, nil
	})(g)
	entry.Costly = true
	return entry
}

func (g *graph) info() ([]byte, error) {
	var info plain.Info
	var counts bgv.Counts
	if g.isSubgraph() {
		m, err := g.load(context.Background())
		if err != nil {
			return nil, err
		}
		info.Add("title", *g.key)
		counts = bgv.Counts{Nodes: len(m.Nodes), Blocks: len(m.Dumped.Blocks)}
		for i := range m.Nodes {
			for range m.Nodes[i].Edges() {
				counts.Edges++
			}
		}
	} else {
		c, err := g.Contents()
		if err != nil {
			return nil, err
		}
		listing := c.Graph(g.number)
		counts = listing.Counts
		info.Add("title", listing.Title)
		info.Count("index", g.number)
		info.Count("id", int(listing.ID))
	}
	info.Count("nodes", counts.Nodes)
	info.Count("edges", counts.Edges)
	info.Count("blocks", counts.Blocks)
	inNode := "inputs/, successors/, usages/, graph.svg"
	if !g.isSubgraph() {
		inNode += ", history.txt"
	}
	info.Add("by name", "graph.svg, nodes/ID; in a node, "+inNode)
	return info, nil
}

func (g *graph) propsDir() tree.Entry {
	return tree.Entry{Dir: propsDir{within: g, owner: func() string { return g.path + "/props" }, load: func(ctx context.Context) (*propList, error) {
		m, err := g.load(ctx)
		if err != nil {
			return nil, err
		}
		return m.props(), nil
	}}}
}

func (g *graph) textFile() tree.Entry {
	if g.isSubgraph() {
		return rendered("graph.txt", func(sub *ir.Graph) ([]byte, error) { return lines.Graph(*g.key, sub), nil })(g)
	}
	return tree.Entry{File: g.Dump.textFile(g.number)}
}

func (g *graph) diffFile() tree.Entry {
	return g.growingFile(g.path, "diff.txt", func(ctx context.Context, c *Contents) ([]byte, error) {
		before, err := c.phaseBefore(ctx, g.number)
		if err != nil {
			return nil, err
		}
		after, err := c.phase(ctx, g.number)
		if err != nil {
			return nil, err
		}
		return compare.PhasesText(before, after), nil
	})
}
