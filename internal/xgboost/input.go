// This file reads the input of a prediction, from FEATURE=VALUE arguments and from a row of a CSV file.

package xgboost

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"bgvfs/internal/text/nearest"
	"bgvfs/internal/text/sheet"
)

const (
	// namesInHint is how many names an error lists when none is near to the name that was given.
	namesInHint = 8
	// maxColumns keeps a small file from claiming enough features to exhaust memory.
	maxColumns = 1 << 20
)

// Input is a row of data, by the number of each feature. A category is given by its code.
// A feature is missing if it is absent or NaN.
type Input map[int]float32

func (in Input) value(feature int) (value float32, present bool) {
	value, present = in[feature]
	return value, present && !math.IsNaN(float64(value))
}

var notANumber = float32(math.NaN())

// InputReader collects an Input. The error for an unknown feature or category offers the nearest names.
type InputReader struct {
	Input    Input
	Warnings []string

	model  *Model
	marker float32
}

// NewInputReader returns a reader that takes a marker for a missing value. The marker is a number, or "".
func (m *Model) NewInputReader(marker string) *InputReader {
	r := &InputReader{Input: Input{}, model: m, marker: notANumber}
	if number, err := strconv.ParseFloat(marker, 64); err == nil {
		r.marker = float32(number)
	}
	return r
}

// ReadArguments reads arguments of the form FEATURE=VALUE.
func (r *InputReader) ReadArguments(arguments []string) error {
	numbers := r.model.FeatureNumbers()
	for _, argument := range arguments {
		feature, text, err := r.model.cutArgument(argument, numbers)
		if err != nil {
			return err
		}
		if _, given := r.Input[feature]; given {
			return fmt.Errorf("the feature %q is given twice", r.model.FeatureName(feature))
		}
		if err := r.read(feature, text, sheet.Marks{}); err != nil {
			return err
		}
	}
	return nil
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

// ReadCSV reads the features that are not given yet from a row of a file. See [sheet.ReadRow].
func (r *InputReader) ReadCSV(file io.Reader, number int) error {
	m := r.model
	if m.features > maxColumns {
		return fmt.Errorf("the model has %d features, and the limit for a CSV file is %d", m.features, maxColumns)
	}
	columns := make([]sheet.Column, m.features)
	for feature := range columns {
		_, isGiven := r.Input[feature]
		columns[feature] = sheet.Column{Name: m.FeatureName(feature), IsNumeric: !m.Feature(feature).isCategorical(), IsGiven: isGiven}
	}
	row, err := sheet.ReadRow(file, columns, number)
	switch {
	case errors.Is(err, sheet.ErrNoHeader) && len(m.names) == 0:
		return fmt.Errorf("the model stores no names, so the header must call its features f0 to f%d", m.features-1)
	case errors.Is(err, sheet.ErrNoHeader):
		return fmt.Errorf("%w: %s", err, offerNames("", m.names))
	case err != nil:
		return err
	}
	r.Warnings = append(r.Warnings, row.Warnings...)
	for _, feature := range slices.Sorted(maps.Keys(row.Cells)) {
		if err := r.read(feature, row.Cells[feature], row.Marks); err != nil {
			return fmt.Errorf("line %d: %w", row.Line, err)
		}
		if _, present := r.Input.value(feature); present && !columns[feature].IsNumeric && len(m.Feature(feature).Categories) == 0 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("the model stores no names for the categories of %q, so %q is taken for a code, as pandas' cat.codes has it",
				columns[feature].Name, row.Cells[feature]))
		}
	}
	return nil
}

func (f Feature) isCategorical() bool { return f.Type == "c" || len(f.Categories) > 0 }

// read rounds a number to double precision and then to single precision, as it is rounded on its way
// through Python to XGBoost.
func (r *InputReader) read(feature int, text string, marks sheet.Marks) error {
	name := r.model.FeatureName(feature)
	stored := r.model.Feature(feature)
	double, err := marks.Number(text)
	value := float32(double)
	code := categoryNamed(stored.Categories, text, marks)
	switch {
	case code >= 0:
		value = float32(code)
		if sheet.IsMissing(text) {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%q is taken for that category of %q; if it means a missing value, add %q", text, name, name+"=nan"))
		}
	case sheet.IsMissing(text), err == nil && value == r.marker && len(stored.Categories) == 0:
		value = notANumber
	case len(stored.Categories) > 0:
		return fmt.Errorf("the feature %q has no category %q%s: %s", name, text, sheet.EncodingHint(text), offerNames(text, stored.Categories))
	case stored.isCategorical() && (err != nil || value < 0 || !isWhole(double)):
		return fmt.Errorf("the model stores no names for the categories of %q: give a code from 0 up, and not %q", name, text)
	case err != nil:
		return fmt.Errorf("the value %q of the feature %q %w", text, name, err)
	case math.IsInf(float64(value), 0):
		return fmt.Errorf("the value %q of the feature %q is too large for XGBoost", text, name)
	}
	if value == r.marker { // XGBoost compares the code of a category with the marker too.
		value = notANumber
	}
	r.Input[feature] = value
	return nil
}

// categoryNamed returns the code of the category that a text stands for, or -1. If no name is the text
// itself, one name may be the same text or number in another spelling. pandas writes the category 2 as
// 2.0 in a column that has a missing value.
func categoryNamed(names []string, text string, marks sheet.Marks) int {
	if code := slices.Index(names, text); code >= 0 {
		return code
	}
	tidied := norm.NFC.String(strings.TrimSpace(text))
	number, err := marks.Number(text)
	isNumber := err == nil && math.Abs(number) < 1<<53 // Larger integers that differ may be the same float.
	isAlike := func(name string) bool {
		if norm.NFC.String(strings.TrimSpace(name)) == tidied {
			return true
		}
		if !isNumber {
			return false
		}
		ofName, err := sheet.Marks{}.Number(name)
		return err == nil && ofName == number
	}
	code := slices.IndexFunc(names, isAlike)
	if code >= 0 && slices.ContainsFunc(names[code+1:], isAlike) {
		return -1
	}
	return code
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
