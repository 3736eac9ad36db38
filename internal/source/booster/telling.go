package booster

import (
	"regexp"
	"slices"
	"strings"

	"bgvfs/internal/text/plain"
)

// This file chooses the settings that are worth a reader's time. A Config has about sixty, of which
// most are defaults, and many repeat the model or stand twice under two names.

// treeDefaults are XGBoost's defaults for the parameters that shape the trees, in the order in which
// info shows them. A parameter with no default here is always shown.
var treeDefaults = []Setting{
	{"learning_rate", ""}, {"max_depth", ""}, {"max_leaves", "0"}, {"grow_policy", "depthwise"}, {"min_child_weight", "1"},
	{"gamma", "0"}, {"reg_alpha", "0"}, {"reg_lambda", "1"}, {"max_delta_step", "0"}, {"subsample", "1"},
	{"sampling_method", "uniform"}, {"colsample_bytree", "1"}, {"colsample_bylevel", "1"}, {"colsample_bynode", "1"},
	{"monotone_constraints", "()"}, {"interaction_constraints", ""}, {"tree_method", "auto"}, {"max_bin", "256"},
	{"max_cat_to_onehot", "4"}, {"max_cat_threshold", "64"}, {"num_parallel_tree", "1"}, {"multi_strategy", "one_output_per_tree"},
	{"rate_drop", "0"}, {"skip_drop", "0"}, {"one_drop", "0"}, {"sample_type", "uniform"}, {"normalize_type", "tree"},
	{"process_type", "default"}, {"feature_selector", "cyclic"}, {"random_state", "0"},
}

// ofEstimator are the settings that decide the training, and that the booster does not keep.
var ofEstimator = []string{"n_estimators", "early_stopping_rounds", "eval_metric", "feature_weights", "callbacks"}

// DescribeTraining adds the estimator and the telling parameters to an info file.
func (s *Saved) DescribeTraining(info *plain.Info) {
	ofBooster := map[string]string{}
	var shown []string
	hasMetric := false
	for _, setting := range s.Settings {
		switch name := setting.Name(); {
		case setting.Path == EstimatorDir+"class":
			info.Add("estimator", setting.Value)
		case setting == LeftOut:
			info.Add("parameters", setting.Value)
		case setting.IsOfEstimator():
			if slices.Contains(ofEstimator, name) {
				shown = append(shown, name+"="+setting.Value)
			}
		case strings.HasPrefix(setting.Path, "learner/objective/"):
			if name != "name" && name != "num_class" && (name != "scale_pos_weight" || setting.Value != "1") {
				shown = append(shown, name+"="+setting.Value)
			}
		default:
			hasMetric = hasMetric || strings.HasPrefix(setting.Path, "learner/metrics/")
			ofBooster[name] = setting.Value
		}
	}
	if s.Missing != "" {
		info.Add("missing value", s.Missing)
	}
	var changed []string
	for _, usual := range treeDefaults {
		if value, isSet := ofBooster[usual.Path]; isSet && value != usual.Value {
			changed = append(changed, usual.Path+"="+value)
		}
	}
	// load_model leaves a booster with the defaults, and with no metric until it is evaluated.
	if !hasMetric && ofBooster["learning_rate"] == "0.3" && ofBooster["max_depth"] == "6" && len(changed) == 2 {
		info.Add("parameters", "only XGBoost's defaults, which a booster also has if it was loaded from a file and not trained")
		changed = nil
	}
	for _, parameter := range slices.Concat(changed, shown) {
		info.Add("parameter", plain.Cut(parameter, 200))
	}
}

// aliases are the second names of parameters. A Config has the same value under both.
var aliases = []string{"eta", "alpha", "lambda", "min_split_loss", "updater_seq", "nthread", "seed"}

// Repeats reports whether a setting only repeats the model, or another setting.
func (s Setting) Repeats() bool {
	if s.IsOfEstimator() {
		return false
	}
	for _, inModel := range []string{"version/", "learner/objective/", "learner/learner_model_param/", "learner/gradient_booster/name"} {
		if strings.HasPrefix(s.Path, inModel) {
			return true
		}
	}
	isNameOfUpdater := s.Name() == "name" && strings.Contains(s.Path, "/updater/")
	return isNameOfUpdater || strings.Contains(s.Path, "/gbtree_model_param/") || slices.Contains(aliases, s.Name())
}

// Key is the same for one setting in the Config of any release. XGBoost has moved its parameters
// between groups, and has kept their names.
func (s Setting) Key() string {
	if s.isParameter() {
		return s.Name()
	}
	return s.Path
}

func (s Setting) isParameter() bool { return !s.IsOfEstimator() && strings.Contains(s.Path, "_param/") }

// MattersAlone reports whether a setting is worth a mention where the other booster has no such setting.
// Each release and each updater has parameters of its own, which are mostly at their defaults.
func (s Setting) MattersAlone() bool {
	return !s.isParameter() || slices.ContainsFunc(treeDefaults, func(usual Setting) bool { return usual.Path == s.Name() && usual.Value != s.Value })
}

// abbreviation matches the marks of what the walk of a pickle does not keep: the end of a long value,
// and the content of an object.
var abbreviation = regexp.MustCompile(`\.\.\.|<[^<>]+>`)

// IsAbbreviated reports whether two settings may differ although both have this one's text.
func (s Setting) IsAbbreviated() bool { return s.IsOfEstimator() && abbreviation.MatchString(s.Value) }
