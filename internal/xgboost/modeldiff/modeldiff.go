// Package modeldiff says how two XGBoost models differ in their parameters, trees and
// nodes.
//
// [Compare] hashes every tree and aligns the two lists of trees, first by content and
// then by shape, so that one dropped tree does not make all later trees differ. Each
// pair of trees is then compared value by value with package docdiff, and so is
// everything outside the trees. Values that merely follow from the list of trees, such
// as ids and counts, are left out. Categories are compared by name where both models have names.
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
	"bgvfs/internal/align"
	"bgvfs/internal/docdiff"
	"bgvfs/internal/parallel"
	"bgvfs/internal/source/booster"
	"bgvfs/internal/text/row"
	"bgvfs/internal/xgboost"
)

// Result holds which trees differ. The differences themselves may be as large as the
// models, so [Result.Write] finds them again as it writes.
type Result struct {
	// Warning says what could not be compared, if anything.
	Warning string

	a, b    *side
	perTree []perTree
	// alignsTrees is false if either model has no array of trees. The other model's trees
	// are then compared as a parameter. sameRounds reports whether every round of both
	// models has the same number of trees.
	alignsTrees, sameRounds bool

	// isRecoded tells that a code of a category has another name in each model.
	isRecoded bool

	settings                []docdiff.Difference
	categories              []categoryChange
	same, params            int
	changed, added, removed []align.Pair
}

// perTree is an array outside the trees that has a number for each tree, in both
// models.
type perTree struct {
	column   string
	inA, inB ubjson.Value
	a, b     []float64
	bits     int
}

