// This file writes a prediction as the rows of bgvfs explain.

package xgboost

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"bgvfs/internal/text/row"
)

// AppendWay appends the rows that show the way of an input through each tree, or the terms of a linear model.
func (m *Model) AppendWay(out []byte, p *Prediction) []byte {
	for n, path := range p.Paths {
		out = m.appendPath(out, strconv.Itoa(n), path, p.Input)
	}
	for _, t := range p.Terms {
		fields := []string{"term", m.FeatureName(t.Feature), floatText(t.Value), floatText(t.Coefficient), floatText(t.Product)}
		out = row.AppendDetailed(out, fields, outputDetail(t.Output))
	}
	return out
}

// AppendOutcome appends the rows of the contributions, the margins and the prediction.
func (m *Model) AppendOutcome(out []byte, p *Prediction) []byte {
	for _, part := range p.Contributions.largestFirst() {
		fields := []string{"contribution", m.FeatureName(part.Feature), floatText(float32(p.Contributions[part]))}
		out = row.AppendDetailed(out, fields, m.valueDetail(p.Input, part.Feature), outputDetail(part.Output))
	}
	for output, margin := range p.Margins {
		details := []row.Detail{{Key: "base", Value: floatText(p.Base[output])}}
		if p.Bias != nil {
			details = append(details, row.Detail{Key: "bias", Value: floatText(float32(p.Bias[output]))})
		}
		out = row.AppendDetailed(out, []string{"margin", strconv.Itoa(output), floatText(margin)}, details...)
	}
	for output, value := range p.Values {
		label := strconv.Itoa(output)
		if len(p.Values) < len(p.Margins) { // The value is a class, which all outputs decide together.
			label = row.None
		}
		out = row.Append(out, "prediction", label, floatText(value))
	}
	return out
}

// largestFirst returns the parts whose contribution is not 0.
func (c Contributions) largestFirst() (parts []Part) {
	for part, contribution := range c {
		if contribution != 0 {
			parts = append(parts, part)
		}
	}
	slices.SortFunc(parts, func(a, b Part) int {
		return cmp.Or(cmp.Compare(math.Abs(c[b]), math.Abs(c[a])), a.Output-b.Output, a.Feature-b.Feature)
	})
	return parts
}

// Caveats returns what a reader of a prediction's rows must also be told.
func (m *Model) Caveats(p *Prediction) (caveats []string) {
	if len(p.Paths) < len(m.Trees) {
		caveats = append(caveats, fmt.Sprintf("stopped at best_iteration, after %d of %d trees, as the scikit-learn interface does; "+
			"--all-trees predicts as Booster.predict does", len(p.Paths), len(m.Trees)))
	}
	if p.Contributions == nil {
		caveats = append(caveats, "there are no contributions, as they need a finite cover from 0 up for each node")
	}
	if p.Values == nil {
		caveats = append(caveats, fmt.Sprintf("the objective %.100q is unknown, so there is only a margin, "+
			"which starts from the base score as it is saved", m.objective))
	}
	return caveats
}

func (m *Model) appendPath(out []byte, tree string, path Path, in Input) []byte {
	for _, s := range path.Steps {
		fields := []string{"step", tree, strconv.Itoa(s.Node), m.testText(s), string(s.Way)}
		out = row.AppendDetailed(out, fields, m.valueDetail(in, s.Feature))
	}
	for offset, value := range path.Values {
		fields := []string{"leaf", tree, strconv.Itoa(path.Leaf), floatText(value), floatText(path.Weight)}
		out = row.AppendDetailed(out, fields, outputDetail(path.Output+offset))
	}
	return out
}

func (m *Model) testText(s Step) string {
	if !s.IsCategorical {
		return m.FeatureName(s.Feature) + "<" + floatText(s.Threshold)
	}
	names := appendJoined(nil, s.Categories, listSeparator, func(dst []byte, code int) []byte {
		return append(dst, QuoteCategory(m.categoryName(s.Feature, code))...)
	})
	return m.FeatureName(s.Feature) + " in {" + string(names) + "}"
}

// valueDetail is empty for a missing value.
func (m *Model) valueDetail(in Input, feature int) row.Detail {
	detail := row.Detail{Key: "value"}
	switch value, present := in.value(feature); {
	case !present:
	case m.Feature(feature).isCategorical() && isWhole(float64(value)):
		detail.Value = m.categoryName(feature, int(value))
	default:
		detail.Value = floatText(value)
	}
	return detail
}

func outputDetail(output int) row.Detail {
	return row.Detail{Key: "output", Value: strconv.Itoa(output)}
}

func floatText(f float32) string { return string(appendShortest(nil, f)) }
