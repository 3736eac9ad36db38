package check

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/outline"
	"bgvfs/internal/xgboost"
	"bgvfs/internal/xgboost/layout"
)

// release is the version of XGBoost that saved a model: 302 is 3.2. Each constant is
// the first release with the feature that it names.
type release int

const (
	vectorBaseScore  release = 301
	certainBaseScore release = 302 // a probability may be 0 or 1
	leafWeights      release = 302
	sortedAlphas     release = 304
	newestKnown      release = 304
)

func (c *checker) model(parts layout.Parts[*outline.Value]) {
	version := c.numbers(c.member(parts.Saved, "version"), outline.Integers, untyped)
	if c.hasLength(version, 3, "major, minor and patch") {
		c.version = release(100*version.Numbers[0] + version.Numbers[1])
	}
	learner := parts.Learner
	params := c.want(learner, "learner_model_param", '{')
	classes := c.shape(params)
	objective := c.objective(c.want(learner, "objective", '{'), classes)
	c.baseScore(c.want(params, "base_score", 'S'), objective)
	attributes := c.want(learner, "attributes", '{')
	c.texts(attributes)
	c.featureNames(c.perFeature(learner.Get("feature_names")))
	types := c.perFeature(learner.Get("feature_types"))
	c.featureTypes(types)
	c.splitsSuitTypes(learner, types)

	booster := parts.Booster
	switch name := c.want(booster, "name", 'S'); {
	case name == nil:
	case name.Text != "dart" && booster.Get("gbtree") != nil:
		c.fault(booster.PathUnder("gbtree"), "XGBoost reads this only if the booster's name is dart")
	case name.Text == "gblinear":
		c.linear(c.want(booster, "model", '{'))
		c.bestIteration(attributes, rounds{count: math.MaxInt}, 1) // it has no rounds to choose from
	case name.Text == "gbtree":
		model := c.want(booster, "model", '{')
		c.cats(model)
		c.forest(model, model.Get("weight_drop"), attributes)
	case name.Text == "dart":
		inner := c.want(booster, "gbtree", '{')
		if name := c.want(inner, "name", 'S'); name != nil && name.Text != "gbtree" {
			c.fault(name.Path(), `it must be "gbtree"`)
		}
		model := c.want(inner, "model", '{')
		weights := c.member(booster, "weight_drop")
		c.cats(model)
		c.forest(model, weights, attributes)
	default:
		c.fault(name.Path(), "%s is not gbtree, dart or gblinear", quote(name.Text))
	}
}

// shape records the numbers of features and outputs, and returns the number of
// classes.
func (c *checker) shape(params *outline.Value) int {
	c.features, _ = c.count(c.member(params, "num_feature"), 1, math.MaxUint32)
	c.count(params.Get("boost_from_average"), 0, 1)
	classes, ok := c.count(c.member(params, "num_class"), 0, math.MaxInt32)
	targets := 1
	if given := params.Get("num_target"); given != nil {
		targets, _ = c.count(given, 1, math.MaxInt32)
	}
	switch {
	case classes > 1 && targets > 1:
		c.fault(params.PathUnder("num_target"), "a model cannot have both several classes and several targets")
	case ok && targets > 0:
		c.outputs = max(classes, targets)
	}
	return classes
}

// decimal matches the numbers that XGBoost parses. Go's parser accepts more, such as
// hexadecimal.
var decimal = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][-+]?\d+)?$`)

func parseFloat(text string) (float64, bool) {
	f, err := strconv.ParseFloat(text, 32)
	return f, err == nil && decimal.MatchString(text)
}

func (c *checker) baseScore(v *outline.Value, objective xgboost.Objective) {
	if v == nil {
		return
	}
	scores := []string{v.Text}
	if strings.HasPrefix(v.Text, "[") && strings.HasSuffix(v.Text, "]") {
		if c.version != 0 && c.version < vectorBaseScore {
			c.fault(v.Path(), "before 3.1, XGBoost reads one number here, and no list")
		}
		scores = strings.Split(v.Text[1:len(v.Text)-1], ",")
	}
	if len(scores) > 1 && c.outputs > 0 && len(scores) != c.outputs {
		c.fault(v.Path(), "it has %d numbers, and must have 1, or %d: one for each output", len(scores), c.outputs)
	}
	for _, text := range scores {
		score, ok := parseFloat(strings.TrimSpace(text))
		certain := score == 0 || score == 1
		switch {
		case !ok:
			c.fault(v.Path(), "%s is not a finite 32-bit number", quote(text))
		case objective.Link == xgboost.Logit && (score < 0 || score > 1 || certain && c.version < certainBaseScore):
			c.fault(v.Path(), "%s is not between 0 and 1: for this objective it is a probability", text)
		case objective.Link == xgboost.Logarithm && score <= 0:
			c.fault(v.Path(), "%s is not above 0: this objective takes its logarithm", text)
		}
	}
}

// perFeature checks that a list is empty or has a string for each feature, and returns
// the strings.
func (c *checker) perFeature(v *outline.Value) []*outline.Value {
	if c.is(v, '[') == nil || v.Length == 0 {
		return nil
	}
	if c.features > 0 {
		c.hasLength(v, c.features, "one for each of num_feature, unless it is empty")
	}
	if len(v.Numbers) > 0 {
		c.fault(v.Path(), "XGBoost needs only strings here")
	}
	return slices.DeleteFunc(slices.Clone(v.Members), func(item *outline.Value) bool { return c.is(item, 'S') == nil })
}

func (c *checker) featureNames(names []*outline.Value) {
	taken := map[string]bool{}
	for _, name := range names {
		if taken[name.Text] {
			c.fault(name.Path(), "%s names two features, so that no data can match the model", quote(name.Text))
		}
		if strings.ContainsAny(name.Text, "[]<") {
			c.suspect(breaksEveryUse, name.Path(), name.Text, "%s has [, ] or <, which Python's DMatrix refuses in a name", quote(name.Text))
		}
		if name.Text != strings.TrimSpace(name.Text) {
			c.suspect(surprises, name.Path(), name.Text, "%s has a blank at an end, and only a column with that same blank matches it", quote(name.Text))
		}
		taken[name.Text] = true
	}
}

func (c *checker) featureTypes(types []*outline.Value) {
	for _, t := range types {
		if !slices.Contains([]string{"float", "int", "i", "q", "c"}, t.Text) {
			c.fault(t.Path(), "%s is not float, int, i, q or c", quote(t.Text))
		}
	}
}

func (c *checker) linear(model *outline.Value) {
	rounds := model.Get("boosted_rounds")
	if n, ok := rounds.Integer(); rounds != nil && (!ok || n < 0) {
		c.fault(rounds.Path(), "XGBoost needs a count here")
	}
	weights := c.numbers(c.member(model, "weights"), outline.Floats, 'd', untyped)
	if c.features == 0 || c.outputs == 0 {
		return
	}
	if c.hasLength(weights, (c.features+1)*c.outputs, "for each output, a weight for each feature, and a bias") {
		c.finite(weights, 0, weights.Length, "a weight")
	}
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
