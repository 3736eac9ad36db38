package pickle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bgvfs/internal/lists"
	"bgvfs/internal/source/booster"
	"bgvfs/internal/text/names"
)

// This file decides whether the objects around a booster pass its prediction on. It goes by lists of
// the classes that are known to. An object of any other class that holds a booster gives it a caveat.

const (
	boosterClass = "xgboost.core.Booster"
	boosterKey   = "_Booster"
	missingKey   = "missing"
)

// estimators are XGBoost's own classes for scikit-learn. They predict with their boosterKey.
var estimators = []string{
	"xgboost.sklearn.XGBModel", "xgboost.sklearn.XGBRegressor", "xgboost.sklearn.XGBClassifier", "xgboost.sklearn.XGBRanker",
	"xgboost.sklearn.XGBRFRegressor", "xgboost.sklearn.XGBRFClassifier",
}

// delegates gives, for each class that leaves its prediction to one attribute, that attribute.
var delegates = map[string]string{
	"sklearn.model_selection._search.GridSearchCV":                             "best_estimator_",
	"sklearn.model_selection._search.RandomizedSearchCV":                       "best_estimator_",
	"sklearn.model_selection._search_successive_halving.HalvingGridSearchCV":   "best_estimator_",
	"sklearn.model_selection._search_successive_halving.HalvingRandomSearchCV": "best_estimator_",
	"sklearn.frozen._frozen.FrozenEstimator":                                   "estimator",
}

var pipelines = []string{"sklearn.pipeline.Pipeline", "imblearn.pipeline.Pipeline"}

// holders have no prediction of their own. They are containers, or the means by which bytes are pickled.
var holders = []string{
	"collections.OrderedDict", "collections.defaultdict", "types.SimpleNamespace", "sklearn.utils._bunch.Bunch",
	"builtins.bytearray", "__builtin__.bytearray", encodeFunction,
}

// transformerModules have the classes that people save beside a model in order to apply them first.
var transformerModules = []string{"sklearn.preprocessing.", "sklearn.compose.", "sklearn.impute.", "sklearn.decomposition.", "sklearn.feature_"}

// labelEncoders is the module of the transformers that change the labels, and no feature.
const labelEncoders = "sklearn.preprocessing._label."

const maxTransformers = 8

// hasKnownAttributes reports whether the attributes of a class's objects are needed one by one.
func hasKnownAttributes(class string) bool {
	return slices.Contains(estimators, class) || delegates[class] != ""
}

func shortName(class string) string {
	return cmp.Or(class[strings.LastIndexByte(class, '.')+1:], "?")
}

// found is a booster, with what the objects around it have told so far.
type found struct {
	saved *booster.Saved
	// caveat is that of the outermost object that has one. Inner objects are completed first.
	caveat string
	// stepsBefore are the classes that transform the booster's input.
	stepsBefore []string
}

// each calls change for each booster of a span. One span may be met any number of times, so each call
// counts towards the bound on memory, which then bounds the time too.
func (f *findings) each(boosters span, bytes int, change func(b *found, number int)) error {
	for i := boosters.first; i < boosters.end; i++ {
		if err := f.keep(wordBytes + bytes); err != nil {
			return err
		}
		change(f.boosters[i], i)
	}
	return nil
}

// noteHeld is for boosters that an object takes as arguments, as items or in its state.
func (f *findings) noteHeld(class string, boosters span) error {
	if boosters.isEmpty() || slices.Contains(holders, class) {
		return nil
	}
	caveat := booster.Within(shortName(class))
	return f.each(boosters, len(caveat), func(b *found, _ int) { b.caveat = caveat })
}