func (t perTree) texts(p align.Pair) (before, after string) {
	return t.text(t.a[p.A]), t.text(t.b[p.B])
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

// Model is a document whose summary says that it is a model, with the settings that its file keeps.
type Model struct {
	Doc      *ubjson.Document
	Settings []booster.Setting
}

// Compare compares two models.
func Compare(ctx context.Context, modelA, modelB Model) (*Result, error) {
	a, err := readSide(ctx, modelA.Doc)
	if err != nil {
		return nil, err
	}
	b, err := readSide(ctx, modelB.Doc)
	if err != nil {
		return nil, err
	}
	r := &Result{a: a, b: b, alignsTrees: a.hasTrees && b.hasTrees}
	r.compareSettings(modelA.Settings, modelB.Settings)
	r.categories = r.compareCategories()
	a.unnamed = a.named.Unnamed(r.namesCategories)
	b.unnamed = b.named.Unnamed(r.namesCategories)
	r.isRecoded = !slices.EqualFunc(a.unnamed.NamedCategories(), b.unnamed.NamedCategories(), func(x, y xgboost.Feature) bool {
		return slices.Equal(x.Categories, y.Categories)
	})
	if r.alignsTrees {
		r.sameRounds = a.treesPerRound() > 0 && a.treesPerRound() == b.treesPerRound()
		r.addPerTree("output", a.TreeOutputs, b.TreeOutputs, 64)
		r.addPerTree("weight_drop", a.TreeWeights, b.TreeWeights, 32)
		if err := r.pairTrees(ctx); err != nil {
			return nil, err
		}
	}
	err = r.visitParams(ctx, func(docdiff.Difference) error {
		r.params++
		return nil
	})
	return r, cmp.Or(err, a.Err, b.Err)
}

// addPerTree arranges for an array to be compared tree by tree. An array that lacks
// exactly one number for each tree is left to be compared as a parameter.
func (r *Result) addPerTree(column string, inA, inB ubjson.Value, bits int) {
	a, fitsA := r.a.perTree(inA)
	b, fitsB := r.b.perTree(inB)
	if fitsA && fitsB {
		r.perTree = append(r.perTree, perTree{column, inA, inB, a, b, bits})
	}
}

func (r *Result) pairTrees(ctx context.Context) error {
	byContent := align.Longest(r.a.contents, r.b.contents)
	byShape := align.Longest(r.a.shapes, r.b.shapes)
	pairs := align.Pairs(len(r.a.treeValues), len(r.b.treeValues), byContent, byShape)
	differs, err := parallel.Map(ctx, pairs, func(ctx context.Context, p align.Pair) (bool, error) {
		if p.A == align.None || p.B == align.None {
			return true, nil
		}
		own := r.fork()
		differs, err := own.treesDiffer(ctx, p)
		return differs, cmp.Or(err, own.a.Err, own.b.Err)
	})
	if err != nil {
		return err
	}
	for i, p := range pairs {
		switch {
		case p.A == align.None:
			r.added = append(r.added, p)
		case p.B == align.None:
			r.removed = append(r.removed, p)
		case differs[i]:
			r.changed = append(r.changed, p)
		default:
			r.same++
		}
	}
	return nil
}

// fork returns a copy with which another goroutine can compare trees. The copy keeps
// its own read errors.
func (r *Result) fork() *Result {
	return &Result{a: new(*r.a), b: new(*r.b), perTree: r.perTree, isRecoded: r.isRecoded}
}

var errDiffers = errors.New("the trees differ")

func (r *Result) treesDiffer(ctx context.Context, p align.Pair) (bool, error) {
	for _, array := range r.perTree {
		if before, after := array.texts(p); before != after {
			return true, nil
		}
	}
	byName, namesDiffer := r.compareByName(p.A, p.B)
	if namesDiffer {
		return true, nil
	}
	err := r.visitStored(ctx, p, byName, func(docdiff.Difference) error { return errDiffers })
	if errors.Is(err, errDiffers) {
		return true, nil
	}
	return false, err
}

// float32Keys are the keys of the arrays that XGBoost reads as float32 or as flags.
var float32Keys = []string{
	"base_weights", "leaf_weights", "loss_changes", "split_conditions", "sum_hessian", "default_left", "weights", "weight_drop",
}

func treatmentOf(key string) docdiff.Treatment {
	if slices.Contains(float32Keys, key) {
		return docdiff.AsFloat32
	}
	return docdiff.Exactly
}

// Differs reports whether the models are not the same.
func (r *Result) Differs() bool {
	return r.params+len(r.categories)+len(r.changed)+len(r.added)+len(r.removed) > 0
}

// printer writes rows. It ignores errors, because Flush returns the first of them.
type printer struct{ *bufio.Writer }

func (p printer) row(fields []string, details ...row.Detail) {
	_, _ = p.Write(row.AppendDetailed(p.AvailableBuffer(), fields, details...))
}

func (p printer) param(d docdiff.Difference) error {
	_, err := p.Write(d.AppendRow(p.AvailableBuffer(), "param"))
	return err
}

func (p printer) total(name string, n int) { p.row([]string{"total", name, strconv.Itoa(n)}) }

// Write writes the totals, and the rows about features, categories and parameters. Unless brief is set,
// the rows about trees follow.
func (r *Result) Write(ctx context.Context, w io.Writer, brief bool) error {
	out := printer{bufio.NewWriterSize(w, 64<<10)}
	out.total("same", r.same)
	out.total("changed", len(r.changed))
	out.total("added", len(r.added))
	out.total("removed", len(r.removed))
	out.total("params", r.params)
	if err := r.writeFeatures(out); err != nil {
		return err
	}
	for _, change := range r.categories {
		change.write(out)
	}
	if err := r.writeParams(ctx, out, brief); err != nil {
		return err
	}
	if brief {
		return cmp.Or(r.a.Err, r.b.Err, out.Flush())
	}
	for _, p := range r.added {
		out.row([]string{"added", strconv.Itoa(p.B)}, r.b.describe(p.B)...)
	}
	for _, p := range r.removed {
		out.row([]string{"removed", strconv.Itoa(p.A)}, r.a.describe(p.A)...)
	}
	for _, p := range r.changed {
		if err := r.writeChanges(ctx, out, p); err != nil {
			return err
		}
		if err := out.Flush(); err != nil {
			return err
		}
	}
	return cmp.Or(r.a.Err, r.b.Err, out.Flush())
}
