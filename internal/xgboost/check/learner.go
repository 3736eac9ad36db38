package check

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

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

func (c *checker) model(parts layout.Parts[*value]) {
	version := c.numbers(c.member(parts.Saved, "version"), integers, untyped)
	if c.hasLength(version, 3, "major, minor and patch") {
		c.version = release(100*version.numbers[0] + version.numbers[1])
	}
	learner := parts.Learner
	params := c.want(learner, "learner_model_param", '{')
	classes := c.shape(params)
	objective := c.objective(c.want(learner, "objective", '{'), classes)
	c.baseScore(c.want(params, "base_score", 'S'), objective)
	attributes := c.want(learner, "attributes", '{')
	c.texts(attributes)
	c.featureNames(c.perFeature(learner.get("feature_names")))
	types := c.perFeature(learner.get("feature_types"))
	c.featureTypes(types)
	c.splitsSuitTypes(learner, types)

	booster := parts.Booster
	switch name := c.want(booster, "name", 'S'); {
	case name == nil:
	case name.text == "gblinear":
		c.linear(c.want(booster, "model", '{'))
		c.bestIteration(attributes, rounds{count: math.MaxInt}, 1) // it has no rounds to choose from
	case name.text == "gbtree":
		model := c.want(booster, "model", '{')
		c.forest(model, model.get("weight_drop"), attributes)
	case name.text == "dart":
		inner := c.want(booster, "gbtree", '{')
		if name := c.want(inner, "name", 'S'); name != nil && name.text != "gbtree" {
			c.fault(name.path(), `it must be "gbtree"`)
		}
		c.forest(c.want(inner, "model", '{'), c.member(booster, "weight_drop"), attributes)
	default:
		c.fault(name.path(), "%s is not gbtree, dart or gblinear", quote(name.text))
	}
}

// shape records the numbers of features and outputs, and returns the number of
// classes.
func (c *checker) shape(params *value) int {
	c.features, _ = c.count(c.member(params, "num_feature"), 1, math.MaxUint32)
	c.count(params.get("boost_from_average"), 0, 1)
	classes, ok := c.count(c.member(params, "num_class"), 0, math.MaxInt32)
	targets := 1
	if given := params.get("num_target"); given != nil {
		targets, _ = c.count(given, 1, math.MaxInt32)
	}
	switch {
	case classes > 1 && targets > 1:
		c.fault(params.under("num_target"), "a model cannot have both several classes and several targets")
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

func (c *checker) baseScore(v *value, objective objective) {
	if v == nil {
		return
	}
	scores := []string{v.text}
	if strings.HasPrefix(v.text, "[") && strings.HasSuffix(v.text, "]") {
		if c.version != 0 && c.version < vectorBaseScore {
			c.fault(v.path(), "before 3.1, XGBoost reads one number here, and no list")
		}
		scores = strings.Split(v.text[1:len(v.text)-1], ",")
	}
	if len(scores) > 1 && c.outputs > 0 && len(scores) != c.outputs {
		c.fault(v.path(), "it has %d numbers, and must have 1, or %d: one for each output", len(scores), c.outputs)
	}
	for _, text := range scores {
		score, ok := parseFloat(strings.TrimSpace(text))
		certain := score == 0 || score == 1
		switch {
		case !ok:
			c.fault(v.path(), "%s is not a finite 32-bit number", quote(text))
		case objective.link == logit && (score < 0 || score > 1 || certain && c.version < certainBaseScore):
			c.fault(v.path(), "%s is not between 0 and 1: for this objective it is a probability", text)
		case objective.link == logarithm && score <= 0:
			c.fault(v.path(), "%s is not above 0: this objective takes its logarithm", text)
		}
	}
}

// perFeature checks that a list is empty or has a string for each feature, and returns
// the strings.
func (c *checker) perFeature(v *value) []*value {
	if c.is(v, '[') == nil || v.length == 0 {
		return nil
	}
	if c.features > 0 {
		c.hasLength(v, c.features, "one for each of num_feature, unless it is empty")
	}
	if len(v.numbers) > 0 {
		c.fault(v.path(), "XGBoost needs only strings here")
	}
	return slices.DeleteFunc(v.items, func(item *value) bool { return c.is(item, 'S') == nil })
}

func (c *checker) featureNames(names []*value) {
	taken := map[string]bool{}
	for _, name := range names {
		if taken[name.text] {
			c.fault(name.path(), "%s names two features, so that no data can match the model", quote(name.text))
		}
		if strings.ContainsAny(name.text, "[]<") {
			c.faultIfEdited(name.path(), "%s has [, ] or <, which Python's DMatrix refuses in a name", quote(name.text))
		}
		taken[name.text] = true
	}
}

func (c *checker) featureTypes(types []*value) {
	for _, t := range types {
		if !slices.Contains([]string{"float", "int", "i", "q", "c"}, t.text) {
			c.fault(t.path(), "%s is not float, int, i, q or c", quote(t.text))
		}
	}
}

func (c *checker) linear(model *value) {
	if rounds := model.get("boosted_rounds"); rounds != nil && (kindOf(rounds.marker) != integers || rounds.number < 0) {
		c.fault(rounds.path(), "XGBoost needs a count here")
	}
	weights := c.numbers(c.member(model, "weights"), floats, 'd', untyped)
	if c.features == 0 || c.outputs == 0 {
		return
	}
	if c.hasLength(weights, (c.features+1)*c.outputs, "for each output, a weight for each feature, and a bias") {
		c.finite(weights, 0, weights.length, "a weight")
	}
}
