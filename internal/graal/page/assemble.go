// This file puts the data, the styles and the scripts into one HTML file.

package page

import (
	"bytes"
	"embed"
	"encoding/base64"
	"errors"
	"html/template"
	"io/fs"
	"path"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/gzip"

	"bgvfs/internal/graal/summary"
	"bgvfs/internal/lists"
)

//go:embed assets
var assets embed.FS

var skeleton = template.Must(template.ParseFS(assets, "assets/page.html"))

// parts are what the skeleton is filled with.
type parts struct {
	Title string
	// Front is empty unless the file is a report.
	Front     template.HTML
	Documents []template.HTML
	Kinds     []summary.Definition
	Styles    template.CSS
	// ImportMap holds each script in a data: URL, so that they stay modules with no bundler.
	ImportMap template.HTML
}

// pack returns gzipped JSON in base64.
func pack[Data document | front](data *Data) (string, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	err := errors.Join(json.MarshalWrite(compressor, data, anyText), compressor.Close())
	return base64.StdEncoding.EncodeToString(packed.Bytes()), err
}

// assemble takes what pack has returned, and the folders within assets/ that the file needs.
func assemble(title, packedFront string, packedDocuments []string, folders ...string) ([]byte, error) {
	// Base64 has no markup, and escaping its "+" would cost a tenth more.
	asItIs := func(packed string) template.HTML { return template.HTML(packed) }
	p := parts{Title: title, Front: asItIs(packedFront), Documents: lists.Map(packedDocuments, asItIs), Kinds: summary.Definitions}
	if err := p.readAssets(folders); err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err := skeleton.Execute(&html, p)
	return html.Bytes(), err
}

func (p *parts) readAssets(folders []string) error {
	var files []string
	for _, folder := range append([]string{"."}, folders...) {
		found, _ := fs.Glob(assets, path.Join("assets", folder, "*.*")) // Glob fails only for a malformed pattern.
		files = append(files, found...)
	}
	modules := map[string]string{}
	for _, file := range files {
		content, err := assets.ReadFile(file)
		if err != nil {
			return err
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
	return err
}
