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
	"bgvfs/internal/outline"
	"bgvfs/internal/text/names"
	"bgvfs/internal/xgboost"
	"bgvfs/internal/xgboost/layout"
)

// This file sets the properties of a tree's nodes. No node is renumbered, so the paths of later
// edits stay right. Pruning marks the nodes below a split as deleted, as XGBoost's own pruner does.
// XGBoost has no such mark for a tree with vector leaves, so there the nodes only become unreachable.

// tree is a decision tree that is being edited.
type tree struct {
	*xgboost.Tree
	model             *model
	existed           []bool // by node: the root reaches it in the source
	removed           []bool // by node: an edit has pruned a split above it
	deleted           int    // how many nodes edits have marked as deleted
	categoriesChanged bool

	err error // the first failure to store a number
}

func (m *model) editTree(encoded []byte, edits []edit.Edit) ([]byte, error) {
	root, err := readOutline(bytes.NewReader(encoded), ubjson.Summary{TopLevel: 1, XGBoost: true}, nil)
	if err != nil {
		return nil, err
	}
	source, err := xgboost.ReadTree(root)
	if err != nil {
		return nil, edits[0].Errorf("the tree is malformed: %w", err)
	}
	t := &tree{Tree: source, model: m, existed: make([]bool, source.NumNodes()), removed: make([]bool, source.NumNodes())}
	for _, node := range t.Order {
		t.existed[node.ID] = true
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
	err = outline.Write(out, bytes.NewReader(encoded), root, modelLengths)
	return out.Bytes(), err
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
		t.store("sum_hessian", node, text)
		return nil
	case "threshold", "feature", "categories", "missing", "gain":
		if t.IsLeaf(node) {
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
	_, isCategorical := t.Categories[node]
	switch {
	case property == "gain":
		t.store("loss_changes", node, text)
	case property == "missing":
		return t.setMissing(node, text)
	case property == "feature":
		return t.setFeature(node, text, isCategorical)
	case property == "threshold" && isCategorical:
		return fmt.Errorf("node %d splits by category, so it has no threshold: set its categories", node)
	case property == "threshold":
		t.store("split_conditions", node, text)
	case !isCategorical:
		return fmt.Errorf("node %d splits by a threshold, so it has no categories", node)
	default:
		t.Categories[node], err = t.model.categoryCodes(t.Feature(node), text)
		t.categoriesChanged = true
	}
	return err
}

func (t *tree) setMissing(node int, text string) error {
	left, right := t.Children(node)
	switch strings.TrimSpace(text) {
	case strconv.Itoa(left):
		t.storeInteger("default_left", node, 1)
	case strconv.Itoa(right):
		t.storeInteger("default_left", node, 0)
	default:
		return fmt.Errorf("a missing value must go to a child of node %d, which is %d or %d", node, left, right)
	}
	return nil
}

func (t *tree) setFeature(node int, name string, isCategorical bool) error {
	feature, err := t.model.featureNumber(name)
	if err != nil {
		return err
	}
	if kind := t.model.settings.Feature(feature).Type; kind != "" && feature != t.Feature(node) && (kind == "c") != isCategorical {
		return fmt.Errorf("only one of node %d and the feature %.40q is categorical", node, name)
	}
	t.storeInteger("split_indices", node, feature)
	return nil
}

func (t *tree) setLeaf(node int, text string) error {
	values := splitList(text, false)
	if len(values) != t.LeafSize {
		return fmt.Errorf("the number of values in a leaf of this tree is %d, not %d", t.LeafSize, len(values))
	}
	if !t.IsLeaf(node) {
		t.prune(node)
	}
	for i, value := range values {
		t.store(t.Leaves.Key, t.LeafStart(node)+i, value)
	}
	return nil
}

// prune turns a split into a leaf.
func (t *tree) prune(split int) {
	var leaves []xgboost.Visit
	for w := t.Walk(split); w.Next(); {
		if t.IsLeaf(w.ID) {
			leaves = append(leaves, w.Visit)
		} else {
			left, right := t.Children(w.ID)
			w.Follow(right)
			w.Follow(left)
		}
		if w.ID != split {
			t.remove(w.ID)
		}
	}
	if !t.HasLeafWeights {
		t.makeLeaf(split, xgboost.NoNode)
		return
	}
	// The new leaf takes the vector of the nearest leaf below it. That unreachable leaf then shares
	// another unreachable leaf's vector, so that the new leaf's vector belongs to it alone.
	slices.SortStableFunc(leaves, func(a, b xgboost.Visit) int { return a.Depth - b.Depth })
	_, nearest := t.Children(leaves[0].ID)
	_, next := t.Children(leaves[1].ID)
	t.makeLeaf(split, nearest)
	t.makeLeaf(leaves[0].ID, next)
}

func (t *tree) remove(node int) {
	t.removed[node] = true
	if t.LeafSize > 1 {
		return
	}
	t.makeLeaf(node, xgboost.NoNode)
	t.storeInteger("split_indices", node, layout.DeletedFeature)
	t.storeInteger("default_left", node, 1)
	t.deleted++
}

func (t *tree) makeLeaf(node, right int) {
	t.storeInteger("left_children", node, xgboost.NoNode)
	t.storeInteger("right_children", node, right)
	if _, isCategorical := t.Categories[node]; isCategorical {
		delete(t.Categories, node)
		t.categoriesChanged = true
		t.storeInteger("split_type", node, 0)
	}
}

// finish stores what several edits may have changed.
func (t *tree) finish() {
	if declared := t.Get("tree_param").Get("num_deleted"); t.deleted > 0 && declared.Is('S') {
		before, _ := strconv.Atoi(declared.Text)
		t.err = declared.Set(strconv.Itoa(before + t.deleted))
	}
	if !t.categoriesChanged {
		return
	}
	var nodes, starts, sizes, all []string
	for _, node := range slices.Sorted(maps.Keys(t.Categories)) {
		nodes = append(nodes, strconv.Itoa(node))
		starts = append(starts, strconv.Itoa(len(all)))
		sizes = append(sizes, strconv.Itoa(len(t.Categories[node])))
		for _, code := range t.Categories[node] {
			all = append(all, strconv.Itoa(code))
		}
	}
	t.err = errors.Join(t.err,
		t.Get("categories_nodes").SetAll(nodes),
		t.Get("categories_segments").SetAll(starts),
		t.Get("categories_sizes").SetAll(sizes),
		t.Get("categories").SetAll(all))
}

// store changes a number of one of the tree's arrays. It does nothing after any failure.
func (t *tree) store(key string, i int, text string) {
	switch array := t.Get(key); {
	case t.err != nil:
	case !hasNumber(array, i):
		t.err = fmt.Errorf("the tree has no %s for this node", key)
	default:
		t.err = array.At(i).Set(text)
	}
}

func (t *tree) storeInteger(key string, i, n int) {
	text := strconv.Itoa(n)
	if array := t.Get(key); hasNumber(array, i) && outline.KindOf(array.At(i).Marker) == outline.Booleans {
		text = strconv.FormatBool(n != 0) // Old models have booleans in default_left.
	}
	t.store(key, i, text)
}
