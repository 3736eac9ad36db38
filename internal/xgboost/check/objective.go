package check

import (
	"math"
	"slices"
	"strings"

	"bgvfs/internal/outline"
	"bgvfs/internal/xgboost"
)

var (
	paramRanges = map[string][2]float64{
		"scale_pos_weight": {0, math.Inf(1)}, "max_delta_step": {0, math.Inf(1)}, "tweedie_variance_power": {1, 2},
		"huber_slope": {math.Inf(-1), math.Inf(1)}, "aft_loss_distribution_scale": {math.Inf(-1), math.Inf(1)},
		"lambdarank_bias_norm": {0, math.Inf(1)},
	}
	truths       = []string{"0", "1", "false", "true", "False", "True"}
	paramChoices = map[string][]string{
		"aft_loss_distribution": {"normal", "logistic", "extreme"}, "lambdarank_pair_method": {"mean", "topk"},
		"lambdarank_unbiased": truths, "lambdarank_normalization": truths, "lambdarank_score_normalization": truths,
		"ndcg_exp_gain": truths,
	}
)

// Before 3.1, the loader of lossObjectives needs reg_loss_param.
const optionalLossParam release = 301

var lossObjectives = []string{"binary:logistic", "binary:logitraw", "reg:linear", "reg:logistic", "reg:squarederror"}

func (c *checker) objective(v *outline.Value, classes int) xgboost.Objective {
	name := c.want(v, "name", 'S')
	if name == nil {
		return xgboost.Objective{}
	}
	found, known := xgboost.Objectives[name.Text]
	if !known && c.version <= newestKnown {
		c.fault(name.Path(), "XGBoost has no objective %s", quote(name.Text))
	}
	if c.version < optionalLossParam && slices.Contains(lossObjectives, name.Text) {
		found.Params = "reg_loss_param"
	}
	if found.Params != "" && c.version <= newestKnown {
		c.member(v, found.Params)
	}
	for _, member := range v.ByKey() {
		if strings.HasSuffix(member.Key, "_param") {
			c.objectiveParams(c.is(member, '{'))
		}
	}
	if strings.HasPrefix(name.Text, "multi:") {
		own := c.member(c.is(v.Get("softmax_multiclass_param"), '{'), "num_class")
		if n, ok := c.count(own, 1, math.MaxInt32); ok && c.outputs > 0 && n != classes {
			c.fault(own.Path(), "it is %d, but learner_model_param has %d classes", n, classes)
		}
	}
	if found.Alphas != "" {
		c.alphas(c.member(c.is(v.Get(found.Params), '{'), found.Alphas))
	}
	if unbiased := v.Get("lambdarank_param").Get("lambdarank_unbiased"); unbiased.Is('S') && slices.Contains([]string{"1", "true", "True"}, unbiased.Text) {
		c.numbers(c.member(v, "ti+"), outline.Floats, 'd', 'D', untyped)
		c.numbers(c.member(v, "tj-"), outline.Floats, 'd', 'D', untyped)
	}
	return found
}

// alphas checks a list of quantiles or expectiles, which XGBoost keeps in a string.
func (c *checker) alphas(v *outline.Value) {
	if !v.Is('S') {
		return
	}
	list := v.Text
	if ends := len(list) - 1; ends > 0 && (list[0] == '[' && list[ends] == ']' || list[0] == '(' && list[ends] == ')') {
		list = list[1:ends]
	} else if strings.Contains(list, ",") {
		c.fault(v.Path(), "a list needs brackets")
	}
	var alphas []float64
	for text := range strings.SplitSeq(list, ",") {
		alpha, ok := parseFloat(strings.TrimSpace(text))
		if !ok || alpha < 0 || alpha > 1 {
			c.fault(v.Path(), "%s is not a number from 0 to 1", quote(text))
			return
		}
		alphas = append(alphas, alpha)
	}
	if c.outputs > 0 && len(alphas) != c.outputs {
		c.fault(v.Path(), "its length is %d, and must be %d: one for each output", len(alphas), c.outputs)
	}
	if c.version >= sortedAlphas && !slices.IsSorted(alphas) {
		c.fault(v.Path(), "its numbers must be in rising order")
	}
}

func (c *checker) objectiveParams(params *outline.Value) {
	for _, param := range c.texts(params) {
		if limits, limited := paramRanges[param.Key]; limited {
			if f, ok := parseFloat(param.Text); !ok || f < limits[0] || f > limits[1] {
				c.fault(param.Path(), "%s is not a number from %v to %v", quote(param.Text), limits[0], limits[1])
			}
		}
		if choices := paramChoices[param.Key]; choices != nil && !slices.Contains(choices, param.Text) {
			c.fault(param.Path(), "%s is not one of %s", quote(param.Text), strings.Join(choices, ", "))
		}
		if param.Key == "lambdarank_num_pair_per_sample" {
			c.count(param, 1, math.MaxUint32)
		}
	}
}
