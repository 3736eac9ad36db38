// This file is bgvfs explain: it reads the input of a prediction from FEATURE=VALUE arguments, and
// writes the prediction as rows.

package xgboost

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/text/nearest"
	"bgvfs/internal/text/row"
)

// namesInHint is how many names an error lists when none is near to the name that was given.
const namesInHint = 8

// Input is a row of data, by the number of each feature. A category is given by its code.
// A feature is missing if it is absent or NaN.
type Input map[int]float32

func (in Input) value(feature int) (value float32, present bool) {
	value, present = in[feature]
	return value, present && !math.IsNaN(float64(value))
}

// ParseInput reads arguments of the form FEATURE=VALUE. The error for an unknown feature or
// category offers the nearest names.
func (m *Model) ParseInput(arguments []string) (Input, error) {
	numbers := m.FeatureNumbers()
	in := Input{}
	for _, argument := range arguments {
		feature, text, err := m.cutArgument(argument, numbers)
		if err != nil {
			return nil, err
		}
		if _, given := in[feature]; given {
			return nil, fmt.Errorf("the feature %q is given twice", m.featureName(feature))
		}
		if in[feature], err = m.parseValue(feature, text); err != nil {
			return nil, err
		}
	}
	return in, nil
}

// cutArgument splits FEATURE=VALUE. Both parts may hold an equals sign, as the one-hot
// feature city=Paris does, so the longest name of a feature wins.
func (m *Model) cutArgument(argument string, numbers map[string]int) (feature int, value string, err error) {
	for end := strings.LastIndexByte(argument, '='); end >= 0; end = strings.LastIndexByte(argument[:end], '=') {
		if feature, found := numbers[argument[:end]]; found {
			return feature, argument[end+1:], nil
		}
	}
	name, value, found := strings.Cut(argument, "=")
	if !found {
		return 0, "", fmt.Errorf("%q has no value: write FEATURE=VALUE", argument)
	}
	digits, isNumbered := strings.CutPrefix(name, "f")
	number, err := strconv.ParseUint(digits, 10, 32)
	switch {
	case isNumbered && err == nil && int(number) < m.features:
		return int(number), value, nil
	case len(m.names) == 0:
		return 0, "", fmt.Errorf("the model has no feature %q: it stores no names, so write f0 to f%d", name, max(m.features-1, 0))
	}
	return 0, "", fmt.Errorf("the model has no feature %q: %s", name, offerNames(name, m.names))
}

// parseValue returns NaN for a missing value.
func (m *Model) parseValue(feature int, text string) (float32, error) {
	categories := m.Feature(feature).Categories
	if code := slices.Index(categories, text); code >= 0 {
		return float32(code), nil
	}
	name := m.featureName(feature)
	value, err := parseNumber(text)
	switch {
	case math.IsNaN(float64(value)):
		return value, nil
	case len(categories) > 0:
		return 0, fmt.Errorf("the feature %q has no category %q: %s", name, text, offerNames(text, categories))
	case m.Feature(feature).Type == "c" && (err != nil || value < 0 || !isWhole(float64(value))):
		return 0, fmt.Errorf("the model stores no names for the categories of %q: give a code from 0 up, and not %q", name, text)
	case err != nil:
		return 0, fmt.Errorf("the value %q of the feature %q %w", text, name, err)
	}
	return value, nil
}

// parseNumber rounds to double precision and then to single precision, as a number does on
// its way through Python to XGBoost.
func parseNumber(text string) (float32, error) {
	switch strings.ToLower(text) {
	case "":
		return float32(math.NaN()), nil
	case "true":
		return 1, nil
	case "false":
		return 0, nil
	}
	double, err := strconv.ParseFloat(text, 64)
	value := float32(double)
	switch {
	case math.IsInf(float64(value), 0):
		return 0, errors.New("is too large for XGBoost")
	case err != nil:
		return 0, errors.New("is not a number")
	}
	return value, nil
}

// offerNames words the names that are nearest to an unknown name or, if none is near, the first names.
func offerNames(unknown string, names []string) string {
	near := nearest.To(unknown)
	for _, name := range names {
		near.Offer(name)
	}
	quoted := func(names []string, separator string) []byte {
		return appendJoined(nil, names, separator, strconv.AppendQuote)
	}
	switch {
	case len(near.Found) > 0:
		return fmt.Sprintf("did you mean %s?", quoted(near.Best(), " or "))
	case len(names) > namesInHint:
		return fmt.Sprintf("it has %s and %d more", quoted(names[:namesInHint], ", "), len(names)-namesInHint)
	}
	return fmt.Sprintf("it has %s", quoted(names, ", "))
}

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
