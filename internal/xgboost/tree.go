package xgboost

import (
	"fmt"
	"slices"
)

// maxDepth bounds a tree, because its indented text grows with the square of its
// depth.
const maxDepth = 1000

const noChild = -1

// decisionTree is a tree that is safe to walk: every child exists, no node is reached
// twice, and every leaf has its values. Its arrays are indexed by node id.
type decisionTree struct {
	order []visit // the nodes that the root reaches, in preorder

	left, right, feature []int
	threshold            []float32
	defaultLeft          []bool
	gain, cover          []float32 // vector-leaf trees of 2.x have none
	categories           map[int][]int

	leafSize    int
	leafValues  []float32
	leafByRight bool // whether right holds a leaf's index in leafValues
}

type visit struct{ id, depth int }

// tree reads and checks tree n.
func (m *Model) tree(n int) (*decisionTree, error) {
	r := &Reader{Doc: m.doc}
	o := r.members(m.Trees[n])
	t := &decisionTree{}
	// XGBoost writes size_leaf_vector last, so a tree that has it was not cut short.
	params := o.child("tree_param")
	r.check(params.has("size_leaf_vector"), "it is incomplete: tree_param/size_leaf_vector is missing")
	if r.Err == nil {
		t.readNodes(o)
		t.readLeaves(o, r.count(params.get("size_leaf_vector")))
		t.readCategories(o)
		t.walk(r)
	}
	if r.Err != nil {
		return nil, fmt.Errorf("tree %d: %w", n, r.Err)
	}
	return t, nil
}

func (t *decisionTree) readNodes(o object) {
	t.left = o.integers("left_children")
	o.check(len(t.left) > 0, "it has no left_children")
	t.right = perNode(t, o, "right_children", o.integers)
	t.feature = perNode(t, o, "split_indices", o.integers)
	t.threshold = perNode(t, o, "split_conditions", o.floats)
	t.defaultLeft = perNode(t, o, "default_left", o.flags)
	if o.has("loss_changes") || o.has("sum_hessian") {
		t.gain = perNode(t, o, "loss_changes", o.floats)
		t.cover = perNode(t, o, "sum_hessian", o.floats)
	}
}

func perNode[T any](t *decisionTree, o object, key string, read func(string) []T) []T {
	values := read(key)
	o.check(len(values) == len(t.left), "%s has %d values for %d nodes", key, len(values), len(t.left))
	return values
}

// readLeaves finds the values of the leaves. A scalar leaf is stored in place of a
// threshold. Vector leaves are in leaf_weights from XGBoost 3.2, and in base_weights
// before.
func (t *decisionTree) readLeaves(o object, size int) {
	t.leafSize = max(size, 1)
	switch {
	case t.leafSize == 1:
		t.leafValues = t.threshold
	case o.has("leaf_weights"):
		t.leafValues, t.leafByRight = o.floats("leaf_weights"), true
	default:
		t.leafValues = o.floats("base_weights")
	}
}

func (t *decisionTree) readCategories(o object) {
	nodes, all := o.integers("categories_nodes"), o.integers("categories")
	starts, sizes := o.integers("categories_segments"), o.integers("categories_sizes")
	o.check(len(starts) == len(nodes) && len(sizes) == len(nodes), "categories_nodes, _segments and _sizes differ in length")
	if o.Err != nil {
		return
	}
	t.categories = make(map[int][]int, len(nodes))
	unused := len(all)
	for i, id := range nodes {
		start, size := starts[i], sizes[i]
		unused -= size
		if start < 0 || size < 0 || start+size > len(all) || unused < 0 {
			o.fail("categories has %d values, too few for node %d", len(all), id)
			return
		}
		t.categories[id] = slices.Compact(slices.Sorted(slices.Values(all[start : start+size])))
	}
}

// walk fills in order, and checks each node on the way. It follows the children from
// the root, because pruning leaves unreachable nodes in the arrays.
func (t *decisionTree) walk(r *Reader) {
	reached := make([]bool, len(t.left))
	leaves := 0
	t.order = make([]visit, 0, len(t.left))
	for stack := []visit{{}}; len(stack) > 0 && r.Err == nil; {
		at := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		t.order = append(t.order, at)
		reached[at.id] = true
		switch room := len(t.leafValues) / t.leafSize; {
		case at.depth > maxDepth:
			r.fail("it is deeper than the limit of %d", maxDepth)
		case t.isLeaf(at.id):
			leaves++
			if leaves > room || t.leafPlace(at.id) < 0 || t.leafPlace(at.id) >= room {
				r.fail("leaf %d has no weights", at.id)
			}
		case t.feature[at.id] < 0:
			r.fail("node %d splits on feature %d", at.id, t.feature[at.id])
		default:
			for _, child := range [...]int{t.right[at.id], t.left[at.id]} {
				switch {
				case child < 0 || child >= len(reached):
					r.fail("node %d has child %d, but there are %d nodes", at.id, child, len(reached))
				case reached[child]:
					r.fail("node %d has child %d, which is already in the tree", at.id, child)
				default:
					stack = append(stack, visit{child, at.depth + 1})
					reached[child] = true
				}
			}
		}
	}
}

func (t *decisionTree) isLeaf(id int) bool { return t.left[id] == noChild }

func (t *decisionTree) leafPlace(id int) int {
	if t.leafByRight {
		return t.right[id]
	}
	return id
}

func (t *decisionTree) leaf(id int) []float32 {
	return t.leafValues[t.leafPlace(id)*t.leafSize:][:t.leafSize]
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
func (t *decisionTree) storedSplit(id int) split {
	left, right := t.left[id], t.right[id]
	missing := right
	if t.defaultLeft[id] {
		missing = left
	}
	if _, categorical := t.categories[id]; categorical {
		return split{isAmong, right, left, missing}
	}
	return split{isLess, left, right, missing}
}

// split returns a split as trees/N.txt words it, which differs from storedSplit only in
// that the threshold of an integer feature is rounded up.
func (m *Model) split(t *decisionTree, id int) split {
	s := t.storedSplit(id)
	if s.test == isLess && m.featureType(t.feature[id]) == "int" {
		s.test = isLessWhole
	}
	return s
}
