package bgvview

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/picture"
	"bgvfs/internal/graal/commandline"
	"bgvfs/internal/graal/drawing"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/lines"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/graal/sources"
	"bgvfs/internal/text/plain"
)

// noGraph is the number of a subgraph that is a property of a group or of the document.
const noGraph = -1

// graph is a graph, or a subgraph: a graph that is the value of a property.
type graph struct {
	*Dump
	number int     // number is that of the graph itself, or of the graph that holds the subgraph.
	path   string  // path is unique within the dump, and serves in cache keys.
	key    *string // key is that of the property that holds a subgraph. It is nil for a graph.
	load   func(context.Context) (*model, error)
}

func (d *Dump) graph(n int) *graph {
	return &graph{Dump: d, number: n, path: strconv.Itoa(n), load: func(ctx context.Context) (*model, error) { return d.model(ctx, n) }}
}

func (g *graph) isSubgraph() bool { return g.key != nil }

// decoded returns the graph itself, through the cache.
func (g *graph) decoded(ctx context.Context) (*ir.Graph, error) {
	m, err := g.load(ctx)
	if err != nil {
		return nil, err
	}
	return m.Graph, nil
}

var (
	bodyMenu = slices.Concat(
		view.Walked("info", func(g *graph) tree.Entry { return tree.Entry{File: tree.Rendered(g.info)} }),
		view.Walked("props", (*graph).propsDir),
		view.Walked("blocks", (*graph).blocksFile),
		view.Walked("nodes", func(g *graph) tree.Entry { return tree.Entry{Dir: nodesDir{g}} }),
		view.Linked("graph.txt", (*graph).textFile),
		view.Linked(summaryName, (*graph).summaryFile),
		view.Linked("graph.dot", rendered("graph.dot", func(g *ir.Graph) ([]byte, error) { return drawing.DOT(g, drawing.Options{}) })),
		view.ByName("graph.svg", func(g *graph) tree.Entry { return g.svg("graph.svg", drawing.Options{}) }),
	)
	exportMenu = slices.Concat(
		view.Linked("graph.json", exported("graph.json", func(o *bgv.Outline, g *bgv.Graph) ([]byte, error) { return o.JSON(g), nil })),
		view.Linked("graph.bgv", exported("graph.bgv", encode)),
	)
	// programMenu comes last, so that the other entries keep their places in a listing.
	programMenu = slices.Concat(
		view.Linked("code.txt", rendered("code.txt", func(g *ir.Graph) ([]byte, error) { return listing.Text(g), nil })),
		view.Linked("sources.txt", rendered("sources.txt", func(g *ir.Graph) ([]byte, error) { return sources.Text(g), nil })),
	)
	subgraphMenu = slices.Concat(bodyMenu, exportMenu, programMenu)
	graphMenu    = slices.Concat(bodyMenu, exportMenu, view.Linked("diff.txt", (*graph).diffFile), programMenu)
)

// hugeGraph is the number of nodes from which an analysis may take seconds.
const hugeGraph = 100_000

// rendered makes the entry of a file that depends on the graph alone.
func rendered(name string, render func(*ir.Graph) ([]byte, error)) func(*graph) tree.Entry {
	return func(g *graph) tree.Entry {
		return tree.Entry{File: tree.Rendered(func(ctx context.Context) ([]byte, error) {
			return g.files.In(g.path).Get(ctx, name, 0, func(ctx context.Context) ([]byte, error) {
				m, err := g.load(ctx)
				if err != nil {
					return nil, err
				}
				if len(m.Nodes) > hugeGraph {
					resume := g.KeepFollowing(g.number)
					defer resume()
				}
				return render(m.Graph)
			})
		})}
	}
}

// exported makes the entry of a file that is a dump of this one graph. Such a file is a cut,
// which people send, so the VM's command line is masked.
func exported(name string, export func(*bgv.Outline, *bgv.Graph) ([]byte, error)) func(*graph) tree.Entry {
	return func(g *graph) tree.Entry {
		return g.growingFile(g.path, name, func(ctx context.Context, c *dump.Contents) ([]byte, error) {
			outline, err := g.Archive.OutlineOf(c.Catalogue, g.number)
			if err != nil {
				return nil, err
			}
			m, err := g.load(ctx)
			if err != nil {
				return nil, err
			}
			outline.ReplaceProps(commandline.MaskProps)
			masked := *m.Dumped
			masked.Props = commandline.MaskProps(masked.Props)
			return export(outline, &masked)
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
	return tree.Entry{File: picture.SVG(g.files.In(g.path), name, dot)}
}

// blocksFile returns the entry of the file named blocks. The entry is marked Costly, so
// that listing a graph's directory does not decode the graph.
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

func (g *graph) info(ctx context.Context) ([]byte, error) {
	var info plain.Info
	var counts bgv.Counts
	if g.isSubgraph() {
		m, err := g.load(ctx)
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
		listing := c.Entry(g.number)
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

// This part gives the links in a graph's directory targets that name the graph. Tools such as
// git compare links by their targets, and would call code.txt equal in all graphs if each led
// to .code.txt. So the link leads to .TAG.code.txt, which is a second name for the same entry.

// graphDir is the directory of a graph or a subgraph.
type graphDir struct{ view.MenuDir[*graph] }

// tag returns the start of the graph's targets. It covers the file too, as graphs of the same
// number in two dumps differ.
func (g *graph) tag() string {
	return fmt.Sprintf(".%012x", xxh3.HashStringSeed(g.path, xxh3.HashString(g.Path))>>16)
}

func (d graphDir) tagged(entry tree.Entry) tree.Entry {
	if entry.Link != "" {
		entry.Link = d.Owner.tag() + entry.Link
	}
	return entry
}

func (d graphDir) At(ctx context.Context, position int) (tree.Entry, error) {
	entry, err := d.MenuDir.At(ctx, position)
	return d.tagged(entry), err
}

func (d graphDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	untagged := name
	if strings.HasPrefix(name, ".") {
		if rest, ok := strings.CutPrefix(name, d.Owner.tag()+"."); ok {
			untagged = "." + rest
		}
	}
	entry, err := d.MenuDir.Lookup(ctx, untagged)
	entry.Name = name
	return d.tagged(entry), err
}
