package xgboost

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"bgvfs/internal/outline"
)

// maxDepth bounds a tree, because its indented text grows with the square of its
// depth.
const maxDepth = 1000

// NoNode is the left child of a leaf, and the parent of the root.
const NoNode = -1

// Tree is a decision tree in an outline. Its arrays are indexed by node id, and an array that the
// tree lacks is nil. The methods see any change that is recorded in an array.
type Tree struct {
	*outline.Value
	Left, Right, Features, Conditions, DefaultLeft *outline.Value
	Gains, Covers                                  *outline.Value // vector-leaf trees of 2.x have none

	// Leaves holds LeafSize values for each leaf, from [Tree.LeafStart] on. A scalar leaf is stored
	// in place of a threshold. Vector leaves are in leaf_weights from XGBoost 3.2, and in
	// base_weights before.
	Leaves   *outline.Value
	LeafSize int
	// HasLeafWeights tells that a leaf's right child is the number of its vector in leaf_weights.
	HasLeafWeights bool

	// Categories has the sorted codes that lead right at each categorical split, by node id.
	// Order has the nodes that the root reaches, in preorder. Only [ReadTree] fills them in.
	Categories map[int][]int
	Order      []Visit
}

// TreeOf finds the arrays of a tree. It checks nothing.
func TreeOf(v *outline.Value) *Tree {
	t := &Tree{
		Value:       v,
		Left:        v.Get("left_children"),
		Right:       v.Get("right_children"),
		Features:    v.Get("split_indices"),
		Conditions:  v.Get("split_conditions"),
		DefaultLeft: v.Get("default_left"),
		Gains:       v.Get("loss_changes"),
		Covers:      v.Get("sum_hessian"),
		LeafSize:    leafSizeOf(v),
	}
	t.Leaves = t.Conditions
	if t.LeafSize > 1 {
		t.HasLeafWeights = v.Get("leaf_weights") != nil
		t.Leaves = cmp.Or(v.Get("leaf_weights"), v.Get("base_weights"))
	}
	return t
}

func leafSizeOf(tree *outline.Value) int {
	size, _ := strconv.Atoi(tree.Get("tree_param").Get("size_leaf_vector").String())
	return max(size, 1)
}

// NumNodes returns the length of the tree's arrays. Pruning leaves unreachable nodes in them.
func (t *Tree) NumNodes() int { return len(t.Left.Numbers) }

// IsLeaf reports whether a node is a leaf rather than a split.
func (t *Tree) IsLeaf(id int) bool { return t.Left.Numbers[id] == NoNode }

// Children returns the ids of a split's children.
func (t *Tree) Children(id int) (left, right int) {
	return int(t.Left.Numbers[id]), int(t.Right.Numbers[id])
}

// Feature returns the number of the feature that a split tests.
func (t *Tree) Feature(id int) int { return int(t.Features.Numbers[id]) }

// LeafStart returns the index in Leaves of a leaf's first value.
func (t *Tree) LeafStart(id int) int { return t.leafNumber(id) * t.LeafSize }

func (t *Tree) leafNumber(id int) int {
	if t.HasLeafWeights {
		return int(t.Right.Numbers[id])
	}
	return id
}

func (t *Tree) threshold(id int) float32 { return float32(t.Conditions.Numbers[id]) }
func (t *Tree) gain(id int) float32      { return float32(t.Gains.Numbers[id]) }
func (t *Tree) cover(id int) float32     { return float32(t.Covers.Numbers[id]) }
func (t *Tree) hasStatistics() bool      { return t.Gains != nil }

// HasBadCover reports whether a node has a cover by which pred_contribs cannot weigh it. A custom
// objective can give a node a negative cover.
func (t *Tree) HasBadCover(id int) bool {
	if !t.Covers.HasNumber(id) {
		return false
	}
	cover := float64(t.cover(id))
	return cover < 0 || math.IsNaN(cover) || math.IsInf(cover, 0)
}

// appendLeaf appends the values of a leaf.
func (t *Tree) appendLeaf(values []float32, id int) []float32 {
	for _, value := range t.Leaves.Numbers[t.LeafStart(id):][:t.LeafSize] {
		values = append(values, float32(value))
	}
	return values
}

// Visit is a node that a walk has reached.
type Visit struct{ ID, Depth int }

// Walk goes through a tree depth first. Its caller follows the children of each split that it
// wants to enter, so a walk also serves to find the faults in a tree.
type Walk struct {
	Visit
	Reached []bool // by node id
	pending []Visit
}

// Walk starts a walk at a node.
func (t *Tree) Walk(from int) *Walk {
	w := &Walk{Reached: make([]bool, t.NumNodes()), pending: []Visit{{ID: from}}}
	w.Reached[from] = true
	return w
}

// Next moves to the child that was followed last, and reports whether there is one.
func (w *Walk) Next() bool {
	last := len(w.pending) - 1
	if last < 0 {
		return false
	}
	w.Visit, w.pending = w.pending[last], w.pending[:last]
	return true
}

// Follow adds a child of the current node to the walk. The child must exist, and not be reached yet.
func (w *Walk) Follow(child int) {
	w.Reached[child] = true
	w.pending = append(w.pending, Visit{child, w.Depth + 1})
}

