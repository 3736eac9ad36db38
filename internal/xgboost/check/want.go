package check

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"bgvfs/internal/outline"
	"bgvfs/internal/text/nearest"
)

// The helpers in this file each check one thing about a value. They report a value
// that is missing or wrong, and then return nil or false. They accept nil, and report
// nothing for it, so one fault is reported once.

var typeNames = map[byte]string{'{': "an object", '[': "an array", 'S': "a string"}

func (c *checker) is(v *outline.Value, marker byte) *outline.Value {
	if v != nil && v.Marker != marker {
		c.fault(v.Path(), "XGBoost needs %s here", typeNames[marker])
		return nil
	}
	return v
}

func (c *checker) member(object *outline.Value, key string) *outline.Value {
	if object != nil && object.Get(key) == nil {
		c.fault(object.PathUnder(key), "it is missing, and XGBoost needs it")
	}
	return object.Get(key)
}

func (c *checker) want(object *outline.Value, key string, marker byte) *outline.Value {
	return c.is(c.member(object, key), marker)
}

// texts checks that every member of an object is a string, and returns the members
// that are.
func (c *checker) texts(object *outline.Value) []*outline.Value {
	return slices.DeleteFunc(object.ByKey(), func(member *outline.Value) bool { return c.is(member, 'S') == nil })
}

// count reads a string that holds a whole number.
func (c *checker) count(v *outline.Value, least, most int64) (n int, ok bool) {
	if c.is(v, 'S') == nil {
		return 0, false
	}
	parsed, err := strconv.ParseInt(v.Text, 10, 64)
	if err != nil || parsed < least || parsed > most {
		c.fault(v.Path(), "%s is not a whole number from %d to %d", quote(v.Text), least, most)
		return 0, false
	}
	return int(parsed), true
}

// untyped stands for an array that gives each element its own type.
const untyped = 0

// numbers checks an array of integers or floats, whose wire type must be among those given.
func (c *checker) numbers(v *outline.Value, kind outline.Kinds, types ...byte) *outline.Value {
	if c.is(v, '[') == nil {
		return nil
	}
	allowed := kind
	if v.Key == "default_left" {
		allowed |= outline.Booleans
	}
	if v.Key == "values" { // an unsigned category may be too large for an integer
		allowed |= outline.Floats
	}
	if fromJQ := outline.Integers | outline.Nulls; c.anyWireType && kind == outline.Floats && v.Holds(fromJQ) {
		allowed |= fromJQ
		c.respelled = cmp.Or(c.respelled, v.Path())
	}
	if allowed&outline.Floats != 0 {
		allowed |= outline.Huge
	}
	switch {
	case v.Holds(^allowed) && kind == outline.Floats:
		c.fault(v.Path(), "XGBoost needs only floats here")
	case v.Holds(^allowed):
		c.fault(v.Path(), "XGBoost needs only integers here")
	case !c.anyWireType && !slices.Contains(types, v.Element):
		c.fault(v.Path(), "this is %s, and XGBoost needs %s", arrayName(v.Element), arrayName(types[0]))
	default:
		return v
	}
	return nil
}

func arrayName(element byte) string {
	if element == untyped {
		return "an untyped array"
	}
	return "an array of type " + string(element)
}

func (c *checker) hasLength(v *outline.Value, want int, what string) bool {
	if v != nil && v.Length != want {
		c.fault(v.Path(), "its length is %d, and must be %d: %s", v.Length, want, what)
	}
	return v != nil && v.Length == want
}

// within checks that an element is at least 0, and below a limit.
func (c *checker) within(v *outline.Value, i, limit int, what string) bool {
	if n := v.Numbers[i]; n < 0 || n >= float64(limit) {
		c.fault(v.PathAt(i), "there is no %s %.0f: they are numbered from 0, and there are %d", what, n, limit)
		return false
	}
	return true
}

func (c *checker) noNaN(v *outline.Value, i int, what string) {
	if math.IsNaN(v.Numbers[i]) {
		c.fault(v.PathAt(i), "%s is null or NaN, and must be a number", what)
	}
}

// finite checks numbers that go into a prediction.
func (c *checker) finite(v *outline.Value, from, to int, what string) {
	for i := from; i < to; i++ {
		c.noNaN(v, i, what)
		if math.IsInf(v.Numbers[i], 0) {
			c.warn(v.PathAt(i), "%s is infinite, so predictions that use it are not finite", what)
		}
	}
}

// This part warns of misspelt keys. XGBoost ignores a key that it does not know, so an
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
