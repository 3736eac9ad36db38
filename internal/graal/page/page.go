// Package page writes graphs as one HTML file that needs nothing but a browser.
//
// All that comes from a dump travels as compressed JSON in base64, and the
// script puts it only into text nodes.
package page

import (
	"bytes"
	"embed"
	"encoding/base64"
	"errors"
	"html/template"
	"io/fs"
	"path"
	"runtime"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/gzip"

	"bgvfs/internal/graal/ir"
)

// Graph is a graph that a page may show.
type Graph struct {
	Index int // in its dump
	Title string
	// Group is the innermost one around it, which lies within Depth others.
	Group, Depth int
	GroupTitle   string
	Nodes        int
	Load         func() (*ir.Graph, error)
}

// HTML returns the page of some graphs, or of as many as fit.
func HTML(title string, graphs []Graph) ([]byte, error) {
	d, err := documentOf(title, graphs, usualLimits)
	if err != nil {
		return nil, err
	}
	data, err := pack(d)
	if err != nil {
		return nil, err
	}
	parts, err := readAssets()
	if err != nil {
		return nil, err
	}
	parts.Title = d.Title
	parts.Data = template.HTML(data) // base64 has no markup, and escaping its "+" would cost a tenth more
	var html bytes.Buffer
	err = skeleton.Execute(&html, parts)
	return html.Bytes(), err
}

func documentOf(title string, graphs []Graph, l limits) (*document, error) {
	chosen := l.choose(graphs)
	b := newBuilder(title)
	b.LeftOut = l.explain(len(chosen), len(graphs))
	for few := range slices.Chunk(chosen, 4*runtime.GOMAXPROCS(0)) {
		if err := b.add(few); err != nil {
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
	Styles template.CSS
	// ImportMap holds each script in a data: URL, so that they stay modules with no bundler.
	ImportMap template.HTML
}

func readAssets() (p parts, err error) {
	files, err := fs.Glob(assets, "assets/*")
	if err != nil {
		return p, err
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
			modules["page/"+path.Base(file)] = "data:text/javascript;charset=utf-8;base64," + base64.StdEncoding.EncodeToString(content)
		}
	}
	imports, err := json.Marshal(modules, json.Deterministic(true))
	p.ImportMap = template.HTML(`<script type="importmap">{"imports":` + string(imports) + `}</script>`)
	return p, err
}
