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
	params string // the object that its loader cannot do without
}

var objectives = map[string]objective{
	"binary:hinge":         {},
	"binary:logistic":      {link: logit},
	"binary:logitraw":      {},
	"count:poisson":        {logarithm, "poisson_regression_param"},
	"multi:softmax":        {params: "softmax_multiclass_param"},
	"multi:softprob":       {params: "softmax_multiclass_param"},
	"rank:map":             {},
	"rank:ndcg":            {},
	"rank:pairwise":        {},
	"reg:absoluteerror":    {},
	"reg:expectileerror":   {params: "expectile_loss_param"},
	"reg:gamma":            {link: logarithm},
	"reg:linear":           {},
	"reg:logistic":         {link: logit},
	"reg:pseudohubererror": {},
	"reg:quantileerror":    {params: "quantile_loss_param"},
	"reg:squarederror":     {},
	"reg:squaredlogerror":  {},
	"reg:tweedie":          {logarithm, "tweedie_regression_param"},
	"survival:aft":         {logarithm, "aft_loss_param"},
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
	if unbiased := v.get("lambdarank_param").get("lambdarank_unbiased"); unbiased != nil && unbiased.text == "1" {
		c.numbers(c.member(v, "ti+"), floats, 'd', 'D', untyped)
		c.numbers(c.member(v, "tj-"), floats, 'd', 'D', untyped)
	}
	return found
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
