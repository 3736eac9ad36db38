package xgboost

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"bgvfs/internal/outline"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/xgboost/layout"
)

const (
	maxCategoryName = 60 // in a picture
	categoryLine    = 40 // bytes, after which a label's line is broken
)

// Feature is what a model stores about one of its inputs. Any part may be missing.
type Feature struct {
	Type string
	// Categories has the name of each category, by code. XGBoost saves them from 3.1 on, if it was
	// trained on a data frame.
	Categories []string
	// IsUncertain tells that the model does not say for certain where those names end.
	IsUncertain bool
}

// NumFeatures returns the number of features that the model declares.
func (m *Model) NumFeatures() int { return m.features }

// Feature returns what the model stores about a feature.
func (m *Model) Feature(feature int) (f Feature) {
	if feature < len(m.categories) {
		f = m.categories[feature]
	}
	if feature < len(m.types) {
		f.Type = m.types[feature]
	}
	return f
}

// FeatureNumbers returns the number of each feature that has a name.
func (m *Model) FeatureNumbers() map[string]int {
	numbers := make(map[string]int, len(m.names))
	for feature, name := range m.names {
		numbers[name] = feature
	}
	return numbers
}

// HasFeature reports whether the model has a feature with this name.
func (m *Model) HasFeature(name string) bool { return slices.Contains(m.names, name) }

// Names returns the model's feature names or category names, if the column holds such
// names.
func (m *Model) Names(c Column) (names []string) {
	switch c {
	case ColumnFeature:
		names = m.names
	case ColumnCategories:
		for _, feature := range m.categories {
			names = append(names, feature.Categories...)
		}
	}
	return names
}

// NamedCategories returns the names of each feature's categories. It is empty if the model stores none.
func (m *Model) NamedCategories() []Feature { return m.categories }

// Unnamed returns a copy of the model that calls features by their numbers. It calls categories by their
// codes too, except in the features for which keepsCategories is true.
func (m *Model) Unnamed(keepsCategories func(feature int) bool) *Model {
	unnamed := *m
	unnamed.names = nil
	unnamed.categories = make([]Feature, len(m.categories))
	for feature, names := range m.categories {
		if keepsCategories(feature) {
			unnamed.categories[feature] = names
		}
	}
	return &unnamed
}

// FeatureName returns a feature's name, or f and its number if it has none.
func (m *Model) FeatureName(feature int) string {
	if feature < len(m.names) {
		return m.names[feature]
	}
	return "f" + strconv.Itoa(feature)
}

func (m *Model) categoryName(feature, code int) string {
	if names := m.Feature(feature).Categories; code >= 0 && code < len(names) {
		return names[code]
	}
	return strconv.Itoa(code)
}

// readCategories reads an element of cats.enc.
func readCategories(f *verifier, column *outline.Value, version []int) (feature Feature) {
	if column.Get("offsets") == nil {
		feature.Categories = f.list(column.Get("values"), numberKinds, "a number").Texts
	} else {
		feature = textCategories(f, column, version)
	}
	cutLong(feature.Categories)
	return feature
}

func cutLong(names []string) {
	for i, name := range names {
		names[i] = plain.Cut(name, maxName)
	}
}

// CutCategories divides the names of a feature whose categories are strings. They are stored as
// one run of bytes, with the offset at which each name starts. It reports whether the offsets are in range.
func CutCategories[Byte byte | float64](text []Byte, offsets []int) (names [][]Byte, ok bool) {
	if len(offsets) > 0 && (!slices.IsSorted(offsets) || offsets[0] < 0 || offsets[len(offsets)-1] > len(text)) {
		return nil, false
	}
	for i := 1; i < len(offsets); i++ {
		names = append(names, text[offsets[i-1]:offsets[i]])
	}
	return names, true
}

func textCategories(f *verifier, column *outline.Value, version []int) (feature Feature) {
	var text []byte
	for _, n := range f.list(column.Get("values"), numberKinds, "a byte").Numbers {
		text = append(text, byte(int(n)))
	}
	offsets := f.integers(column.Get("offsets")).Ints()
	names, ok := CutCategories(text, offsets)
	if !ok {
		f.fail("the offsets of category names are out of range")
		return Feature{IsUncertain: true}
	}
	// A newer XGBoost that loads and saves an older model keeps offsets that count
	// characters. The only sign of that is a name that ends inside a character.
	splitsCharacter := slices.ContainsFunc(names, func(name []byte) bool { return !utf8.Valid(name) })
	if !layout.CountsBytes(version) || splitsCharacter {
		converted := inBytes(text, offsets)
		feature.IsUncertain = splitsCharacter || !slices.Equal(converted, offsets)
		names, _ = CutCategories(text, converted)
	}
	for _, name := range names {
		feature.Categories = append(feature.Categories, string(name))
	}
	return feature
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

// QuoteCategory puts a name that holds a comma in quotes, so that it is not read as two
// names of a list.
func QuoteCategory(name string) string {
	if strings.Contains(name, ",") {
		return strconv.Quote(name)
	}
	return name
}

// AppendEscapedCategory appends a name for nodes.tsv. It escapes commas too, so that a
// script can split a list at every comma.
func AppendEscapedCategory(dst []byte, name string) []byte {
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
		label = append(label, QuoteCategory(plain.Cut(m.categoryName(feature, code), maxCategoryName))...)
	}
	return label
}
