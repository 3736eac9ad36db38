package fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"bgvfs/fs/internal/locate"
	"bgvfs/internal/format"
	"bgvfs/internal/graal/drawing"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/page"
	"bgvfs/internal/graal/sourcefile"
	"bgvfs/internal/text/graphviz"
	"bgvfs/internal/text/mermaid"
	"bgvfs/internal/text/plain"
)

// Drawing says what [Render] draws.
type Drawing struct {
	Format string  // svg, png, pdf, dot, mmd for Mermaid, or html for a page of all phases
	Around []int32 // if set, only these nodes and their neighbours
	All    bool    // frame states too
	Blocks bool    // the control flow alone
	Loop   *int32  // if set, only the loop that starts with this node
	Source string  // if set, a page includes the source files in this directory that its graphs name
}

// Render returns a picture of a graph, a node's neighbourhood or a model's
// tree, given as for [Diff] or by its path in a mount. Options.Warn is told if a
// flowchart is larger than Mermaid draws.
func Render(ctx context.Context, target string, d Drawing, options Options) ([]byte, error) {
	picture, _, err := render(ctx, target, d, options)
	return picture, err
}

// RenderFile writes what [Render] returns to the path out, as [Convert] writes its output.
func RenderFile(ctx context.Context, target, out string, d Drawing, options Options) error {
	picture, filesRead, err := render(ctx, target, d, options)
	if err != nil {
		return err
	}
	return writeBytes(out, filesRead, picture)
}

// render also returns the files that the picture tells of, which decide who may read it.
func render(ctx context.Context, argument string, d Drawing, options Options) (picture []byte, filesRead []string, err error) {
	switch {
	case d.Format == "html" && (len(d.Around) > 0 || d.All || d.Blocks || d.Loop != nil):
		return nil, nil, errors.New("a page shows whole graphs: leave out --around, --all, --blocks and --loop")
	case d.Format != "html" && d.Source != "":
		return nil, nil, errors.New("only a page shows source files: write -o FILE.html, or leave out --source")
	}
	t, err := resolve(ctx, argument, options)
	if err != nil {
		return nil, nil, err
	}
	defer t.close()
	switch {
	case d.Format == "html":
		picture, err = renderPage(ctx, t, d.Source)
	case t.Kind == locate.Tree:
		picture, err = drawTree(ctx, t, d)
	default:
		picture, err = drawGraph(ctx, t, d)
	}
	return picture, t.filesRead(), err
}

func drawGraph(ctx context.Context, t *target, d Drawing) ([]byte, error) {
	g, err := t.graph(ctx)
	if err != nil {
		return nil, err
	}
	part := drawing.Options{Around: d.Around, All: d.All, Blocks: d.Blocks, Loop: d.Loop}
	if t.Kind == locate.Node {
		part.Around = append([]int32{t.NodeID}, d.Around...)
	}
	if d.Format == "mmd" {
		text, err := drawing.Mermaid(g, part)
		if why := mermaid.TooLarge(text); why != "" {
			t.options.warn(why + ": draw less with --blocks, --loop ID or --around IDS")
		}
		return text, err
	}
	dot, err := drawing.DOT(g, part)
	if err != nil {
		return nil, err
	}
	return fromDOT(ctx, dot, d.Format)
}

func drawTree(ctx context.Context, t *target, d Drawing) ([]byte, error) {
	switch {
	case len(d.Around) > 0:
		return nil, errors.New("a model's tree is drawn whole: leave out --around")
	case d.Blocks || d.Loop != nil:
		return nil, errors.New("a model's tree has no control flow: leave out --blocks and --loop")
	case d.Format == "mmd":
		return nil, errors.New("a model's tree cannot be written for Mermaid: use svg, png, pdf or dot")
	}
	dot, err := t.read(ctx, fmt.Sprintf("trees/%d.dot", t.Number))
	if err != nil {
		return nil, t.fault(err)
	}
	return fromDOT(ctx, dot, d.Format)
}