// treeKeys are the keys that ReadTree needs, besides those of vector leaves.
var treeKeys = []string{
	"tree_param", "size_leaf_vector", "left_children", "right_children", "split_indices", "split_conditions", "default_left",
	"loss_changes", "sum_hessian", "categories", "categories_nodes", "categories_segments", "categories_sizes", "leaf_weights",
}

// tree reads and checks tree n.
func (m *Model) tree(n int) (t *Tree, err error) {
	l := Loader{Doc: m.doc}
	v := l.Load(m.Trees[n], treeKeys...)
	if leafSizeOf(v) > 1 && v.Get("leaf_weights") == nil {
		v.Members = append(v.Members, l.Load(m.Trees[n], "base_weights").Members...)
	}
	if err = l.Err; err == nil {
		t, err = ReadTree(v)
	}
	if err != nil {
		return nil, fmt.Errorf("tree %d: %w", n, err)
	}
	return t, nil
}

// ReadTree returns a tree that is safe to walk: every child exists, no node is reached twice, and
// every leaf has its values.
func ReadTree(v *outline.Value) (*Tree, error) {
	// XGBoost writes size_leaf_vector last, so a tree that has it was not cut short.
	if v.Get("tree_param").Get("size_leaf_vector") == nil {
		return nil, malformedf("it is incomplete: tree_param/size_leaf_vector is missing")
	}
	t := TreeOf(v)
	var f verifier
	t.verifyArrays(&f)
	leaves := len(f.floats(t.Leaves)) / t.LeafSize
	t.readCategories(&f)
	if f.fault == nil {
		t.readOrder(&f, leaves)
	}
	return t, f.fault
}

func (t *Tree) verifyArrays(f *verifier) {
	nodes := len(f.integers(t.Left).Numbers)
	if nodes == 0 {
		f.fail("it has no left_children")
	}
	perNode := func(key string, values []float64) {
		if len(values) != nodes {
			f.fail("%s has %d values for %d nodes", key, len(values), nodes)
		}
	}
	perNode("right_children", f.integers(t.Right).Numbers)
	perNode("split_indices", f.integers(t.Features).Numbers)
	perNode("split_conditions", f.floats(t.Conditions))
	perNode("default_left", f.flags(t.DefaultLeft))
	if t.Gains != nil || t.Covers != nil {
		perNode("loss_changes", f.floats(t.Gains))
		perNode("sum_hessian", f.floats(t.Covers))
	}
}

func (t *Tree) readCategories(f *verifier) {
	list := func(key string) []int { return f.integers(t.Get(key)).Ints() }
	nodes, all := list("categories_nodes"), list("categories")
	starts, sizes := list("categories_segments"), list("categories_sizes")
	if len(starts) != len(nodes) || len(sizes) != len(nodes) {
		f.fail("categories_nodes, _segments and _sizes differ in length")
		return
	}
	t.Categories = make(map[int][]int, len(nodes))
	unused := len(all)
	for i, id := range nodes {
		start, size := starts[i], sizes[i]
		unused -= size
		if start < 0 || size < 0 || start+size > len(all) || unused < 0 {
			f.fail("categories has %d values, too few for node %d", len(all), id)
			return
		}
		t.Categories[id] = slices.Compact(slices.Sorted(slices.Values(all[start : start+size])))
	}
}

// readOrder fills in Order, and checks each node on the way. room is how many leaves Leaves has values for.
func (t *Tree) readOrder(f *verifier, room int) {
	leaves := 0
	t.Order = make([]Visit, 0, t.NumNodes())
	for w := t.Walk(0); f.fault == nil && w.Next(); {
		t.Order = append(t.Order, w.Visit)
		switch id := w.ID; {
		case w.Depth > maxDepth:
			f.fail("it is deeper than the limit of %d", maxDepth)
		case t.IsLeaf(id):
			leaves++
			if leaves > room || t.leafNumber(id) < 0 || t.leafNumber(id) >= room {
				f.fail("leaf %d has no weights", id)
			}
		case t.Feature(id) < 0:
			f.fail("node %d splits on feature %d", id, t.Feature(id))
		default:
			left, right := t.Children(id)
			for _, child := range [...]int{right, left} {
				switch {
				case child < 0 || child >= t.NumNodes():
					f.fail("node %d has child %d, but there are %d nodes", id, child, t.NumNodes())
				case w.Reached[child]:
					f.fail("node %d has child %d, which is already in the tree", id, child)
				default:
					w.Follow(child)
				}
			}
		}
	}
}

// test is the kind of question that a split asks.
type test int

const (
	isLess test = iota
	isLessWhole
	isAmong
)

type split struct {
	test             test
	yes, no, missing int
}

// storedSplit returns a split as XGBoost's predictor treats it, whatever the feature's
// type.
func (t *Tree) storedSplit(id int) split {
	left, right := t.Children(id)
	missing := right
	if t.DefaultLeft.Numbers[id] != 0 {
		missing = left
	}
	if _, categorical := t.Categories[id]; categorical {
		return split{isAmong, right, left, missing}
	}
	return split{isLess, left, right, missing}
}

// split returns a split as trees/N.txt words it, which differs from storedSplit only in
// that the threshold of an integer feature is rounded up.
func (m *Model) split(t *Tree, id int) split {
	s := t.storedSplit(id)
	if s.test == isLess && m.Feature(t.Feature(id)).Type == "int" {
		s.test = isLessWhole
	}
	return s
}
