package ubjedit

import (
	"bytes"
	"cmp"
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
)

// This file sets the properties of a tree's nodes. No node is renumbered, so the paths of later
// edits stay right.

// tree is a decision tree that is being edited.
type tree struct {
	*xgboost.Tree
	model    *model
	existed  []bool // by node: the root reaches it in the source
	removed  []bool // by node: an edit has pruned a split above it
	isPruned bool
	// categoryEdits has, by node, the last edit of a categorical split's categories, or else the edit
	// that gave it another feature. They wait until the end, when the feature is known that the names belong to.
	categoryEdits map[int]edit.Edit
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
	t := &tree{Tree: source, model: m, existed: source.Reached(0), removed: make([]bool, source.NumNodes()), categoryEdits: map[int]edit.Edit{}}
	for _, e := range edits {
		if err := t.set(e); err != nil {
			return nil, e.Errorf("%w", err)
		}
	}
	if err := t.setCategories(); err != nil {
		return nil, err
	}
	if err := t.finish(); err != nil {
		return nil, edits[0].Errorf("%w", err)
	}
	out := bytes.NewBuffer(make([]byte, 0, len(encoded)))
	err = outline.Write(out, bytes.NewReader(encoded), root, modelLengths)
	return out.Bytes(), err
}

func propertyOf(e edit.Edit) string { return e.Path[4] }

func (t *tree) set(e edit.Edit) error {
	node, isNumber := names.Number(e.Path[2])
	if !isNumber || node >= len(t.existed) || !t.existed[node] {
		return fmt.Errorf("the tree has no node %s", e.Path[2])
	}
	if t.removed[node] { // The result is the same as if this edit had come before the pruning.
		return nil
	}
	property := propertyOf(e)
	switch property {
	case "leaf":
		return t.setLeaf(node, e.Value)
	case "cover":
		return t.Store("sum_hessian", node, e.Value)
	case "threshold", "feature", "categories", "missing", "gain":
		if t.IsLeaf(node) {
			return fmt.Errorf("node %d is a leaf, so it has no %s", node, property)
		}
		return t.setOnSplit(node, e)
	}
	if slices.Contains(xgboost.Columns, property) {
		return fmt.Errorf("%s follows from the shape of the model, and cannot be set: to prune a split, set its leaf", property)
	}
	return fmt.Errorf("a node has no property %.40q: set feature, threshold, categories, missing, leaf, gain, cover, output or tree_weight", property)
}

func (t *tree) setOnSplit(node int, e edit.Edit) error {
	_, isCategorical := t.Categories[node]
	switch property := propertyOf(e); {
	case property == "gain":
		return t.Store("loss_changes", node, e.Value)
	case property == "missing":
		return t.setMissing(node, e.Value)
	case property == "feature":
		return t.setFeature(node, e, isCategorical)
	case property == "threshold" && isCategorical:
		return fmt.Errorf("node %d splits by category, so it has no threshold: set its categories", node)
	case property == "threshold":
		return t.Store("split_conditions", node, e.Value)
	case !isCategorical:
		return fmt.Errorf("node %d splits by a threshold, so it has no categories", node)
	}
	t.categoryEdits[node] = e
	return nil
}

func (t *tree) setMissing(node int, text string) error {
	left, right := t.Children(node)
	switch strings.TrimSpace(text) {
	case strconv.Itoa(left):
		return t.StoreInteger("default_left", node, 1)
	case strconv.Itoa(right):
		return t.StoreInteger("default_left", node, 0)
	}
	return fmt.Errorf("a missing value must go to a child of node %d, which is %d or %d", node, left, right)
}

func (t *tree) setFeature(node int, e edit.Edit, isCategorical bool) error {
	feature, err := t.model.featureNumber(e.Value)
	if err != nil || feature == t.Feature(node) {
		return err
	}
	if kind := t.model.settings.Feature(feature).Type; kind != "" && (kind == "c") != isCategorical {
		return fmt.Errorf("only one of node %d and the feature %.40q is categorical", node, e.Value)
	}
	if _, isSet := t.categoryEdits[node]; isCategorical && !isSet {
		t.categoryEdits[node] = e
	}
	return t.StoreInteger("split_indices", node, feature)
}

func (t *tree) setCategories() (err error) {
	for _, node := range slices.Sorted(maps.Keys(t.categoryEdits)) {
		switch e := t.categoryEdits[node]; {
		case propertyOf(e) == "categories":
			if t.Categories[node], err = t.model.categoryCodes(t.Feature(node), e.Value); err != nil {
				return e.Errorf("%w", err)
			}
		case !t.removed[node] && !t.IsLeaf(node):
			return e.Errorf("the categories of node %d are those of its old feature: set its props/categories too", node)
		}
	}
	return nil
}

func (t *tree) setLeaf(node int, text string) error {
	values := splitList(text, false)
	if len(values) != t.LeafSize {
		return fmt.Errorf("the number of values in a leaf of this tree is %d, not %d", t.LeafSize, len(values))
	}
	if !t.IsLeaf(node) {
		if err := t.prune(node); err != nil {
			return err
		}
	}
	for i, value := range values {
		if err := t.Store(t.Leaves.Key, t.LeafStart(node)+i, value); err != nil {
			return err
		}
	}
	return nil
}

// prune turns a split into a leaf. Where leaves name their vectors, it takes over that of a leaf below it.
func (t *tree) prune(split int) error {
	right := xgboost.NoNode
	for node, isBelow := range t.Reached(split) {
		if !isBelow || node == split {
			continue
		}
		t.removed[node] = true
		if t.HasLeafWeights && t.IsLeaf(node) {
			_, right = t.Children(node)
		}
	}
	t.isPruned = true
	return errors.Join(t.StoreInteger("left_children", split, xgboost.NoNode), t.StoreInteger("right_children", split, right))
}

// finish stores what several edits may have changed.
func (t *tree) finish() (err error) {
	if len(t.categoryEdits) > 0 {
		err = t.StoreCategories()
	}
	if err != nil || !t.isPruned {
		return err
	}
	_, err = t.EraseCutOff()
	if declared := t.Get("tree_param").Get("num_deleted"); declared.Is('S') && t.LeafSize == 1 {
		err = cmp.Or(err, declared.Set(strconv.Itoa(t.NumDeleted())))
	}
	return err
}
