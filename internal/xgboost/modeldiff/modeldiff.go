// Package modeldiff says how two XGBoost models differ: in their parameters, their trees and the nodes of those.
package modeldiff

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"

	"bgvfs/codec"
	"bgvfs/codec/ubjson"
	"bgvfs/internal/docdiff"
	"bgvfs/internal/parallel"
	"bgvfs/internal/row"
)

// Result holds which trees differ. How they do is found again as it is written, since that may be as large as the models.
type Result struct {
	a, b    *side
	perTree []perTree
	// alignsTrees is false if a model has no array of trees. Any that the other has is then a parameter.
	alignsTrees, sameRounds bool

	same, params            int
	changed, added, removed []pair
}

// perTree is an array beside the trees that has a number for each.
type perTree struct {
	column   string
	inA, inB member
	a, b     []float64
	bits     int
}

func (t perTree) texts(p pair) (before, after string) {
	return t.text(t.a[p.a]), t.text(t.b[p.b])
}

func (t perTree) text(value float64) string {
	if value == math.Trunc(value) && math.Abs(value) < 1<<24 {
		return strconv.Itoa(int(value))
	}
	if t.bits == 32 {
		value = float64(float32(value))
	}
	return string(codec.AppendFloat(nil, value, t.bits))
}

// Compare compares two documents whose summaries say that they are models.
func Compare(ctx context.Context, docA, docB *ubjson.Document) (*Result, error) {
	a, err := readSide(ctx, docA)
	if err != nil {
		return nil, err
	}
	b, err := readSide(ctx, docB)
	if err != nil {
		return nil, err
	}
	r := &Result{a: a, b: b, alignsTrees: a.trees.found && b.trees.found}
	if r.alignsTrees {
		r.sameRounds = a.treesPerRound() > 0 && a.treesPerRound() == b.treesPerRound()
		r.addPerTree("output", a.outputs, b.outputs, 64)
		r.addPerTree("weight_drop", a.dropoutWeight, b.dropoutWeight, 32)
		if err := r.pairTrees(ctx); err != nil {
			return nil, err
		}
	}
	err = r.visitParams(ctx, func(docdiff.Difference) error {
		r.params++
		return nil
	})
	return r, cmp.Or(err, a.err, b.err)
}

// addPerTree leaves an array that does not fit the trees to be compared as a parameter.
func (r *Result) addPerTree(column string, inA, inB member, bits int) {
	a := r.a.numbers(inA, len(r.a.treeValues))
	b := r.b.numbers(inB, len(r.b.treeValues))
	fits := func(s *side, m member, values []float64) bool {
		return len(values) == len(s.treeValues) && (len(values) > 0 || s.isEmptyArray(m))
	}
	if fits(r.a, inA, a) && fits(r.b, inB, b) {
		r.perTree = append(r.perTree, perTree{column, inA, inB, a, b, bits})
	}
}

func (r *Result) pairTrees(ctx context.Context) error {
	end := pair{len(r.a.treeValues), len(r.b.treeValues)}
	pairs := align(nil, pair{}, end, []likeness{{r.a.contents, r.b.contents}, {r.a.shapes, r.b.shapes}})
	differs, err := parallel.Map(pairs, func(p pair) (bool, error) {
		if p.a == none || p.b == none {
			return true, nil
		}
		own := r.fork()
		differs, err := own.treesDiffer(ctx, p)
		return differs, cmp.Or(err, own.a.err, own.b.err)
	})
	if err != nil {
		return err
	}
	for i, p := range pairs {
		switch {
		case p.a == none:
			r.added = append(r.added, p)
		case p.b == none:
			r.removed = append(r.removed, p)
		case differs[i]:
			r.changed = append(r.changed, p)
		default:
			r.same++
		}
	}
	return nil
}

// fork returns what another goroutine needs to compare trees. Its sides note their own failures.
func (r *Result) fork() *Result {
	return &Result{a: new(*r.a), b: new(*r.b), perTree: r.perTree}
}

