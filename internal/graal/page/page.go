// Package page writes phases.html, one file in which a browser can step through the phases of
// a compilation.
//
// Go does the analysis, and the script only shows it. [HTML] chooses the graphs that fit
// (choose.go), and computes the listing, the facts and the changes of each (builder.go). The
// results go into a document of tables in which equal rows are stored once (document.go),
// because most of a graph is like the graph before. The document is embedded as gzipped JSON
// in base64, together with the styles and scripts of assets/. Start at assets/main.js to read
// those. Source files (sources.go) and what lies beside a dump (compiled.go) are shown by
// assets/panes, which only a page that has them includes.
//
// The script puts text from a dump only into text nodes, so a dump cannot inject markup.
package page

import (
	"bytes"
	"context"
	"embed"
	"encoding/base64"
	"errors"
	"html/template"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/gzip"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/sourcefile"
	"bgvfs/internal/graal/summary"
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
	data, err := pack(d)
	if err != nil {
		return nil, err
	}
	parts, err := readAssets(d.HasPanes)
	if err != nil {
		return nil, err
	}
	parts.Title = d.Title
	parts.Kinds = summary.Definitions
	parts.Data = template.HTML(data) // base64 has no markup, and escaping its "+" would cost a tenth more
	var html bytes.Buffer
	err = skeleton.Execute(&html, parts)
	return html.Bytes(), err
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

func pack(d *document) (string, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	err := errors.Join(json.MarshalWrite(compressor, d, anyText), compressor.Close())
	return base64.StdEncoding.EncodeToString(packed.Bytes()), err
}

//go:embed assets
var assets embed.FS

var skeleton = template.Must(template.ParseFS(assets, "assets/page.html"))

// parts are what the skeleton is filled with.
type parts struct {
	Title  string
	Data   template.HTML
	Kinds  []summary.Definition
	Styles template.CSS
	// ImportMap holds each script in a data: URL, so that they stay modules with no bundler.
	ImportMap template.HTML
}

func readAssets(withPanes bool) (p parts, err error) {
	files, _ := fs.Glob(assets, "assets/*.*") // Glob fails only for a malformed pattern.
	if withPanes {
		panes, _ := fs.Glob(assets, "assets/panes/*")
		files = append(files, panes...)
	}
	modules := map[string]string{}
	for _, file := range files {
		content, err := assets.ReadFile(file)
		if err != nil {
			return p, err
		}
		switch path.Ext(file) {
		case ".css":
			p.Styles += template.CSS(content)
		case ".js":
			modules["page"+strings.TrimPrefix(file, "assets")] = "data:text/javascript;charset=utf-8;base64," + base64.StdEncoding.EncodeToString(content)
		}
	}
	imports, err := json.Marshal(modules, json.Deterministic(true))
	p.ImportMap = template.HTML(`<script type="importmap">{"imports":` + string(imports) + `}</script>`)
	return p, err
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
	last := c.Last()
	groups := last.Contents.GroupsAlong(last.Contents.GraphPath(last.Number))
	outermost := groups[min(1, len(groups)-1)]
	return OfGroup(ctx, last.Contents, outermost, Extras{Compilations: []*run.Compilation{c}})
}

// OfGroup returns the page of all the graphs within a group, or within the dump for bgv.NoGroup.
func OfGroup(ctx context.Context, c *dump.Contents, group int, extras Extras) ([]byte, error) {
	children := c.Children(group)
	if group == bgv.NoGroup && len(children) == 1 && children[0].IsGroup {
		group = children[0].Number
	}
	title := filepath.Base(c.Dump.Path)
	if group != bgv.NoGroup {
		title = c.Group(group).Title
	}
	graphs := appendGraphs(nil, c, group, 0, "")
	extras.addTo(graphs, c)
	return HTML(ctx, title, graphs)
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
