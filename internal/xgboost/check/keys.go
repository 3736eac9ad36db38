package check

import (
	"slices"

	"bgvfs/internal/outline"
	"bgvfs/internal/text/nearest"
)

// This file warns of misspelt keys. XGBoost ignores a key that it does not know, so an
// assignment to a misspelt key changes nothing.

// knownKeys lists the keys that XGBoost uses in an object, by the key of that object or of
// the array that holds it.
var knownKeys = map[string][]string{
	"learner":             {"attributes", "feature_names", "feature_types", "gradient_booster", "learner_model_param", "objective"},
	"attributes":          {"best_iteration", "best_ntree_limit", "best_score", "scikit_learn"},
	"learner_model_param": {"base_score", "boost_from_average", "num_class", "num_feature", "num_target"},
	"gradient_booster":    {"gbtree", "model", "name", "weight_drop"},
	"gbtree":              {"model", "name"},
	"model":               {"boosted_rounds", "cats", "gbtree_model_param", "iteration_indptr", "tree_info", "trees", "weight_drop", "weights"},
	"gbtree_model_param":  {"num_parallel_tree", "num_trees", "size_leaf_vector"},
	"cats":                {"enc", "feature_segments", "sorted_idx"},
	"enc":                 {"offsets", "type", "values"},
	"tree_param":          {"num_deleted", "num_feature", "num_nodes", "size_leaf_vector"},
	"trees": {
		"base_weights", "categories", "categories_nodes", "categories_segments", "categories_sizes", "default_left", "id",
		"leaf_weights", "left_children", "loss_changes", "parents", "right_children", "split_conditions", "split_indices",
		"split_type", "sum_hessian", "tree_param",
	},
	"objective": {
		"aft_loss_param", "expectile_loss_param", "lambda_rank_param", "lambdarank_param", "name", "poisson_regression_param",
		"pseudo_huber_param", "quantile_loss_param", "reg_loss_param", "softmax_multiclass_param", "ti+", "tj-",
		"tweedie_regression_param",
	},
	"aft_loss_param":       {"aft_loss_distribution", "aft_loss_distribution_scale"},
	"expectile_loss_param": {"expectile_alpha"},
	"lambdarank_param": {
		"lambdarank_bias_norm", "lambdarank_normalization", "lambdarank_num_pair_per_sample", "lambdarank_pair_method",
		"lambdarank_score_normalization", "lambdarank_unbiased", "ndcg_exp_gain",
	},
	"poisson_regression_param": {"max_delta_step"},
	"pseudo_huber_param":       {"huber_slope"},
	"quantile_loss_param":      {"quantile_alpha"},
	"reg_loss_param":           {"scale_pos_weight"},
	"softmax_multiclass_param": {"num_class"},
	"tweedie_regression_param": {"tweedie_variance_power"},
}

// unknownKeys checks the keys of a value and of all that it holds.
func (c *checker) unknownKeys(v *outline.Value) {
	if v.Is('[') && c.trees[v] == nil { // A tree was checked when it was read.
		for _, element := range v.Members {
			c.unknownKeys(element)
		}
	}
	if !v.Is('{') {
		return
	}
	name := v.Key
	if v.Parent.Marker == '[' {
		name = v.Parent.Key
	}
	known := knownKeys[name]
	for _, member := range v.ByKey() {
		if slices.Contains(known, member.Key) {
			c.unknownKeys(member)
			continue
		}
		if name == "learner_model_param" || name == "tree_param" { // The loader reads every member as a string.
			c.is(member, 'S')
		}
		candidates := nearest.To(member.Key)
		for _, candidate := range known {
			candidates.Offer(candidate)
		}
		if len(candidates.Found) > 0 {
			near := candidates.Found[0].Text
			c.warnings.add(near, "%s: XGBoost ignores this key: did you mean %s?", member.Path(), near)
		}
	}
}
