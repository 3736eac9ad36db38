package check

import (
	"cmp"
	"slices"
)

// maxCategories is how many whole numbers a 32-bit float can tell apart.
const maxCategories = 1 << 24

func (c *checker) categoricalSplits(tree *value, n nodes) {
	if n.types == nil {
		return
	}
	listed := c.treeArray(tree, "categories_nodes", integers, 'l')
	starts := c.treeArray(tree, "categories_segments", integers, 'L')
	sizes := c.treeArray(tree, "categories_sizes", integers, 'L')
	categories := c.treeArray(tree, "categories", integers, 'l')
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
	for i, size := range sizes.numbers {
		switch start := starts.numbers[i]; {
		case size < 1:
			c.fault(sizes.at(i), "a split needs at least one category")
		case start < 0 || start+size > float64(categories.length):
			c.fault(starts.at(i), "%.0f categories from %.0f are beyond the %d of categories", size, start, categories.length)
		}
	}
}

// categoryTypes gives the wire type for each "type" of cats.enc[].
var categoryTypes = map[float64]byte{9: 'i', 10: 'U', 11: 'I', 12: 'I', 13: 'l', 14: 'l', 15: 'L', 16: 'L'}

// cats checks the tables by which XGBoost, from 3.1, recodes the categories of its input.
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

// categoryNames returns each category of a feature: its bytes, or its one number.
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
	element, known := categoryTypes[kind.number]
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

// sorts takes the order of signed or of unsigned values, as builds differ in the sign of a char.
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
