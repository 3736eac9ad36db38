package fs

import (
	"context"
	"errors"
	"fmt"
	"io"

	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/drawing"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graphviz"
)

// Diff writes how two graphs or two runs differ, and reports whether they do.
//
// A graph is FILE:INDEX, FILE:last, FILE:-1, FILE:TITLE, a file of one graph, or
// a graph's directory in a mount. With all, addresses, hashes and bookkeeping
// count too. Options.Warn is told if the titles differ.
//
// A run is a dump or a directory of dumps, in a mount or not. With all, profile
// figures count too.
func Diff(ctx context.Context, w io.Writer, a, b string, all bool, options Options) (different bool, err error) {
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
	Format string  // svg, png, pdf or dot
	Around []int32 // if set, only these nodes and their neighbours
	All    bool    // frame states too
}

// Render returns a picture of a graph, a node's neighbourhood or a model's
// tree, given as for [Diff] or by its path in a mount.
func Render(ctx context.Context, target string, d Drawing, options Options) ([]byte, error) {
	s, err := findSubject(ctx, target, options)
	switch {
	case err != nil:
		return nil, err
	case s.graph != nil:
		s.dot, err = drawing.DOT(s.graph, drawing.Options{Around: append(s.node, d.Around...), All: d.All})
	case len(d.Around) > 0:
		err = errors.New("a model's tree is drawn whole: leave out --around")
	}
	if err != nil || d.Format == "dot" {
		return s.dot, err
	}
	return graphviz.Render(ctx, s.dot, d.Format)
}
