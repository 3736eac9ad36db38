package ubjedit

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/edit"
	"bgvfs/internal/text/names"
	"bgvfs/internal/xgboost"
	"bgvfs/internal/xgboost/layout"
)

// This file sets the properties of a tree's nodes. No node is renumbered, so the paths of later
// edits stay right. Pruning marks the nodes below a split as deleted, as XGBoost's own pruner does.
// XGBoost has no such mark for a tree with vector leaves, so there the nodes only become unreachable.

const noChild = -1

// tree is a decision tree that is being edited.
type tree struct {
	*value
	features    features
	leafSize    int
	left, right []int
	existed     []bool // by node: the root reaches it in the source
	removed     []bool // by node: an edit has pruned a split above it
	deleted     int    // how many nodes edits have marked as deleted
	feature     []int

	categories        map[int][]int // by node
	categoriesChanged bool

	err error // the first failure to store a number
}

func editTree(encoded []byte, f features, edits []edit.Edit) ([]byte, error) {
	root, err := readOutline(bytes.NewReader(encoded), ubjson.Summary{TopLevel: 1, XGBoost: true}, nil)
	if err != nil {
		return nil, err
	}
	t, err := readTree(root, f)
	if err != nil {
		return nil, edits[0].Errorf("the tree is malformed: %w", err)
	}
	for _, e := range edits {
		if err := errors.Join(t.set(e.Path[2], e.Path[4], e.Value), t.err); err != nil {
			return nil, e.Errorf("%w", err)
		}
	}
	if t.finish(); t.err != nil {
		return nil, edits[0].Errorf("%w", t.err)
	}
	out := bytes.NewBuffer(make([]byte, 0, len(encoded)))
	err = splice(out, bytes.NewReader(encoded), root, true)
	return out.Bytes(), err
}

func readTree(root *value, f features) (*tree, error) {
	t := &tree{
		value:    root,
		features: f,
		leafSize: max(root.get("tree_param").get("size_leaf_vector").count(), 1),
		left:     root.get("left_children").integers(),
		right:    root.get("right_children").integers(),
		feature:  root.get("split_indices").integers(),
	}
	count := len(t.left)
	if count == 0 || len(t.right) != count || len(t.feature) != count {
		return nil, errors.New("its arrays are empty or differ in length")
	}
	t.existed = make([]bool, count)
	t.removed = make([]bool, count)
	for pending := []int{0}; len(pending) > 0; pending = pending[1:] {
		node := pending[0]
		if node < 0 || node >= count || t.existed[node] {
			return nil, fmt.Errorf("node %d is missing, or has two parents", node)
		}
		t.existed[node] = true
		if t.left[node] != noChild {
			pending = append(pending, t.left[node], t.right[node])
		}
	}
	return t, t.readCategories()
}

func (t *tree) readCategories() error {
	all := t.get("categories").integers()
	starts := t.get("categories_segments").integers()
	sizes := t.get("categories_sizes").integers()
	t.categories = map[int][]int{}
	for i, node := range t.get("categories_nodes").integers() {
		if i >= min(len(starts), len(sizes)) || starts[i] < 0 || sizes[i] < 1 || sizes[i] > len(all)-starts[i] {
			return fmt.Errorf("node %d lacks its categories", node)
		}
		t.categories[node] = all[starts[i]:][:sizes[i]]
	}
	return nil
}

func (t *tree) set(nodeName, property, text string) error {
	node, isNumber := names.Number(nodeName)
	if !isNumber || node >= len(t.existed) || !t.existed[node] {
		return fmt.Errorf("the tree has no node %s", nodeName)
	}
	if t.removed[node] { // The result is the same as if this edit had come before the pruning.
		return nil
	}
	switch property {
	case "leaf":
		return t.setLeaf(node, text)
	case "cover":
		t.storeFloat("sum_hessian", node, text)
		return nil
	case "threshold", "feature", "categories", "missing", "gain":
		if t.left[node] == noChild {
			return fmt.Errorf("node %d is a leaf, so it has no %s", node, property)
		}
		return t.setOnSplit(node, property, text)
	}
	if slices.Contains(xgboost.Columns, property) {
		return fmt.Errorf("%s follows from the shape of the model, and cannot be set: to prune a split, set its leaf", property)
	}
	return fmt.Errorf("a node has no property %.40q: set feature, threshold, categories, missing, leaf, gain, cover, output or tree_weight", property)
}

func (t *tree) setOnSplit(node int, property, text string) (err error) {
	_, isCategorical := t.categories[node]
	switch {
	case property == "gain":
		t.storeFloat("loss_changes", node, text)
	case property == "missing":
		return t.setMissing(node, text)
	case property == "feature":
		return t.setFeature(node, text, isCategorical)
	case property == "threshold" && isCategorical:
		return fmt.Errorf("node %d splits by category, so it has no threshold: set its categories", node)
	case property == "threshold":
		t.storeFloat("split_conditions", node, text)
	case !isCategorical:
		return fmt.Errorf("node %d splits by a threshold, so it has no categories", node)
	default:
		t.categories[node], err = t.features.codes(t.feature[node], text)
		t.categoriesChanged = true
	}
	return err
}

