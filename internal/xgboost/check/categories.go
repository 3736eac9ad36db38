package check

import (
	"cmp"
	"maps"
	"slices"

	"bgvfs/internal/xgboost/layout"
)

// maxCategories is how many whole numbers a 32-bit float can tell apart.
const maxCategories = 1 << 24

func (c *checker) categoricalSplits(tree *value, n nodes) {
	if n.types == nil {
		return
	}
	listed := c.treeArray(tree, "categories_nodes")
	starts := c.treeArray(tree, "categories_segments")
	sizes := c.treeArray(tree, "categories_sizes")
	categories := c.treeArray(tree, "categories")
	var categorical []float64
	for node := range n.count {
		if c.within(n.types, node, 2, "type of split") && n.isCategorical(node) {
			categorical = append(categorical, float64(node))
		}
	}
	if listed == nil || categories == nil {
		return
	}
	if !slices.Equal(listed.numbers, categorical) {
		c.fault(listed.path(), "it must list, in order, the nodes whose split_type is 1")
	}
	for i := range categories.numbers {
		c.within(categories, i, maxCategories, "category")
	}
	const each = "one for each of categories_nodes"
	if !c.hasLength(starts, listed.length, each) || !c.hasLength(sizes, listed.length, each) {
		return
	}
	used := 0.0
	for i, size := range sizes.numbers {
		switch start := starts.numbers[i]; {
		case size < 1:
			c.fault(sizes.at(i), "a split needs at least one category")
		case start < 0 || start+size > float64(categories.length):
			c.fault(starts.at(i), "%.0f categories from %.0f are beyond the %d of categories", size, start, categories.length)
		case start != used:
			c.fault(starts.at(i), "it must be %.0f, the total of the categories_sizes before it", used)
		}
		used += size
	}
	if used < float64(categories.length) {
		c.fault(categories.path(), "its length is %d, but categories_sizes add up to %.0f, so XGBoost would ignore the rest", categories.length, used)
	}
}

// featureUse is a feature, and the kind of split that tests it.
type featureUse struct {
	feature     int
	categorical bool
}

// splitPlace names a split without keeping its tree in memory.
type splitPlace struct{ tree, node int }

func (c *checker) recordUse(n nodes, node int) {
	use := featureUse{int(n.features.numbers[node]), n.isCategorical(node)}
	if _, seen := c.uses[use]; !seen {
		c.uses[use] = splitPlace{n.features.parent.index, node}
	}
}

// splitsSuitTypes checks that the features of type c, and no others, have categorical splits.
func (c *checker) splitsSuitTypes(learner *value, types []*value) {
	uses := slices.SortedFunc(maps.Keys(c.uses), func(a, b featureUse) int { return cmp.Compare(a.feature, b.feature) })
	for _, use := range uses {
		at := c.uses[use]
		switch {
		case len(types) == 0 && use.categorical:
			c.faultIfEdited(learner.under("feature_types"), "get_dump fails without it, as node %d of tree %d is a categorical split", at.node, at.tree)
			return
		case use.feature < 0 || use.feature >= len(types) || use.categorical == (types[use.feature].text == "c"):
		case use.categorical:
			c.faultIfEdited(types[use.feature].path(), "it is not c, but node %d of tree %d splits the feature by category, so get_dump fails", at.node, at.tree)
		default:
			c.faultIfEdited(types[use.feature].path(), "it is c, but node %d of tree %d compares the feature with a threshold, so get_dump fails", at.node, at.tree)
		}
	}
}

// cats checks the tables that XGBoost uses, from 3.1, to turn the categories of its
// input into codes.
func (c *checker) cats(cats *value) {
	columns := c.want(cats, "enc", '[')
	segments := c.numbers(c.member(cats, "feature_segments"), integers, 'l', untyped)
	order := c.numbers(c.member(cats, "sorted_idx"), integers, 'l', untyped)
	if columns == nil || segments == nil || order == nil {
		return
	}
	if len(columns.numbers) > 0 {
		c.fault(columns.path(), "XGBoost needs only objects here")
		return
	}
	if columns.length > 0 && c.features > 0 {
		c.hasLength(columns, c.features, "one for each of num_feature, unless it is empty")
	}
	var all [][][]float64
	wantSegments := []float64{0}
	total := 0
	for _, column := range columns.items {
		names, ok := c.categoryNames(c.is(column, '{'))
		if !ok {
			return
		}
		all = append(all, names)
		total += len(names)
		wantSegments = append(wantSegments, float64(total))
	}
	if columns.length+segments.length > 0 && !slices.Equal(segments.numbers, wantSegments) {
		c.fault(segments.path(), "it must be 0, and then the running total of the categories in enc")
	}
	if !c.hasLength(order, total, "one for each category in enc") {
		return
	}
	for feature, names := range all {
		first := int(wantSegments[feature])
		if !sorts(order.numbers[first:first+len(names)], names) {
			c.fault(order.at(first), "from here it must list the categories of enc[%d] in sorted order, as XGBoost searches them", feature)
		}
	}
}

// categoryNames returns the name of each category of a feature, as the bytes of a
// string or as a single number.
func (c *checker) categoryNames(column *value) (names [][]float64, ok bool) {
	if column.get("offsets") == nil {
		return c.categoryNumbers(column)
	}
	offsets := c.numbers(column.get("offsets"), integers, 'l', untyped)
	text := c.numbers(c.member(column, "values"), integers, 'i', untyped)
	if offsets == nil || text == nil {
		return nil, false
	}
	ends := offsets.ints()
	if len(ends) > 0 && (ends[0] != 0 || !slices.IsSorted(ends) || ends[len(ends)-1] > text.length) {
		c.fault(offsets.path(), "it must rise from 0 to at most %d, the length of values", text.length)
		return nil, false
	}
	for i := 1; i < len(ends); i++ {
		names = append(names, text.numbers[ends[i-1]:ends[i]])
	}
	return names, true
}

func (c *checker) categoryNumbers(column *value) (names [][]float64, ok bool) {
	kind := c.member(column, "type")
	if kind == nil {
		return nil, false
	}
	element, known := layout.CategoryTypes[int64(kind.number)]
	if !known || kindOf(kind.marker) != integers {
		c.fault(kind.path(), "a type of categories is an integer from 9 to 16")
		return nil, false
	}
	values := c.numbers(c.member(column, "values"), integers, element, untyped)
	if values == nil {
		return nil, false
	}
	return slices.Collect(slices.Chunk(values.numbers, 1)), true
}

// sorts reports whether order is a permutation that sorts names. It accepts both the
// signed and the unsigned order, because builds of XGBoost differ in whether a char is
// signed.
func sorts(order []float64, names [][]float64) bool {
	sorted := make([][]float64, len(names))
	taken := make([]bool, len(names))
	for i, n := range order {
		if n < 0 || n >= float64(len(names)) || taken[int(n)] {
			return false
		}
		taken[int(n)] = true
		sorted[i] = names[int(n)]
	}
	return slices.IsSortedFunc(sorted, slices.Compare) || slices.IsSortedFunc(sorted, func(a, b []float64) int {
		return slices.CompareFunc(a, b, compareUnsigned)
	})
}

func compareUnsigned(a, b float64) int {
	if (a < 0) != (b < 0) {
		return cmp.Compare(b, a)
	}
	return cmp.Compare(a, b)
}
