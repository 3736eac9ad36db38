// Package page writes phases.html, one file in which a browser can step through the phases of
// a compilation.
//
// Go does the analysis, and the script only shows it. [HTML] chooses the graphs that fit
// (choose.go), and computes the listing, the facts and the changes of each (builder.go). The
// results go into a document of tables in which equal rows are stored once (document.go),
// because most of a graph is like the graph before. The document is embedded as gzipped JSON
// in base64, together with the styles and scripts of assets/ (assemble.go). Start at
// assets/main.js to read those. Source files (sources.go) and what lies beside a dump (compiled.go)
// are shown by assets/panes, which only a page that has them includes. A profile adds its samples
// to the last graph (measured.go). [OfReport] binds several pages into one file (front.go).
//
// The script puts text from a dump only into text nodes, so a dump cannot inject markup.
package page

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/sourcefile"
)

// Graph is a graph that a page may show.
type Graph struct {
	Index int // in its dump
	Title string
	// Group numbers the innermost group around the graph, and Depth is how many groups lie around
	// that group.
	Group, Depth int
	GroupTitle   string
	Nodes        int
	Load         func(context.Context) (*ir.Graph, error)
	// Ends is the compilation whose last graph this is, if the page is to show its outcome.
	Ends *run.Compilation
	// Sources has the source files that the page is to include, or is nil.
	Sources *sourcefile.Dir
}

// HTML returns the page of some graphs, or of as many as fit.
func HTML(ctx context.Context, title string, graphs []Graph) ([]byte, error) {
	d, err := documentOf(ctx, title, graphs, usualLimits)
	if err != nil {
		return nil, err
	}
	return d.html()
}

func (d *document) html() ([]byte, error) {
	packed, err := pack(d)
	if err != nil {
		return nil, err
	}
	if d.HasPanes {
		return assemble(d.Title, "", []string{packed}, "panes")
	}
	return assemble(d.Title, "", []string{packed})
}

func documentOf(ctx context.Context, title string, graphs []Graph, l limits) (*document, error) {
	chosen, gaps := l.choose(graphs)
	b := &builder{document: document{Title: shown(title)}}
	if len(chosen) < len(graphs) {
		b.LeftOut = l.explain(len(chosen), len(graphs))
		b.Gaps = gaps
	}
	for few := range slices.Chunk(chosen, 4*runtime.GOMAXPROCS(0)) {
		if err := b.add(ctx, few); err != nil {
			return nil, err
		}
	}
	return &b.document, nil
}

// Name is the name of the page in the directory of a group or a dump.
const Name = "phases.html"

// Extras are what a page may show besides the graphs.
type Extras struct {
	// Compilations may include those of other dumps.
	Compilations []*run.Compilation
	Sources      *sourcefile.Dir
}

// addTo gives each graph of a dump its extras.
func (e Extras) addTo(graphs []Graph, c *dump.Contents) {
	ends := map[int]*run.Compilation{}
	for _, each := range e.Compilations {
		if last := each.Last(); last != nil && last.Contents.Dump == c.Dump && (e.Sources != nil || HasMoreToShow(each)) {
			ends[last.Number] = each
		}
	}
	for i := range graphs {
		graphs[i].Ends = ends[graphs[i].Index]
		graphs[i].Sources = e.Sources
	}
}

// OfCompilation returns the page of the outermost group around a compilation's last graph.
func OfCompilation(ctx context.Context, c *run.Compilation) ([]byte, error) {
	title, graphs := graphsOfCompilation(c, nil)
	return HTML(ctx, title, graphs)
}

func graphsOfCompilation(c *run.Compilation, sources *sourcefile.Dir) (title string, graphs []Graph) {
	last := c.Last()
	groups := last.Contents.GroupsAlong(last.Contents.GraphPath(last.Number))
	outermost := groups[min(1, len(groups)-1)]
	return graphsOfGroup(last.Contents, outermost, Extras{[]*run.Compilation{c}, sources})
}

// OfGroup returns the page of all the graphs within a group, or within the dump for bgv.NoGroup.
func OfGroup(ctx context.Context, c *dump.Contents, group int, extras Extras) ([]byte, error) {
	title, graphs := graphsOfGroup(c, group, extras)
	return HTML(ctx, title, graphs)
}

func graphsOfGroup(c *dump.Contents, group int, extras Extras) (title string, graphs []Graph) {
	children := c.Children(group)
	if group == bgv.NoGroup && len(children) == 1 && children[0].IsGroup {
		group = children[0].Number
	}
	title = filepath.Base(c.Dump.Path)
	if group != bgv.NoGroup {
		title = c.Group(group).Title
	}
	graphs = appendGraphs(nil, c, group, 0, "")
	extras.addTo(graphs, c)
	return title, graphs
}

func appendGraphs(all []Graph, c *dump.Contents, group, depth int, groupTitle string) []Graph {
	for _, child := range c.Children(group) {
		entry := c.Describe(child)
		if child.IsGroup {
			all = appendGraphs(all, c, child.Number, depth+1, entry.Title)
			continue
		}
		all = append(all, Graph{
			Index: child.Number, Title: entry.Title, Group: group, Depth: depth, GroupTitle: groupTitle, Nodes: entry.Nodes,
			Load: func(ctx context.Context) (*ir.Graph, error) { return c.Graph(ctx, child.Number) },
		})
	}
	return all
}