func (t *tree) setMissing(node int, text string) error {
	switch strings.TrimSpace(text) {
	case strconv.Itoa(t.left[node]):
		t.storeInteger("default_left", node, 1)
	case strconv.Itoa(t.right[node]):
		t.storeInteger("default_left", node, 0)
	default:
		return fmt.Errorf("a missing value must go to a child of node %d, which is %d or %d", node, t.left[node], t.right[node])
	}
	return nil
}

func (t *tree) setFeature(node int, name string, isCategorical bool) error {
	feature, err := t.features.number(name)
	if err != nil {
		return err
	}
	if types := t.features.types; feature < len(types) && feature != t.feature[node] && (types[feature] == "c") != isCategorical {
		return fmt.Errorf("only one of node %d and the feature %.40q is categorical", node, name)
	}
	t.feature[node] = feature
	t.storeInteger("split_indices", node, feature)
	return nil
}

func (t *tree) setLeaf(node int, text string) error {
	values := splitList(text, false)
	if len(values) != t.leafSize {
		return fmt.Errorf("the number of values in a leaf of this tree is %d, not %d", t.leafSize, len(values))
	}
	if t.left[node] != noChild {
		t.prune(node)
	}
	array, place := "split_conditions", node
	switch {
	case t.hasLeafWeights():
		array, place = "leaf_weights", t.right[node]
	case t.leafSize > 1:
		array = "base_weights"
	}
	for i, value := range values {
		t.storeFloat(array, place*t.leafSize+i, value)
	}
	return nil
}

// hasLeafWeights reports whether a leaf's right child is its place in leaf_weights, as it is for
// vector leaves from XGBoost 3.2.
func (t *tree) hasLeafWeights() bool { return t.leafSize > 1 && t.get("leaf_weights") != nil }

// prune turns a split into a leaf.
func (t *tree) prune(split int) {
	var leaves []int
	for pending := []int{split}; len(pending) > 0; pending = pending[1:] {
		node := pending[0]
		if t.left[node] != noChild {
			pending = append(pending, t.left[node], t.right[node])
		} else {
			leaves = append(leaves, node)
		}
		if node != split {
			t.remove(node)
		}
	}
	if !t.hasLeafWeights() {
		t.makeLeaf(split, noChild)
		return
	}
	// The new leaf takes the vector of a leaf below it. That unreachable leaf then shares another
	// unreachable leaf's vector, so that the new leaf's vector belongs to it alone.
	t.makeLeaf(split, t.right[leaves[0]])
	t.makeLeaf(leaves[0], t.right[leaves[1]])
}

func (t *tree) remove(node int) {
	t.removed[node] = true
	if t.leafSize > 1 {
		return
	}
	t.makeLeaf(node, noChild)
	t.storeInteger("split_indices", node, layout.DeletedFeature)
	t.storeInteger("default_left", node, 1)
	t.deleted++
}

func (t *tree) makeLeaf(node, right int) {
	t.left[node] = noChild
	t.right[node] = right
	t.storeInteger("left_children", node, noChild)
	t.storeInteger("right_children", node, right)
	if _, isCategorical := t.categories[node]; isCategorical {
		delete(t.categories, node)
		t.categoriesChanged = true
		t.storeInteger("split_type", node, 0)
	}
}

// finish stores what several edits may have changed.
func (t *tree) finish() {
	if t.deleted > 0 {
		declared := t.get("tree_param").get("num_deleted")
		t.err = declared.setInteger(declared.count() + t.deleted)
	}
	if !t.categoriesChanged {
		return
	}
	var nodes, starts, sizes, all []string
	for _, node := range slices.Sorted(maps.Keys(t.categories)) {
		nodes = append(nodes, strconv.Itoa(node))
		starts = append(starts, strconv.Itoa(len(all)))
		sizes = append(sizes, strconv.Itoa(len(t.categories[node])))
		for _, code := range t.categories[node] {
			all = append(all, strconv.Itoa(code))
		}
	}
	t.err = errors.Join(t.err,
		t.get("categories_nodes").setAll(nodes),
		t.get("categories_segments").setAll(starts),
		t.get("categories_sizes").setAll(sizes),
		t.get("categories").setAll(all))
}

// element returns a number of one of the tree's arrays. It returns nil after any failure.
func (t *tree) element(key string, i int) *value {
	array := t.get(key)
	if t.err == nil && (array == nil || i < 0 || i >= len(array.numbers) || array.hasBranches) {
		t.err = fmt.Errorf("the tree has no %s for this node", key)
	}
	if t.err != nil {
		return nil
	}
	return array.at(i)
}

func (t *tree) storeFloat(key string, i int, text string) {
	if v := t.element(key, i); v != nil {
		t.err = v.set(text)
	}
}

func (t *tree) storeInteger(key string, i, n int) {
	switch v := t.element(key, i); {
	case v == nil:
	case v.marker == 'T' || v.marker == 'F': // Old models have booleans in default_left.
		t.err = v.set(strconv.FormatBool(n != 0))
	default:
		t.err = v.setInteger(n)
	}
}
