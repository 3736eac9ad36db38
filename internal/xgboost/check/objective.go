package check

import (
	"math"
	"slices"
	"strings"
)

// link is how an objective turns base_score into a margin.
type link int

const (
	identity link = iota
	logit
	logarithm
)

type objective struct {
	link   link
	params string // the key of the parameters that XGBoost needs for this objective
	alphas string // the parameter that lists a quantile or an expectile for each output
}

var objectives = map[string]objective{
	"binary:hinge":         {},
	"binary:logistic":      {link: logit},
	"binary:logitraw":      {},
	"count:poisson":        {link: logarithm, params: "poisson_regression_param"},
	"multi:softmax":        {params: "softmax_multiclass_param"},
	"multi:softprob":       {params: "softmax_multiclass_param"},
	"rank:map":             {},
	"rank:ndcg":            {},
	"rank:pairwise":        {},
	"reg:absoluteerror":    {},
	"reg:expectileerror":   {params: "expectile_loss_param", alphas: "expectile_alpha"},
	"reg:gamma":            {link: logarithm},
	"reg:linear":           {},
	"reg:logistic":         {link: logit},
	"reg:pseudohubererror": {},
	"reg:quantileerror":    {params: "quantile_loss_param", alphas: "quantile_alpha"},
	"reg:squarederror":     {},
	"reg:squaredlogerror":  {},
	"reg:tweedie":          {link: logarithm, params: "tweedie_regression_param"},
	"survival:aft":         {link: logarithm, params: "aft_loss_param"},
	"survival:cox":         {link: logarithm},
}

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

func (c *checker) objective(v *value, classes int) objective {
	name := c.want(v, "name", 'S')
	if name == nil {
		return objective{}
	}
	found, known := objectives[name.text]
	if !known && c.version <= newestKnown {
		c.fault(name.path(), "XGBoost has no objective %s", quote(name.text))
	}
	if c.version < optionalLossParam && slices.Contains(lossObjectives, name.text) {
		found.params = "reg_loss_param"
	}
	if found.params != "" && c.version <= newestKnown {
		c.member(v, found.params)
	}
	for _, key := range v.keys() {
		if strings.HasSuffix(key, "_param") {
			c.objectiveParams(c.is(v.get(key), '{'))
		}
	}
	if strings.HasPrefix(name.text, "multi:") {
		own := c.member(c.is(v.get("softmax_multiclass_param"), '{'), "num_class")
		if n, ok := c.count(own, 1, math.MaxInt32); ok && c.outputs > 0 && n != classes {
			c.fault(own.path(), "it is %d, but learner_model_param has %d classes", n, classes)
		}
	}
	if found.alphas != "" {
		c.alphas(c.member(c.is(v.get(found.params), '{'), found.alphas))
	}
	if unbiased := v.get("lambdarank_param").get("lambdarank_unbiased"); unbiased != nil && slices.Contains([]string{"1", "true", "True"}, unbiased.text) {
		c.numbers(c.member(v, "ti+"), floats, 'd', 'D', untyped)
		c.numbers(c.member(v, "tj-"), floats, 'd', 'D', untyped)
	}
	return found
}

// alphas checks a list of quantiles or expectiles, which XGBoost keeps in a string.
func (c *checker) alphas(v *value) {
	if v == nil || v.marker != 'S' {
		return
	}
	list := v.text
	if ends := len(list) - 1; ends > 0 && (list[0] == '[' && list[ends] == ']' || list[0] == '(' && list[ends] == ')') {
		list = list[1:ends]
	} else if strings.Contains(list, ",") {
		c.fault(v.path(), "a list needs brackets")
	}
	var alphas []float64
	for text := range strings.SplitSeq(list, ",") {
		alpha, ok := parseFloat(strings.TrimSpace(text))
		if !ok || alpha < 0 || alpha > 1 {
			c.fault(v.path(), "%s is not a number from 0 to 1", quote(text))
			return
		}
		alphas = append(alphas, alpha)
	}
	if c.outputs > 0 && len(alphas) != c.outputs {
		c.fault(v.path(), "its length is %d, and must be %d: one for each output", len(alphas), c.outputs)
	}
	if c.version >= sortedAlphas && !slices.IsSorted(alphas) {
		c.fault(v.path(), "its numbers must be in rising order")
	}
}

func (c *checker) objectiveParams(params *value) {
	for _, param := range c.texts(params) {
		if limits, limited := paramRanges[param.key]; limited {
			if f, ok := parseFloat(param.text); !ok || f < limits[0] || f > limits[1] {
				c.fault(param.path(), "%s is not a number from %v to %v", quote(param.text), limits[0], limits[1])
			}
		}
		if choices := paramChoices[param.key]; choices != nil && !slices.Contains(choices, param.text) {
			c.fault(param.path(), "%s is not one of %s", quote(param.text), strings.Join(choices, ", "))
		}
		if param.key == "lambdarank_num_pair_per_sample" {
			c.count(param, 1, math.MaxUint32)
		}
	}
}
