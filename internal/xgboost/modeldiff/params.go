package modeldiff

// This file compares what is outside the trees: the model's own parameters, and the settings that a
// pickle keeps of the training.

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/docdiff"
	"bgvfs/internal/lists"
	"bgvfs/internal/source/booster"
	"bgvfs/internal/text/jq"
	"bgvfs/internal/text/names"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/text/row"
)

// visitParams visits the differences that the rows about trees and categories do not cover.
func (r *Result) visitParams(ctx context.Context, found func(docdiff.Difference) error) error {
	for _, d := range r.settings {
		if err := found(d); err != nil {
			return err
		}
	}
	treat := func(key string, a, b ubjson.Value) docdiff.Treatment {
		if r.alignsTrees && r.followsFromTrees(a, b) || key == "cats" && len(r.categories) > 0 {
			return docdiff.Skip
		}
		return treatmentOf(key)
	}
	comparison := docdiff.Comparison{A: r.a.Doc, B: r.b.Doc, Treat: treat, Found: found}
	if r.a.IsPickled() && r.b.IsPickled() { // jq finds their models under Model.
		comparison.Found = func(d docdiff.Difference) error {
			d.Path = ".Model" + d.Path
			return found(d)
		}
	}
	return comparison.Run(ctx, r.a.Saved, r.b.Saved)
}

// followsFromTrees reports whether the rows about trees already show any difference
// between two values.
func (r *Result) followsFromTrees(a, b ubjson.Value) bool {
	switch {
	case a == r.a.Trees && b == r.b.Trees:
		return true
	case a == r.a.TreeCount && b == r.b.TreeCount:
		return r.a.countsItsTrees() && r.b.countsItsTrees()
	case a == r.a.Rounds && b == r.b.Rounds:
		return r.sameRounds
	}
	return slices.ContainsFunc(r.perTree, func(t perTree) bool { return a == t.inA && b == t.inB })
}

// compareSettings compares the booster's settings, and then the estimator's, if both sides have such.
func (r *Result) compareSettings(a, b []booster.Setting) {
	if slices.Contains(slices.Concat(a, b), booster.LeftOut) {
		r.Warning = "the training settings (config/) are not compared, as " + booster.LeftOut.Value
		return
	}
	for _, ofEstimator := range []bool{false, true} {
		isOfKind := func(s booster.Setting) bool { return s.IsOfEstimator() == ofEstimator }
		inA := slices.ContainsFunc(a, isOfKind)
		inB := slices.ContainsFunc(b, isOfKind)
		switch {
		case inA != inB && ofEstimator:
			r.Warning = "only one of the models has an estimator, so its settings (config/estimator) are not compared"
			return
		case inA != inB:
			r.Warning = "only one of the models is pickled, so its training settings (config/) are not compared"
			return
		}
		isCompared := func(s booster.Setting) bool { return isOfKind(s) && !s.Repeats() }
		r.settings = appendDiffering(r.settings, lists.Where(a, isCompared), lists.Where(b, isCompared))
	}
	if alike := lists.Where(a, func(s booster.Setting) bool { return s.IsAbbreviated() && slices.Contains(b, s) }); len(alike) > 0 {
		r.Warning = "bgvfs cannot tell whether these settings of the estimators differ, as it reads only a part of each: " +
			strings.Join(lists.Map(alike, booster.Setting.Name), ", ")
	}
}

func appendDiffering(differences []docdiff.Difference, a, b []booster.Setting) []docdiff.Difference {
	before := valuesByKey(a)
	after := valuesByKey(b)
	for _, s := range lists.DistinctBy(slices.Concat(b, a), booster.Setting.Key) {
		d := docdiff.Difference{Path: jqPath(s.Path), Old: before[s.Key()], New: after[s.Key()], Index: -1}
		if d.Old != d.New && (d.Old != "" && d.New != "" || s.MattersAlone()) {
			differences = append(differences, d)
		}
	}
	return differences
}

// valuesByKey has each value as a string of JSON, as the other parameters are.
func valuesByKey(settings []booster.Setting) map[string]string {
	values := make(map[string]string, len(settings))
	for _, s := range settings {
		quoted, _ := plain.AppendJSONString(nil, s.Value)
		values[s.Key()] = string(quoted)
	}
	return values
}

// jqPath returns the path that a setting has in a booster's state.
func jqPath(files string) string {
	path := jq.Path(nil).Key("Config")
	for name := range strings.SplitSeq(files, "/") {
		if index, isNumber := names.Number(name); isNumber {
			path = path.Index(index)
		} else {
			path = path.Key(names.KeyOf(name))
		}
	}
	return path.String()
}

// writeParams writes a row for each difference. If brief is set, the first difference in a list stands
// for all in it, as a linear model's weights all differ after a retraining.
func (r *Result) writeParams(ctx context.Context, out printer, brief bool) error {
	if !brief {
		return r.visitParams(ctx, out.param)
	}
	var first *docdiff.Difference
	more := 0
	flush := func() {
		if first != nil {
			out.row([]string{"param", first.Path, first.Old, first.New}, row.Detail{Key: "more", Value: row.UnlessZero(more)})
		}
	}
	err := r.visitParams(ctx, func(d docdiff.Difference) error {
		if first != nil && d.Index >= 0 && listOf(d) == listOf(*first) {
			more++
			return nil
		}
		flush()
		first = &d
		more = 0
		return nil
	})
	flush()
	return err
}

func listOf(element docdiff.Difference) string {
	return strings.TrimSuffix(element.Path, "["+strconv.Itoa(element.Index)+"]")
}
