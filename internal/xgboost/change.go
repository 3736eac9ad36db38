package xgboost

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"bgvfs/internal/outline"
	"bgvfs/internal/xgboost/layout"
)

// This file records changes in a tree's outline. It serves both the edits of nodes and the repairs of
// edited JSON, so that a pruning has the same result either way.

// Store changes a number in one of the tree's arrays.
func (t *Tree) Store(key string, i int, text string) error {
	array := t.Get(key)
	if !array.HasNumber(i) {
		return fmt.Errorf("the tree has no %s for this node", key)
	}
	return array.At(i).Set(text)
}

// StoreInteger is Store for a whole number.
func (t *Tree) StoreInteger(key string, i, n int) error {
	if array := t.Get(key); array.HasNumber(i) && outline.KindOf(array.At(i).Marker) == outline.Booleans {
		return t.Store(key, i, strconv.FormatBool(n != 0)) // Old models have booleans in default_left.
	}
	return t.Store(key, i, strconv.Itoa(n))
}

// StoreCategories writes Categories to the tree's arrays.
func (t *Tree) StoreCategories() error {
	var nodes, starts, sizes, all []string
	for _, node := range slices.Sorted(maps.Keys(t.Categories)) {
		nodes = append(nodes, strconv.Itoa(node))
		starts = append(starts, strconv.Itoa(len(all)))
		sizes = append(sizes, strconv.Itoa(len(t.Categories[node])))
		for _, code := range t.Categories[node] {
			all = append(all, strconv.Itoa(code))
		}
	}
	return errors.Join(
		t.Get("categories_nodes").SetAll(nodes),
		t.Get("categories_segments").SetAll(starts),
		t.Get("categories_sizes").SetAll(sizes),
		t.Get("categories").SetAll(all))
}

// Reached tells, by node id, which nodes a node of a sound tree leads to. It leads to itself too.
func (t *Tree) Reached(from int) []bool {
	w := t.Walk(from)
	for w.Next() {
		if !t.IsLeaf(w.ID) {
			left, right := t.Children(w.ID)
			w.Follow(right)
			w.Follow(left)
		}
	}
	return w.Reached
}

// IsDeleted reports whether a node has the mark of a pruned node.
func (t *Tree) IsDeleted(id int) bool {
	feature := t.Features.Numbers[id]
	return feature == -1 || feature == layout.DeletedFeature && t.DefaultLeft.Numbers[id] == 1
}

// NumDeleted counts the nodes that have that mark.
func (t *Tree) NumDeleted() (deleted int) {
	for id := 1; id < t.NumNodes(); id++ {
		if t.IsDeleted(id) {
			deleted++
		}
	}
	return deleted
}

// EraseCutOff takes every value from the nodes that the root of a sound tree no longer reaches, and from
// each leaf what it had as a split. It reports whether that changed anything.
//
// The nodes keep their places in the arrays, so that no other node gets a new id. In a tree with scalar
// leaves they get the mark that XGBoost's own pruner gives. XGBoost has no mark for vector leaves.
func (t *Tree) EraseCutOff() (changed bool, err error) {
	set := func(key string, i, n int) {
		if array := t.Get(key); err == nil && array.HasNumber(i) && array.Numbers[i] != float64(n) {
			err = t.StoreInteger(key, i, n)
			changed = true
		}
	}
	reached := t.Reached(0)
	noChild := NoNode
	for _, vector := range t.unusedVectors(reached) {
		noChild = vector // An erased leaf must still name a vector.
		for offset := range t.LeafSize {
			set("leaf_weights", vector*t.LeafSize+offset, 0)
		}
	}
	erasedFeature, erasedDefault := 0, 0
	if t.LeafSize == 1 {
		erasedFeature, erasedDefault = layout.DeletedFeature, 1
	}
	if t.Categories == nil {
		t.readCategories(new(verifier))
	}
	categoricalSplits := len(t.Categories)
	for id, isReached := range reached {
		if isReached && !t.IsLeaf(id) {
			continue
		}
		delete(t.Categories, id)
		set("split_type", id, 0)
		set("loss_changes", id, 0)
		if isReached {
			continue
		}
		set("left_children", id, NoNode)
		set("right_children", id, noChild)
		set("parents", id, 0)
		set("split_indices", id, erasedFeature)
		set("default_left", id, erasedDefault)
		set("split_conditions", id, 0)
		set("sum_hessian", id, 0)
		for offset := range t.LeafSize {
			set("base_weights", id*t.LeafSize+offset, 0)
		}
	}
	if err == nil && len(t.Categories) < categoricalSplits {
		err = t.StoreCategories()
	}
	return changed, err
}

// unusedVectors returns the numbers of the vectors in leaf_weights that no reached leaf has.
func (t *Tree) unusedVectors(reached []bool) (unused []int) {
	if !t.HasLeafWeights {
		return nil
	}
	isUsed := make([]bool, len(t.Leaves.Numbers)/t.LeafSize)
	for id, isReached := range reached {
		if isReached && t.IsLeaf(id) {
			isUsed[t.leafNumber(id)] = true
		}
	}
	for vector, used := range isUsed {
		if !used {
			unused = append(unused, vector)
		}
	}
	return unused
}