// noteState is for an object that is complete.
func (f *findings) noteState(class string, state *value) error {
	switch {
	case state.boosters.isEmpty():
		isTransformer := slices.ContainsFunc(transformerModules, func(module string) bool { return strings.HasPrefix(class, module) })
		if isTransformer && !strings.HasPrefix(class, labelEncoders) && len(f.transformers) < maxTransformers {
			f.transformers = lists.AppendNew(f.transformers, shortName(class))
		}
		return nil
	case class == boosterClass:
		return f.each(state.boosters, 0, func(b *found, _ int) { b.saved.UsesAllTrees = true })
	case slices.Contains(estimators, class):
		return f.noteEstimator(class, state)
	case delegates[class] != "":
		return f.noteUnused(class, state.boosters, state.attribute(delegates[class]).boosters)
	case slices.Contains(pipelines, class):
		return f.notePipeline(class, state)
	}
	return f.noteHeld(class, state.boosters)
}

// noteUnused is for an object that predicts with only some of the boosters that it holds.
func (f *findings) noteUnused(class string, held, used span) error {
	caveat := fmt.Sprintf("the %s does not predict with this booster", shortName(class))
	if used.end-used.first == 1 {
		caveat += fmt.Sprintf(", but with FILE/%d", used.first)
	}
	return f.each(held, len(caveat), func(b *found, number int) {
		if number < used.first || number >= used.end {
			b.caveat = caveat
		}
	})
}

func (f *findings) noteEstimator(class string, state *value) error {
	settings := []booster.Setting{{Path: booster.EstimatorDir + "class", Value: shortName(class)}}
	var taken names.Set
	taken.Claim("class")
	for _, a := range state.attributes {
		// By scikit-learn's convention, an underscore at either end marks what is private or was fitted.
		isSetting := a.key != "" && !strings.HasPrefix(a.key, "_") && !strings.HasSuffix(a.key, "_")
		if isSetting && a.text != none.repr {
			settings = append(settings, booster.Setting{Path: booster.EstimatorDir + taken.Claim(names.Key(a.key)), Value: a.text})
		}
	}
	used := state.attribute(boosterKey).boosters
	err := f.each(used, 0, func(b *found, _ int) {
		b.saved.UsesAllTrees = false
		b.saved.SetMissing(state.attribute(missingKey).text)
		b.saved.Settings = append(slices.DeleteFunc(b.saved.Settings, booster.Setting.IsOfEstimator), settings...)
		f.limitSettings(b.saved)
	})
	return cmp.Or(err, f.noteUnused(class, state.boosters, used))
}

// notePipeline records the steps before each booster of a pipeline. An inner pipeline is
// completed first, so these steps go in front of any that are recorded.
func (f *findings) notePipeline(class string, state *value) error {
	if len(state.steps) == 0 || len(state.steps) != state.length { // A step that is not understood may do anything.
		return f.noteHeld(class, state.boosters)
	}
	var before []string
	beforeBytes := 0
	for _, s := range state.steps {
		err := f.each(s.boosters, beforeBytes, func(b *found, _ int) {
			if len(b.stepsBefore) < maxSteps {
				b.stepsBefore = slices.Concat(before, b.stepsBefore)
			}
		})
		if err != nil {
			return err
		}
		// A sampler picks the rows to train on, and changes no value.
		isSampler := strings.HasPrefix(s.class, "imblearn.") && !slices.Contains(pipelines, s.class)
		if !isSampler && s.class != passthrough {
			before = append(before, shortName(s.class))
			beforeBytes += stringBytes + len(s.class)
		}
	}
	return f.noteUnused(class, state.boosters, state.steps[len(state.steps)-1].boosters)
}

// finish gives each booster its caveats, once the whole file has been read.
func (f *findings) finish() {
	for _, b := range f.boosters {
		if b.caveat != "" {
			b.saved.Caveats = append(b.saved.Caveats, b.caveat)
		}
		if len(b.stepsBefore) > 0 {
			b.saved.Caveats = append(b.saved.Caveats, fmt.Sprintf(
				"a pipeline runs %s before the booster, so its features and thresholds are in transformed units", strings.Join(b.stepsBefore, ", ")))
		}
		if len(b.saved.Caveats) == 0 && len(f.transformers) > 0 {
			b.saved.Caveats = append(b.saved.Caveats,
				"the file also holds "+strings.Join(f.transformers, ", ")+", so the booster's features and thresholds may be in transformed units")
		}
	}
}
