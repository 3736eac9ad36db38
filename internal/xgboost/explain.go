// This file writes a prediction as the rows of bgvfs explain.

package xgboost

import (
	"fmt"
	"strconv"

	"bgvfs/internal/text/row"
)

// Explain returns the rows that show how the model came to a prediction.
func (m *Model) Explain(p *Prediction) (out []byte) {
	for n, path := range p.Paths {
		out = m.appendPath(out, strconv.Itoa(n), path)
	}
	for _, t := range p.Terms {
		fields := []string{"term", m.featureName(t.Feature), floatText(t.Value), floatText(t.Coefficient), floatText(t.Product)}
		out = row.AppendDetailed(out, fields, outputDetail(t.Output))
	}
	for output, margin := range p.Margins {
		details := []row.Detail{{Key: "base", Value: floatText(p.Base[output])}}
		if p.Bias != nil {
			details = append(details, row.Detail{Key: "bias", Value: floatText(p.Bias[output])})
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

// Caveats returns what a reader of a prediction's rows must also be told.
func (m *Model) Caveats(p *Prediction) (caveats []string) {
	if len(p.Paths) < len(m.Trees) {
		caveats = append(caveats, fmt.Sprintf("stopped at best_iteration, after %d of %d trees, as the scikit-learn interface does; "+
			"--all-trees predicts as Booster.predict does", len(p.Paths), len(m.Trees)))
	}
	if p.Values == nil {
		caveats = append(caveats, fmt.Sprintf("the objective %.100q is unknown, so there is only a margin, "+
			"which starts from the base score as it is saved", m.objective))
	}
	return caveats
}

func (m *Model) appendPath(out []byte, tree string, path Path) []byte {
	for _, s := range path.Steps {
		fields := []string{"step", tree, strconv.Itoa(s.Node), m.testText(s), string(s.Way)}
		out = row.AppendDetailed(out, fields, row.Detail{Key: "value", Value: m.valueText(s)})
	}
	for offset, value := range path.Values {
		fields := []string{"leaf", tree, strconv.Itoa(path.Leaf), floatText(value), floatText(path.Weight)}
		out = row.AppendDetailed(out, fields, outputDetail(path.Output+offset))
	}
	return out
}

func (m *Model) testText(s Step) string {
	if !s.IsCategorical {
		return m.featureName(s.Feature) + "<" + floatText(s.Threshold)
	}
	names := appendJoined(nil, s.Categories, listSeparator, func(dst []byte, code int) []byte {
		return append(dst, quoteCategory(m.categoryName(s.Feature, code))...)
	})
	return m.featureName(s.Feature) + " in {" + string(names) + "}"
}

func (m *Model) valueText(s Step) string {
	switch {
	case s.Way == WayMissing:
		return ""
	case s.IsCategorical && isWhole(float64(s.Value)):
		return m.categoryName(s.Feature, int(s.Value))
	}
	return floatText(s.Value)
}

func outputDetail(output int) row.Detail {
	return row.Detail{Key: "output", Value: strconv.Itoa(output)}
}

func floatText(f float32) string { return string(appendShortest(nil, f)) }