var errDiffers = errors.New("the trees differ")

func (r *Result) treesDiffer(ctx context.Context, p pair) (bool, error) {
	for _, array := range r.perTree {
		if before, after := array.texts(p); before != after {
			return true, nil
		}
	}
	err := r.visitStored(ctx, p, func(docdiff.Difference) error { return errDiffers })
	if errors.Is(err, errDiffers) {
		return true, nil
	}
	return false, err
}

// float32Keys hold what XGBoost reads as float32, or as flags.
var float32Keys = []string{
	"base_weights", "leaf_weights", "loss_changes", "split_conditions", "sum_hessian", "default_left", "weights", "weight_drop",
}

func treatmentOf(key string) docdiff.Treatment {
	if slices.Contains(float32Keys, key) {
		return docdiff.AsFloat32
	}
	return docdiff.Exactly
}

// LeavesOutConfig reports whether just one model is pickled, so that its training settings have nothing to be compared with.
func (r *Result) LeavesOutConfig() bool { return r.a.isPickled() != r.b.isPickled() }

// visitParams visits the differences that the rows about trees do not cover.
func (r *Result) visitParams(ctx context.Context, found func(docdiff.Difference) error) error {
	treat := func(key string, a, b ubjson.Value) docdiff.Treatment {
		if r.alignsTrees && r.followsFromTrees(a, b) {
			return docdiff.Skip
		}
		return treatmentOf(key)
	}
	comparison := docdiff.Comparison{A: r.a.doc, B: r.b.doc, Treat: treat, Found: found}
	if r.LeavesOutConfig() {
		return comparison.Run(ctx, "", r.a.saved.Value, r.b.saved.Value)
	}
	return comparison.Run(ctx, "", r.a.root.Value, r.b.root.Value)
}

func (r *Result) followsFromTrees(a, b ubjson.Value) bool {
	switch {
	case r.a.trees.is(a) && r.b.trees.is(b):
		return true
	case r.a.count.is(a) && r.b.count.is(b):
		return r.a.countsItsTrees(a) && r.b.countsItsTrees(b)
	case r.a.rounds.is(a) && r.b.rounds.is(b):
		return r.sameRounds
	}
	return slices.ContainsFunc(r.perTree, func(t perTree) bool { return t.inA.is(a) && t.inB.is(b) })
}

// Differs reports whether the models are not the same.
func (r *Result) Differs() bool { return r.params+len(r.changed)+len(r.added)+len(r.removed) > 0 }

// printer keeps the first error of its writes for Flush.
type printer struct{ *bufio.Writer }

func (p printer) row(fields []string, details ...row.Detail) {
	_, _ = p.Write(row.AppendDetailed(p.AvailableBuffer(), fields, details...))
}

func (p printer) param(d docdiff.Difference) error {
	_, err := p.Write(d.AppendRow(p.AvailableBuffer(), "param"))
	return err
}

func (p printer) total(name string, n int) { p.row([]string{"total", name, strconv.Itoa(n)}) }

// Write writes the rows.
func (r *Result) Write(ctx context.Context, w io.Writer) error {
	out := printer{bufio.NewWriterSize(w, 64<<10)}
	out.total("same", r.same)
	out.total("changed", len(r.changed))
	out.total("added", len(r.added))
	out.total("removed", len(r.removed))
	out.total("params", r.params)
	if err := r.visitParams(ctx, out.param); err != nil {
		return err
	}
	for _, p := range r.added {
		out.row([]string{"added", strconv.Itoa(p.b)}, r.b.describe(p.b)...)
	}
	for _, p := range r.removed {
		out.row([]string{"removed", strconv.Itoa(p.a)}, r.a.describe(p.a)...)
	}
	for _, p := range r.changed {
		if err := r.writeChanges(ctx, out, p); err != nil {
			return err
		}
		if err := out.Flush(); err != nil {
			return err
		}
	}
	return cmp.Or(r.a.err, r.b.err, out.Flush())
}