func fromDOT(ctx context.Context, dot []byte, format string) ([]byte, error) {
	if format == "dot" {
		return dot, nil
	}
	return graphviz.Render(ctx, dot, format)
}

var errNoPage = errors.New("a page shows compiler graphs: give a BGV dump, one of its graphs, or the directory of either or of a group in a mount")

// renderPage returns the page of a graph, a group, a compilation or a dump.
func renderPage(ctx context.Context, t *target, sourceDir string) ([]byte, error) {
	html, sourceFiles, err := withSourceFiles(sourceDir, t.options, func(sources *sourcefile.Dir) ([]byte, error) { return pageOf(ctx, t, sources) })
	t.alsoRead = append(t.alsoRead, sourceFiles...)
	return html, err
}

// withSourceFiles returns what write makes of the source files in a directory, and the paths of those
// that it took. If sourceDir is "", write is given nil.
func withSourceFiles(sourceDir string, options Options, write func(*sourcefile.Dir) ([]byte, error)) (html []byte, taken []string, err error) {
	if sourceDir == "" {
		html, err = write(nil)
		return html, nil, err
	}
	sources, err := sourcefile.Open(sourceDir)
	if err != nil {
		return nil, nil, fmt.Errorf("--source: %w", err)
	}
	defer sources.Close()
	html, err = write(sources)
	if err == nil && len(sources.Files) == 0 {
		options.warn(sourceDir + " has no file that the graphs name: give the folder in which the packages start, and dump with TrackNodeSourcePosition=true")
	}
	for _, file := range sources.Files {
		if file.Refusal != "" {
			options.warn(plain.Escape(file.Path + " is left out: " + file.Refusal))
			continue
		}
		taken = append(taken, sourceDir+"/"+file.Path)
	}
	return html, taken, err
}

func pageOf(ctx context.Context, t *target, sources *sourcefile.Dir) ([]byte, error) {
	switch t.Kind {
	case locate.Graph, locate.Node:
		return pageOfGraph(ctx, t, sources)
	case locate.Other, locate.Tree:
		return nil, t.fault(errNoPage)
	}
	isServed := t.dumps == nil && t.Kind != locate.Run && t.mount.Dumps[0].Format == format.BGV
	if isServed && sources == nil && len(t.options.With) == 0 {
		return mountedPage(ctx, t)
	}
	if err := t.openDump(ctx, errNoPage); err != nil {
		return nil, err
	}
	if t.Dump.Graphs == nil {
		return nil, t.fault(errNoPage)
	}
	contents, err := t.Dump.Graphs.Contents()
	if err != nil {
		return nil, err
	}
	filesBeside := t.dumps.library.FilesBeside()
	for _, file := range filesBeside {
		t.alsoRead = append(t.alsoRead, file.Path)
	}
	extras := page.Extras{Sources: sources}
	if sources != nil || len(filesBeside) > 0 {
		if extras.Compilations, err = t.compilations(ctx); err != nil {
			return nil, err
		}
	}
	return page.OfGroup(ctx, contents, t.Number, extras)
}

// mountedPage returns the page that a mount serves. That of a compilation has more than that of its group.
func mountedPage(ctx context.Context, t *target) (html []byte, err error) {
	if !strings.HasPrefix(t.mount.within, ".text/") {
		html, err = t.mount.read(path.Join(t.mount.within, page.Name))
	} else { // text/ has no pages.
		html, err = t.read(ctx, path.Join(path.Join(t.Names...), page.Name))
	}
	if err != nil {
		return nil, t.fault(err)
	}
	return html, nil
}

func pageOfGraph(ctx context.Context, t *target, sources *sourcefile.Dir) ([]byte, error) {
	g, err := t.graph(ctx)
	if err != nil {
		return nil, err
	}
	title := g.Dumped.Title()
	load := func(context.Context) (*ir.Graph, error) { return g, nil }
	return page.HTML(ctx, cmp.Or(g.Identifier(), title), []page.Graph{{Index: t.Number, Title: title, Nodes: len(g.Nodes), Load: load, Sources: sources}})
}
