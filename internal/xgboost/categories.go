package xgboost

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/xgboost/layout"
)

const (
	maxCategoryName = 60 // in a picture
	categoryLine    = 40 // bytes, after which a label's line is broken
)

// readCategoryNames returns the names of each feature's categories, by code.
// XGBoost saves them from 3.1 on, if it was trained on a data frame.
func readCategoryNames(features object, version []int) [][]string {
	all := make([][]string, len(features.Values))
	for i, v := range features.Values {
		if feature := features.members(v); feature.has("offsets") {
			all[i] = textCategories(feature, version)
		} else {
			all[i] = scalars(feature, "values", "a number", func(t *ubjson.Token) (string, bool) {
				return plain.Cut(string(t.AppendText(nil)), maxName), isNumber(t)
			})
		}
	}
	return all
}

// textCategories returns the names of a feature whose categories are strings. They are
// stored as one run of bytes, with the offset at which each name starts.
func textCategories(feature object, version []int) []string {
	text := scalars(feature, "values", "a byte", func(t *ubjson.Token) (byte, bool) { return byte(t.Int), isNumber(t) })
	offsets := feature.integers("offsets")
	if len(offsets) == 0 {
		return nil
	}
	if !slices.IsSorted(offsets) || offsets[0] < 0 || offsets[len(offsets)-1] > len(text) {
		feature.fail("the offsets of category names are out of range")
		return nil
	}
	names := cutNames(text, offsets)
	// A newer XGBoost that loads and saves an older model keeps offsets that count
	// characters. The only sign of that is a name that ends inside a character.
	splitsCharacter := slices.ContainsFunc(names, func(name string) bool { return !utf8.ValidString(name) })
	if !layout.CountsBytes(version) || splitsCharacter {
		names = cutNames(text, inBytes(text, offsets))
	}
	for i, name := range names {
		names[i] = plain.Cut(name, maxName)
	}
	return names
}

// inBytes converts rising offsets from characters to bytes. It leaves out the offsets
// that lie beyond the last whole character of text.
func inBytes(text []byte, offsets []int) (converted []int) {
	at := 0
	characters := 0
	for _, offset := range offsets {
		for ; characters < offset; characters++ {
			if !utf8.FullRune(text[at:]) {
				return converted
			}
			_, size := utf8.DecodeRune(text[at:])
			at += size
		}
		converted = append(converted, at)
	}
	return converted
}

func cutNames(text []byte, offsets []int) (names []string) {
	for i := 1; i < len(offsets); i++ {
		names = append(names, string(text[offsets[i-1]:offsets[i]]))
	}
	return names
}

func (m *Model) categoryName(feature, code int) string {
	if feature < len(m.categoryNames) && code >= 0 && code < len(m.categoryNames[feature]) {
		return m.categoryNames[feature][code]
	}
	return strconv.Itoa(code)
}

// quoteCategory puts a name that holds a comma in quotes, so that it is not read as two
// names of a list.
func quoteCategory(name string) string {
	if strings.Contains(name, ",") {
		return strconv.Quote(name)
	}
	return name
}

// appendEscapedCategory appends a name for nodes.tsv. It escapes commas too, so that a
// script can split a list at every comma.
func appendEscapedCategory(dst []byte, name string) []byte {
	for {
		before, after, hasComma := strings.Cut(name, ",")
		dst = plain.AppendEscaped(dst, before)
		if !hasComma {
			return dst
		}
		dst = append(dst, `\x2c`...)
		name = after
	}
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
		label = append(label, quoteCategory(plain.Cut(m.categoryName(feature, code), maxCategoryName))...)
	}
	return label
}
