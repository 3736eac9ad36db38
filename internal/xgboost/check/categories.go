package check

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"bgvfs/internal/outline"
	"bgvfs/internal/xgboost"
	"bgvfs/internal/xgboost/layout"
)

func (c *checker) categoricalSplits(tree *outline.Value, n nodes) {
	if n.types == nil {
		return
	}
	listed := c.treeArray(tree, "categories_nodes")
	starts := c.treeArray(tree, "categories_segments")
	sizes := c.treeArray(tree, "categories_sizes")
	categories := c.treeArray(tree, "categories")
	var categorical []float64
	for node := range n.NumNodes() {
		if c.within(n.types, node, 2, "type of split") && n.isCategorical(node) {
			categorical = append(categorical, float64(node))
		}
	}
	if listed == nil || categories == nil {
		return
	}
	if !slices.Equal(listed.Numbers, categorical) {
		c.fault(listed.Path(), "it must list, in order, the nodes whose split_type is 1")
	}
	for i := range categories.Numbers {
		c.within(categories, i, xgboost.MaxCategories, "category")
	}
	const each = "one for each of categories_nodes"
	if !c.hasLength(starts, listed.Length, each) || !c.hasLength(sizes, listed.Length, each) {
		return
	}
	used := 0.0
	for i, size := range sizes.Numbers {
		switch start := starts.Numbers[i]; {
		case size < 1:
			c.fault(sizes.PathAt(i), "a split needs at least one category")
		case start < 0 || start+size > float64(categories.Length):
			c.fault(starts.PathAt(i), "%.0f categories from %.0f are beyond the %d of categories", size, start, categories.Length)
		case start != used:
			c.fault(starts.PathAt(i), "it must be %.0f, the total of the categories_sizes before it", used)
		}
		used += size
	}
	if used < float64(categories.Length) {
		c.fault(categories.Path(), "its length is %d, but categories_sizes add up to %.0f, so XGBoost would ignore the rest", categories.Length, used)
	}
}

// featureUse is a feature, and the kind of split that tests it.
type featureUse struct {
	feature     int
	categorical bool
}

// splitID names a split without keeping its tree in memory.
type splitID struct{ tree, node int }

func (c *checker) recordUse(n nodes, node int) {
	use := featureUse{n.Feature(node), n.isCategorical(node)}
	if _, seen := c.uses[use]; !seen {
		c.uses[use] = splitID{n.Index, node}
	}
}

// splitsSuitTypes checks that the features of type c, and no others, have categorical splits.
func (c *checker) splitsSuitTypes(learner *outline.Value, types []*outline.Value) {
	uses := slices.SortedFunc(maps.Keys(c.uses), func(a, b featureUse) int { return cmp.Compare(a.feature, b.feature) })
	for _, use := range uses {
		at := c.uses[use]
		switch {
		case len(types) == 0 && use.categorical:
			c.suspect(breaksEveryUse, learner.PathUnder("feature_types"), "", "get_dump fails without it, as node %d of tree %d is a categorical split", at.node, at.tree)
			return
		case use.feature < 0 || use.feature >= len(types) || use.categorical == (types[use.feature].Text == "c"):
		case use.categorical:
			c.suspect(breaksEveryUse, types[use.feature].Path(), strconv.Itoa(use.feature), "it is not c, but node %d of tree %d splits the feature by category, so get_dump fails", at.node, at.tree)
		default:
			c.suspect(breaksEveryUse, types[use.feature].Path(), strconv.Itoa(use.feature), "it is c, but node %d of tree %d compares the feature with a threshold, so get_dump fails", at.node, at.tree)
		}
	}
}

// cats checks the tables that XGBoost uses, from 3.1, to turn the categories of its
// input into codes.
func (c *checker) cats(model *outline.Value) {
	cats := c.is(model.Get("cats"), '{')
	columns := c.want(cats, "enc", '[')
	segments := c.numbers(c.member(cats, "feature_segments"), outline.Integers, 'l', untyped)
	order := c.numbers(c.member(cats, "sorted_idx"), outline.Integers, 'l', untyped)
	if columns == nil || segments == nil || order == nil {
		return
	}
	if len(columns.Numbers) > 0 {
		c.fault(columns.Path(), "XGBoost needs only objects here")
		return
	}
	if columns.Length > 0 && c.features > 0 {
		c.hasLength(columns, c.features, "one for each of num_feature, unless it is empty")
	}
	var all [][][]float64
	wantSegments := []float64{0}
	total := 0
	for _, column := range columns.Members {
		names, ok := c.categoryNames(c.is(column, '{'))
		if !ok {
			return
		}
		all = append(all, names)
		total += len(names)
		wantSegments = append(wantSegments, float64(total))
	}
	if columns.Length+segments.Length > 0 && !slices.Equal(segments.Numbers, wantSegments) {
		c.fault(segments.Path(), "it must be 0, and then the running total of the categories in enc")
	}
	if !c.hasLength(order, total, "one for each category in enc") {
		return
	}
	for feature, names := range all {
		first := int(wantSegments[feature])
		if !sorts(order.Numbers[first:first+len(names)], names) {
			c.fault(order.PathAt(first), "from here it must list the categories of enc[%d] in sorted order, as XGBoost searches them", feature)
		}
	}
}

// categoryNames returns the name of each category of a feature, as the bytes of a
// string or as a single number.
func (c *checker) categoryNames(column *outline.Value) (names [][]float64, ok bool) {
	if column.Get("offsets") == nil {
		return c.categoryNumbers(column)
	}
	offsets := c.numbers(column.Get("offsets"), outline.Integers, 'l', untyped)
	text := c.numbers(c.member(column, "values"), outline.Integers, 'i', untyped)
	if offsets == nil || text == nil {
		return nil, false
	}
	names, ok = xgboost.CutCategories(text.Numbers, offsets.Ints())
	if !ok || offsets.Length > 0 && offsets.Numbers[0] != 0 {
		c.fault(offsets.Path(), "it must rise from 0 to at most %d, the length of values", text.Length)
		return nil, false
	}
	return names, true
}

func (c *checker) categoryNumbers(column *outline.Value) (names [][]float64, ok bool) {
	kind := c.member(column, "type")
	if kind == nil {
		return nil, false
	}
	number, isInteger := kind.Integer()
	element, known := layout.CategoryTypes[number]
	if !known || !isInteger {
		c.fault(kind.Path(), "a type of categories is an integer from 9 to 16")
		return nil, false
	}
	values := c.numbers(c.member(column, "values"), outline.Integers, element, untyped)
	if values == nil {
		return nil, false
	}
	return slices.Collect(slices.Chunk(values.Numbers, 1)), true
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
