package xgboost

import (
	"strconv"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/plain"
)

const (
	maxCategoryName = 60
	categoryLine    = 40 // bytes, after which a label's line is broken
)

// readCategoryNames returns the names of each feature's categories, by code.
// XGBoost saves them from 3.1 on, if it was trained on a data frame.
func readCategoryNames(features object) [][]string {
	all := make([][]string, len(features.Values))
	for i, v := range features.Values {
		if feature := features.members(v); feature.has("offsets") {
			all[i] = textCategories(feature)
		} else {
			all[i] = scalars(feature, "values", "a number", func(t *ubjson.Token) (string, bool) {
				return plain.Cut(string(t.AppendText(nil)), maxCategoryName), isNumber(t)
			})
		}
	}
	return all
}

func textCategories(feature object) (names []string) {
	text := scalars(feature, "values", "a byte", func(t *ubjson.Token) (byte, bool) { return byte(t.Int), isNumber(t) })
	offsets := feature.integers("offsets")
	for i := 1; i < len(offsets); i++ {
		start, end := offsets[i-1], offsets[i]
		if start < 0 || start > end || end > len(text) {
			feature.fail("the offsets of category names are out of range")
			return nil
		}
		names = append(names, plain.Cut(string(text[start:end]), maxCategoryName))
	}
	return names
}

func (m *Model) categoryName(feature, code int) string {
	if feature < len(m.categoryNames) && code >= 0 && code < len(m.categoryNames[feature]) {
		return m.categoryNames[feature][code]
	}
	return strconv.Itoa(code)
}

func (m *Model) appendCategories(label []byte, feature int, codes []int) []byte {
	lineStart := 0
	for i, code := range codes {
		switch {
		case i == 0:
		case len(label)-lineStart >= categoryLine:
			label = append(label, ",\n"...)
			lineStart = len(label)
		default:
			label = append(label, ", "...)
		}
		label = append(label, m.categoryName(feature, code)...)
	}
	return label
}
