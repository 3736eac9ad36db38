package fs

import (
	"context"
	"errors"
	"fmt"
	"io"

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
// A run is a dump or a directory of dumps, in a mount or not. With all, profile
// figures count too.
//
// An XGBoost model or other document is a UBJSON or JSON file, or its directory
// in a mount.
func Diff(ctx context.Context, w io.Writer, a, b string, all bool, options Options) (different bool, err error) {
	// A missing file would be taken for a graph, and the other side blamed for not being a graph.
	for _, target := range [...]string{a, b} {
		if source, _ := splitTarget(target); !exists(source) && !isWholeSource(source) {
			if _, err := findSubject(ctx, target, options); err != nil {
				return false, err
			}
		}
	}
	if !mayBeRun(a) || !mayBeRun(b) {
		return diffGraphs(ctx, w, a, b, all, options)
	}
	return diffSources(ctx, w, a, b, all, options)
}

func diffGraphs(ctx context.Context, w io.Writer, a, b string, all bool, options Options) (different bool, err error) {
	var sides [2]*ir.Graph
	for i, target := range [...]string{a, b} {
		s, err := findSubject(ctx, target, options)
		if err != nil {
			return false, err
		}
		if s.graph == nil || s.node != nil {
			return false, fmt.Errorf("%s is not a graph: %s", target, targetForms)
		}
		sides[i] = s.graph
	}
	return writeDelta(w, sides, a, b, all, options)
}

func writeDelta(w io.Writer, sides [2]*ir.Graph, a, b string, all bool, options Options) (different bool, err error) {
	titleA := sides[0].Dumped.Title()
	titleB := sides[1].Dumped.Title()
	if titleA != titleB {
		options.warn(fmt.Sprintf("the graphs have different titles: %q and %q", titleA, titleB))
	}
	delta := compare.Runs(sides[0], sides[1], all)
	if !delta.Differs() {
		return false, nil
	}
	_, err = w.Write(compare.RunsText(delta, a, b))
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

func (r *renderJob) findSubject(ctx context.Context, target string) (subject, error) {
	s, err := findSubject(ctx, target, r.options)
	r.filesRead = append(r.filesRead, s.file)
	return s, err
}

func (r *renderJob) render(ctx context.Context, target string, d Drawing) ([]byte, error) {
	if d.Format == "html" {
		if len(d.Around) > 0 || d.All || d.Blocks || d.Loop != nil {
			return nil, errors.New("a page shows whole graphs: leave out --around, --all, --blocks and --loop")
		}
		return r.renderPage(ctx, target, d.Source)
	}
	if d.Source != "" {
		return nil, errors.New("only a page shows source files: write -o FILE.html, or leave out --source")
	}
	s, err := r.findSubject(ctx, target)
	if err != nil {
		return nil, err
	}
	part := drawing.Options{Around: append(s.node, d.Around...), All: d.All, Blocks: d.Blocks, Loop: d.Loop}
	switch {
	case s.graph != nil && d.Format == "mmd":
		return flowchart(s.graph, part, r.options)
	case s.graph != nil:
		s.dot, err = drawing.DOT(s.graph, part)
	case len(d.Around) > 0:
		err = errors.New("a model's tree is drawn whole: leave out --around")
	case d.Blocks || d.Loop != nil:
		err = errors.New("a model's tree has no control flow: leave out --blocks and --loop")
	case d.Format == "mmd":
		err = errors.New("a model's tree cannot be written for Mermaid: use svg, png, pdf or dot")
	}
	if err != nil || d.Format == "dot" {
		return s.dot, err
	}
	return graphviz.Render(ctx, s.dot, d.Format)
}

func flowchart(g *ir.Graph, part drawing.Options, options Options) ([]byte, error) {
	text, err := drawing.Mermaid(g, part)
	if why := mermaid.TooLarge(text); why != "" {
		options.warn(why + ": draw less with --blocks, --loop ID or --around IDS")
	}
	return text, err
}
