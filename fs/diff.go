package fs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/ubjson"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/locate"
	"bgvfs/fs/internal/view/ubjview"
	"bgvfs/internal/defaults"
	"bgvfs/internal/docdiff"
	"bgvfs/internal/format"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/xgboost/modeldiff"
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
	return diff(ctx, w, a, b, detail{all: all}, options)
}

// DiffBrief is Diff for two XGBoost models, without the rows about single trees and nodes.
func DiffBrief(ctx context.Context, w io.Writer, a, b string, options Options) (different bool, err error) {
	return diff(ctx, w, a, b, detail{brief: true}, options)
}

// detail says how much a diff shows.
type detail struct{ all, brief bool }

var errNotBrief = errors.New("--brief is for two XGBoost models")

func diff(ctx context.Context, w io.Writer, a, b string, shown detail, options Options) (different bool, err error) {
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
		if shown.brief {
			return false, errNotBrief
		}
		return diffGraphs(ctx, w, sides[0], sides[1], shown.all, options)
	}
	for _, side := range sides {
		if side.Kind == locate.Run && side.dumps == nil {
			// Its other dumps are not compared, so a change to one of them does not matter.
			side.mount.Dumps = slices.DeleteFunc(side.mount.Dumps, func(d describedDump) bool { return d.Format != format.BGV })
			if len(side.mount.Dumps) == 0 {
				return false, errNoGraphs(side)
			}
		}
		if err := side.open(ctx); err != nil {
			return false, err
		}
	}
	if documentOf(a, sides[0].Dump) != nil || documentOf(b, sides[1].Dump) != nil {
		return diffDocuments(ctx, w, sides[0], sides[1], shown.brief, options)
	}
	if shown.brief {
		return false, errNotBrief
	}
	return diffRuns(ctx, w, sides[0], sides[1], shown.all)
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

func diffRuns(ctx context.Context, w io.Writer, a, b *target, withProfiles bool) (different bool, err error) {
	var sides [2][]*run.Compilation
	for i, t := range [...]*target{a, b} {
		if sides[i], err = t.compilations(ctx); err != nil {
			return false, err
		}
		if len(sides[i]) == 0 {
			return false, errNoGraphs(t)
		}
	}
	result, err := run.Compare(ctx, sides[0], sides[1], withProfiles, inlining.Refusals)
	if err != nil {
		return false, err
	}
	_, err = w.Write(result.Text(a.nameOf, b.nameOf))
	return result.Differs(), err
}

func errNoGraphs(t *target) error {
	return fmt.Errorf("%s holds no compiler graphs to compare", t.argument)
}

// nameOf returns a graph's directory in the mount, or FILE:INDEX, spelt with the same start as the target.
func (t *target) nameOf(g run.Graph) string {
	if t.mount != nil {
		return t.mount.dirOf(g.Source.Name) + "/" + g.Contents.GraphPath(g.Number)
	}
	file := g.Source.Path
	if relative, err := filepath.Rel(t.dumps.library.Roots()[0].Shown, file); err == nil {
		file = filepath.Join(t.source, relative)
	}
	return file + ":" + strconv.Itoa(g.Number)
}

// document is a side of a diff that is one UBJSON or JSON file.
type document struct {
	*ubjson.Document
	isModel bool
	target  string
	dump    *library.Dump
}

// documentOf returns nil for any other dump, or for none.
func documentOf(target string, dump *library.Dump) *document {
	if dump == nil {
		return nil
	}
	doc, isModel := ubjview.DocumentOf(dump.View)
	if doc == nil {
		return nil
	}
	return &document{doc, isModel, target, dump}
}

func (d *document) checkWhole() error {
	if problem := d.dump.View.Overview().Problem; problem != "" {
		return fmt.Errorf("%s is damaged, so it cannot be compared: %s", d.target, problem)
	}
	return nil
}

// errNotDocument says why a target cannot be compared with a document.
func errNotDocument(t *target, other *document) error {
	if t.several != nil {
		return t.fault(t.several)
	}
	kind := "a directory"
	if t.Dump != nil {
		kind = "a " + strings.ToUpper(t.Dump.Format) + " file"
	}
	return fmt.Errorf("%s is %s and %s is %s: a model or document compares only with another UBJSON or JSON file",
		other.target, other.dump.View.Overview().Contents, t.argument, kind)
}

// diffDocuments compares two sides of which at least one is a document.
func diffDocuments(ctx context.Context, w io.Writer, sideA, sideB *target, brief bool, options Options) (different bool, err error) {
	a := documentOf(sideA.argument, sideA.Dump)
	b := documentOf(sideB.argument, sideB.Dump)
	switch {
	case a == nil:
		return false, errNotDocument(sideA, b)
	case b == nil:
		return false, errNotDocument(sideB, a)
	}
	if err := cmp.Or(a.checkWhole(), b.checkWhole()); err != nil {
		return false, err
	}
	if a.isModel && b.isModel {
		return diffBoosters(ctx, w, a, b, brief, options)
	}
	if brief {
		return false, errNotBrief
	}
	if a.isModel || b.isModel {
		options.warn("only one of the two is an XGBoost model, so they are compared as documents")
	}
	return docdiff.Write(ctx, w, a.Document, b.Document)
}

func diffModels(ctx context.Context, w io.Writer, a, b *document, brief bool, options Options) (different bool, err error) {
	if err := cmp.Or(a.checkWhole(), b.checkWhole()); err != nil {
		return false, err
	}
	var models [2]modeldiff.Model
	for i, side := range [...]*document{a, b} {
		saved, err := ubjview.SavedOf(side.dump.View)
		if err != nil {
			return false, err
		}
		options.warnAbout(side.target, saved.Caveats)
		models[i] = modeldiff.Model{Doc: side.Document, Settings: saved.Settings}
	}
	result, err := modeldiff.Compare(ctx, models[0], models[1])
	if err != nil {
		return false, err
	}
	if result.Warning != "" {
		options.warn(result.Warning)
	}
	if !result.Differs() {
		return false, nil
	}
	return true, result.Write(ctx, w, brief)
}

func (o Options) warnAbout(target string, warnings []string) {
	for _, warning := range warnings {
		o.warn(target + ": " + warning)
	}
}

// diffBoosters compares two files of models. If either has several boosters, those with the
// same number are compared, and a row that names the booster precedes each difference.
func diffBoosters(ctx context.Context, w io.Writer, a, b *document, brief bool, options Options) (different bool, err error) {
	inA := a.dump.Boosters()
	inB := b.dump.Boosters()
	if len(inA) == 1 && len(inB) == 1 {
		return diffModels(ctx, w, a, b, brief, options)
	}
	for i := range max(len(inA), len(inB)) {
		var rows bytes.Buffer
		change := "changed"
		switch {
		case i >= len(inA):
			change = "added"
		case i >= len(inB):
			change = "removed"
		default:
			number := "/" + strconv.Itoa(i)
			differs, err := diffModels(ctx, &rows, documentOf(a.target+number, inA[i]), documentOf(b.target+number, inB[i]), brief, options)
			if err != nil {
				return false, err
			}
			if !differs {
				continue
			}
		}
		different = true
		if _, err := fmt.Fprintf(w, "booster\t%d\t%s\n%s", i, change, rows.Bytes()); err != nil {
			return false, err
		}
	}
	return different, nil
}
