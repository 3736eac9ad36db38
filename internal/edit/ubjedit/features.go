package ubjedit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"bgvfs/internal/text/names"
	"bgvfs/internal/xgboost/layout"
)

// This file turns the names that the mount shows for features and categories into their numbers.

type features struct {
	count   int
	numbers map[string]int // by name
	types   []string
	// categories is cats.enc, which XGBoost saves from 3.1 if it was trained on a data frame.
	categories *value
	// countsBytes is false before XGBoost 3.3, whose offsets into category names count characters.
	countsBytes bool
}

func readFeatures(parts layout.Parts[*value]) features {
	f := features{
		count:      parts.FeatureCount.count(),
		numbers:    map[string]int{},
		types:      parts.Learner.get("feature_types").texts(),
		categories: parts.Model.get("cats").get("enc"),
	}
	for i, name := range parts.Learner.get("feature_names").texts() {
		f.numbers[name] = i
	}
	f.countsBytes = layout.CountsBytes(parts.Saved.get("version").integers())
	return f
}

// texts returns the strings of an array, which may be missing.
func (v *value) texts() (texts []string) {
	for i := 0; v != nil && i < v.length; i++ {
		texts = append(texts, v.at(i).text)
	}
	return texts
}

// integers returns the numbers of an array, which may be missing.
func (v *value) integers() (integers []int) {
	for i := 0; v != nil && i < len(v.numbers); i++ {
		integers = append(integers, int(v.numbers[i]))
	}
	return integers
}

func (f features) number(name string) (int, error) {
	if n, isKnown := f.numbers[name]; isKnown {
		return n, nil
	}
	name = strings.TrimSpace(name)
	if n, isKnown := f.numbers[name]; isKnown {
		return n, nil
	}
	if len(f.numbers) > 0 {
		return 0, fmt.Errorf("the model has no feature %.40q", name)
	}
	digits, hasPrefix := strings.CutPrefix(name, "f")
	if n, isNumber := names.Number(digits); hasPrefix && isNumber && n < f.count {
		return n, nil
	}
	return 0, fmt.Errorf("the model has no feature %.40q: they are f0 to f%d", name, f.count-1)
}

// codes returns the sorted codes of the categories that a list names. The list has a name on each
// line, or names that commas separate.
func (f features) codes(feature int, list string) ([]int, error) {
	known, err := f.categoryNames(feature)
	if err != nil {
		return nil, err
	}
	isLines := strings.Contains(list, "\n") || slices.Contains(known, list)
	var codes []int
	for _, name := range splitList(list, isLines) {
		if !isLines {
			name = strings.TrimSpace(name)
		}
		code, isKnown := names.Number(name)
		if len(known) > 0 {
			code = slices.Index(known, name)
			isKnown = code >= 0
		}
		if !isKnown {
			return nil, fmt.Errorf("the feature has no category %.40q", name)
		}
		codes = append(codes, code)
	}
	if len(codes) == 0 {
		return nil, errors.New("a split needs at least one category")
	}
	slices.Sort(codes)
	return slices.Compact(codes), nil
}

// categoryNames returns the names of a feature's categories by code, or none if the model has none.
func (f features) categoryNames(feature int) (known []string, err error) {
	if f.categories == nil || feature < 0 || feature >= f.categories.length {
		return nil, nil
	}
	column := f.categories.at(feature)
	values := column.get("values").integers()
	if column.get("offsets") == nil {
		for _, n := range values {
			known = append(known, strconv.Itoa(n))
		}
		return known, nil
	}
	text := make([]byte, len(values))
	for i, b := range values {
		text[i] = byte(b)
	}
	errUnsure := errors.New("the model does not say for certain where its category names end: set the tree's categories below data/")
	offsets := column.get("offsets").integers()
	for i := 1; i < len(offsets); i++ {
		if offsets[i-1] < 0 || offsets[i-1] > offsets[i] || offsets[i] > len(text) {
			return nil, errUnsure
		}
		name := string(text[offsets[i-1]:offsets[i]])
		if !utf8.ValidString(name) || !f.countsBytes && utf8.RuneCountInString(name) != len(name) {
			return nil, errUnsure
		}
		known = append(known, name)
	}
	return known, nil
}
