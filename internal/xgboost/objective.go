// This file has XGBoost's objectives, and the two conversions that each defines. The saved base
// score is in the units of a prediction, and the first conversion (ProbToMargin in XGBoost's
// src/objective) turns it into a margin. The second (PredTransform) turns the final margins
// into the prediction. Both follow XGBoost 3.4, which computes in single precision.

package xgboost

import (
	"math"
	"slices"
)

// epsilon is XGBoost's kRtEps.
const epsilon = 1e-6

// Link converts between predictions and margins. Each slice has a value for each output, but
// the prediction of multi:softmax is a single class. No function changes its argument.
type Link struct {
	toMargins, toPredictions func([]float32) []float32
	// baseMargin says in words what toMargins makes of the base score.
	baseMargin string
}

const unchanged = "the base score"

var same = slices.Clone[[]float32]

// The links that limit the base score: to a probability, and to a positive number.
var (
	Logit     = &Link{forEach(logit), forEach(sigmoid), "ln(p / (1 - p)), where p is the base score"}
	Logarithm = &Link{forEach(math.Log), forEach(math.Exp), "ln of the base score"}
)

var (
	identity = &Link{same, same, unchanged}
	stepwise = &Link{
		expectileMargins, expectiles,
		"the base score for the first output, and for each other the inverse softplus of its step from the one before",
	}
)

// Objective is what a model was trained for.
type Objective struct {
	Link   *Link
	Params string // the key of the parameters that XGBoost needs for this objective
	Alphas string // the parameter that lists a quantile or an expectile for each output
}

// Objectives has all of XGBoost's objectives, by name.
var Objectives = map[string]Objective{
	"binary:hinge":         {Link: &Link{same, forEach(isPositive), unchanged}},
	"binary:logistic":      {Link: Logit},
	"binary:logitraw":      {Link: identity},
	"count:poisson":        {Link: Logarithm, Params: "poisson_regression_param"},
	"multi:softmax":        {Link: &Link{same, largestClass, unchanged}, Params: "softmax_multiclass_param"},
	"multi:softprob":       {Link: &Link{same, softmax, unchanged}, Params: "softmax_multiclass_param"},
	"rank:map":             {Link: identity},
	"rank:ndcg":            {Link: identity},
	"rank:pairwise":        {Link: identity},
	"reg:absoluteerror":    {Link: identity},
	"reg:expectileerror":   {Link: stepwise, Params: "expectile_loss_param", Alphas: "expectile_alpha"},
	"reg:gamma":            {Link: Logarithm},
	"reg:linear":           {Link: identity},
	"reg:logistic":         {Link: Logit},
	"reg:pseudohubererror": {Link: identity},
	"reg:quantileerror":    {Link: &Link{same, sortedQuantiles, unchanged}, Params: "quantile_loss_param", Alphas: "quantile_alpha"},
	"reg:squarederror":     {Link: identity},
	"reg:squaredlogerror":  {Link: identity},
	"reg:tweedie":          {Link: Logarithm, Params: "tweedie_regression_param"},
	"survival:aft":         {Link: Logarithm, Params: "aft_loss_param"},
	"survival:cox":         {Link: Logarithm},
}

// knownObjective returns the model's objective, as the release that saved the model has it. An unknown
// objective gets a link that changes nothing.
func (m *Model) knownObjective() (objective Objective, known bool) {
	objective, known = Objectives[m.objective]
	switch {
	case !known:
		objective.Link = &Link{same, same, "unknown for this objective"}
	case m.objective == "reg:quantileerror" && slices.Compare(m.version, []int{3, 4}) < 0: // It did not sort the quantiles.
		objective.Link = identity
	}
	return objective, known
}

func forEach(convert func(float64) float64) func([]float32) []float32 {
	return func(values []float32) []float32 {
		converted := make([]float32, len(values))
		for i, value := range values {
			converted[i] = float32(convert(float64(value)))
		}
		return converted
	}
}

// logit rounds the odds to single precision as XGBoost does, which matters for a probability near 1.
func logit(probability float64) float64 {
	bounded := min(max(float32(probability), epsilon), 1-epsilon)
	return -math.Log(float64(1/bounded - 1))
}

func sigmoid(margin float64) float64 { return 1 / (1 + math.Exp(-margin)) }

func isPositive(margin float64) float64 {
	if margin > 0 {
		return 1
	}
	return 0
}

func softmax(margins []float32) []float32 {
	largest := float64(slices.Max(margins))
	sum := 0.0
	for _, margin := range margins {
		sum += math.Exp(float64(margin) - largest)
	}
	return forEach(func(margin float64) float64 { return math.Exp(margin-largest) / sum })(margins)
}

func largestClass(margins []float32) []float32 {
	class := 0
	for i, margin := range margins {
		if margin > margins[class] {
			class = i
		}
	}
	return []float32{float32(class)}
}

// sortedQuantiles keeps a higher quantile from falling below a lower quantile.
func sortedQuantiles(margins []float32) []float32 { return slices.Sorted(slices.Values(margins)) }

// expectiles takes the first margin for the lowest expectile. Each later margin, made positive
// by the softplus function, is the gap to the next expectile.
func expectiles(margins []float32) []float32 {
	values := slices.Clone(margins)
	for i := 1; i < len(values); i++ {
		margin := float64(margins[i])
		gap := max(margin, 0) + math.Log1p(math.Exp(-math.Abs(margin)))
		values[i] = values[i-1] + (epsilon + float32(gap))
	}
	return values
}

// expectileMargins is the inverse of expectiles.
func expectileMargins(values []float32) []float32 {
	margins := slices.Clone(values)
	for i := 1; i < len(values); i++ {
		gap := float64(max(values[i]-values[i-1]-epsilon, epsilon))
		margins[i] = float32(gap + math.Log(-math.Expm1(-gap)))
	}
	return margins
}
