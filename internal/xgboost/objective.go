// This file has the two conversions that each of XGBoost's objectives defines. The saved base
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

// link converts between predictions and margins. Each slice has a value for each output, but
// the prediction of multi:softmax is a single class. No function changes its argument.
type link struct {
	toMargins, toPredictions func([]float32) []float32
	// baseMargin says in words what toMargins makes of the base score.
	baseMargin string
}

// linkOf returns the link of an objective. An unknown objective gets a link that changes nothing.
func linkOf(objective string) (l link, known bool) {
	same := slices.Clone[[]float32]
	const unchanged = "the base score"
	switch objective {
	case "reg:squarederror", "reg:linear", "reg:squaredlogerror", "reg:pseudohubererror", "reg:absoluteerror",
		"binary:logitraw", "rank:pairwise", "rank:ndcg", "rank:map":
		return link{same, same, unchanged}, true
	case "binary:logistic", "reg:logistic":
		return link{forEach(logit), forEach(sigmoid), "ln(p / (1 - p)), where p is the base score"}, true
	case "count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft":
		return link{forEach(math.Log), forEach(math.Exp), "ln of the base score"}, true
	case "binary:hinge":
		return link{same, forEach(isPositive), unchanged}, true
	case "multi:softprob":
		return link{same, softmax, unchanged}, true
	case "multi:softmax":
		return link{same, largestClass, unchanged}, true
	case "reg:quantileerror":
		return link{same, sortedQuantiles, unchanged}, true
	case "reg:expectileerror":
		const stepwise = "the base score for the first output, and for each other the inverse softplus of its step from the one before"
		return link{expectileMargins, expectiles, stepwise}, true
	}
	return link{same, same, "unknown for this objective"}, false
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
