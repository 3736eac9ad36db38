package fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"bgvfs/fs/internal/locate"
	"bgvfs/internal/defaults"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/drawing"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/graphviz"
	"bgvfs/internal/text/mermaid"
)

// Diff writes how two graphs, runs, models or documents differ, and reports whether they do.
//
// A graph is FILE:INDEX, FILE:last, FILE:-1, FILE:TITLE, a file of one graph, or
// a graph's directory in a mount. With all, addresses, hashes and bookkeeping
// count too. Options.Warn is told if the titles differ.
//
// A run is a dump or a directory of dumps, in a mount or not. A group or a
// compilation is compared as a run of its own. With all, profile figures count too.
//
// An XGBoost model or other document is a UBJSON or JSON file, or its directory
// in a mount.
func Diff(ctx context.Context, w io.Writer, a, b string, all bool, options Options) (different bool, err error) {
	options.CacheSize = max(cmp.Or(options.CacheSize, defaults.CacheSize)/2, 1) // each side has a cache
	var sides [2]*target
	for i, argument := range [...]string{a, b} {
		if sides[i], err = resolve(ctx, argument, options); err != nil {
			return false, err
		}
		defer sides[i].close()
		if kind := sides[i].Kind; kind == locate.Other || kind == locate.Node || kind == locate.Tree {
			return false, fmt.Errorf("%s is neither a run nor a graph: in a mount, give a dump, a folder of dumps, runs/NAME or a graph's directory", argument)
		}
	}
	// Two mounted dumps are not opened yet, and so are runs even if each has a single graph.
	if sides[0].Kind == locate.Graph || sides[1].Kind == locate.Graph || sides[0].hasOneGraph() && sides[1].hasOneGraph() {
		return diffGraphs(ctx, w, sides[0], sides[1], all, options)
	}
	for _, side := range sides {
		if side.Kind == locate.Run && side.dumps == nil {
			side.mount.keepGraphs()
			if len(side.mount.Dumps) == 0 {
				return false, errNoGraphs(side)
			}
		}
		if err := side.open(ctx); err != nil {
			return false, err
		}
	}
	if documentOf(sides[0]) != nil || documentOf(sides[1]) != nil {
		return diffDocuments(ctx, w, sides[0], sides[1], options)
	}
	return diffRuns(ctx, w, sides[0], sides[1], all)
}

func diffGraphs(ctx context.Context, w io.Writer, a, b *target, all bool, options Options) (different bool, err error) {
	var sides [2]*ir.Graph
	for i, t := range [...]*target{a, b} {
		if sides[i], err = t.graph(ctx); err != nil {
			return false, err
		}
	}
	titleA := sides[0].Dumped.Title()
	titleB := sides[1].Dumped.Title()
	if titleA != titleB {
		options.warn(fmt.Sprintf("the graphs have different titles: %q and %q", titleA, titleB))
	}
	delta := compare.Runs(sides[0], sides[1], all)
	if !delta.Differs() {
		return false, nil
	}
	_, err = w.Write(compare.RunsText(delta, a.argument, b.argument))
	return true, err
}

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
	r := renderJob{options: options}
	return r.render(ctx, target, d)
}

// RenderFile writes what [Render] returns to the path out, as [Convert] writes its output.
func RenderFile(ctx context.Context, target, out string, d Drawing, options Options) error {
	r := renderJob{options: options}
	picture, err := r.render(ctx, target, d)
	if err != nil {
		return err
	}
	return writeOutput(out, r.filesRead, func(w io.Writer) error {
		_, err := w.Write(picture)
		return err
	})
}

// renderJob is the making of one picture or page.
type renderJob struct {
	options Options
	// filesRead are the files that the result tells of, and so decide who may read it.
	filesRead []string
}

func (r *renderJob) render(ctx context.Context, argument string, d Drawing) ([]byte, error) {
	switch {
	case d.Format == "html" && (len(d.Around) > 0 || d.All || d.Blocks || d.Loop != nil):
		return nil, errors.New("a page shows whole graphs: leave out --around, --all, --blocks and --loop")
	case d.Format != "html" && d.Source != "":
		return nil, errors.New("only a page shows source files: write -o FILE.html, or leave out --source")
	}
	t, err := resolve(ctx, argument, r.options)
	if err != nil {
		return nil, err
	}
	defer t.close()
	var picture []byte
	switch {
	case d.Format == "html":
		picture, err = r.renderPage(ctx, t, d.Source)
	case t.Kind == locate.Tree:
		picture, err = drawTree(ctx, t, d)
	default:
		picture, err = r.drawGraph(ctx, t, d)
	}
	r.filesRead = append(r.filesRead, t.file())
	return picture, err
}

func (r *renderJob) drawGraph(ctx context.Context, t *target, d Drawing) ([]byte, error) {
	g, err := t.graph(ctx)
	if err != nil {
		return nil, err
	}
	part := drawing.Options{Around: d.Around, All: d.All, Blocks: d.Blocks, Loop: d.Loop}
	if t.Kind == locate.Node {
		part.Around = append([]int32{t.NodeID}, d.Around...)
	}
	if d.Format == "mmd" {
		return flowchart(g, part, r.options)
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

func flowchart(g *ir.Graph, part drawing.Options, options Options) ([]byte, error) {
	text, err := drawing.Mermaid(g, part)
	if why := mermaid.TooLarge(text); why != "" {
		options.warn(why + ": draw less with --blocks, --loop ID or --around IDS")
	}
	return text, err
}
