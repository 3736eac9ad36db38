package modeldiff

import (
	"strings"
	"testing"

	"bgvfs/internal/docdiff"
	"bgvfs/internal/source/booster"
	"bgvfs/testdata"
)

func TestParametersArePairedAcrossReleases(t *testing.T) {
	const inOld, inNew = "learner/gradient_booster/updater/prune/train_param/", "learner/gradient_booster/tree_train_param/"
	settings := func(pairs ...string) (all []booster.Setting) {
		for ; len(pairs) > 0; pairs = pairs[2:] {
			all = append(all, booster.Setting{Path: pairs[0], Value: pairs[1]})
		}
		return all
	}
	var r Result
	r.compareSettings(
		settings(inOld+"gamma", "0", inOld+"max_depth", "6", inOld+"eta", "0.3", inOld+"cache_opt", "1"),
		settings(inNew+"gamma", "0", inNew+"max_depth", "4", inNew+"eta", "0.1", inNew+"skip_drop", "0", inNew+"rate_drop", "0.5", "estimator/class", "XGBRanker"))
	testdata.Same(t, "differences", r.settings, []docdiff.Difference{
		{Path: ".Config.learner.gradient_booster.tree_train_param.max_depth", Old: `"6"`, New: `"4"`, Index: -1},
		{Path: ".Config.learner.gradient_booster.tree_train_param.rate_drop", New: `"0.5"`, Index: -1},
	})
	testdata.Same(t, "whether the lone estimator is mentioned", r.Warning != "", true)
}

func TestAbbreviatedSettingsAreNotCalledTheSame(t *testing.T) {
	settings := []booster.Setting{
		{Path: "learner/generic_param/seed", Value: "0"}, {Path: "estimator/max_depth", Value: "3"},
		{Path: "estimator/feature_weights", Value: "<NumpyArrayWrapper>"}, {Path: "estimator/kwargs", Value: "{'a': 1, ...}"},
	}
	var r Result
	r.compareSettings(settings, settings)
	_, names, _ := strings.Cut(r.Warning, ": ")
	testdata.Same(t, "what it cannot tell", names, "feature_weights, kwargs")
}
