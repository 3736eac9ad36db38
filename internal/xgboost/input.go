// This file reads the input of a prediction from FEATURE=VALUE arguments.

package xgboost

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/text/nearest"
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
