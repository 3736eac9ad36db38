package check

import (
	"math"
	"slices"
	"strconv"

	"bgvfs/internal/xgboost/layout"
)

// This file checks the list of trees against the counts and lists beside it. An edit
// may add, drop or move trees and leave the rest as it was. Each tree's id then still
// gives its old position, so a repair uses the ids to find the tree's old output,
// weight and round.

// lineup holds the trees' ids as the input has them.
type lineup struct {
	ids []int
	// resized reports whether a count or a list implies a different number of trees.
	resized bool
}

func (l lineup) inOrder() bool {
	for i, id := range l.ids {
		if id != i {
			return false
		}
	}
	return true
}

func (l lineup) allBelow(limit int) bool {
	return !slices.ContainsFunc(l.ids, func(id int) bool { return id == noID || id >= limit })
}

// forest checks the list of trees and all that must agree with it.
func (c *checker) forest(model, weights, attributes *value) {
	c.cats(c.is(model.get("cats"), '{'))
	params := c.want(model, "gbtree_model_param", '{')
	c.texts(params)
	parallel, _ := c.count(params.get("num_parallel_tree"), 1, math.MaxInt32)
	trees := c.want(model, "trees", '[')
	info := c.numbers(c.member(model, "tree_info"), integers, untyped)
	if trees == nil || info == nil || params == nil {
		return
	}
	var l lineup
	for i, t := range c.trees[trees] {
		c.treeInModel(trees, i)
		l.ids = append(l.ids, t.id)
	}
	bounds := c.numbers(model.get("iteration_indptr"), integers, untyped)
	recounted := c.follow(params, "num_trees", trees.length, "the number of trees")
	l.resized = recounted || info.length != trees.length || bounds != nil && !endsAt(bounds.ints(), trees.length)
	c.renumber(trees)

	groups := c.outputs
	if trees.length > 0 && !slices.ContainsFunc(c.trees[trees], func(t tree) bool { return t.leafSize <= 1 }) {
		groups = 1
	}
	for i := range info.numbers {
		if groups > 0 {
			c.within(info, i, groups, "output")
		}
	}
	outputs := c.perTree(info, l, groups == 1, "output")
	for i, t := range c.trees[trees] {
		if groups > 1 && t.leafSize > 1 && i < len(outputs) && outputs[i] != 0 {
			c.fault(info.at(i), "it must be 0, as the tree has vector leaves and adds to every output")
		}
	}
	if c.numbers(weights, floats, untyped) != nil {
		c.finite(weights, 0, weights.length, "a tree's weight")
		c.treeWeights(weights, model, l)
	}
	switch {
	case bounds != nil:
		c.bestIteration(attributes, c.listedRounds(bounds, l), max(parallel, 1))
	case model.get("iteration_indptr") == nil && groups > 0:
		c.bestIteration(attributes, c.evenRounds(trees, l, outputs, max(parallel, 1), groups), max(parallel, 1))
	}
}

// treeWeights checks the length of weight_drop. XGBoost reads past the end of a short list.
func (c *checker) treeWeights(weights, model *value, l lineup) {
	if weights.parent == model && weights.length == 0 { // The model has no dropout.
		return
	}
	c.perTree(weights, l, false, "weight")
}

// renumber requires, or repairs, that each tree's id is its position in the list.
func (c *checker) renumber(trees *value) {
	for i, t := range c.trees[trees] {
		switch {
		case t.id == i || t.idPlace == (place{}):
		case c.mode == repairing:
			c.replace(t.idPlace, layout.AppendInteger(nil, int64(i)))
			c.repairs.add("id", "the trees' ids")
		default:
			c.fault(trees.at(i)+".id", "it must be %d, the tree's place in the list", i)
		}
	}
}

// perTree checks a list that has a number for each tree, and returns its numbers. When
// repairing, it picks each tree's number by the tree's old id. allZero says that zero
// is the only valid number, so that no ids are needed.
func (c *checker) perTree(list *value, l lineup, allZero bool, what string) []float64 {
	if c.mode != repairing {
		c.hasLength(list, len(l.ids), "one for each tree")
		return list.numbers
	}
	fits := list.length == len(l.ids)
	if fits && (allZero || l.resized || l.inOrder()) {
		return list.numbers
	}
	followed := make([]float64, len(l.ids))
	if !allZero {
		if !l.allBelow(list.length) {
			c.fault(list.path(), "the trees' ids do not tell the %s of each: give one for each of the %d trees, and number their ids from 0", what, len(l.ids))
			return nil
		}
		for i, id := range l.ids {
			followed[i] = list.numbers[id]
		}
	}
	switch {
	case !fits:
		c.replace(list.place(), encodeList(followed, list.key == "weight_drop"))
		c.repairs.add(list.key, "%s", list.key)
	case !slices.Equal(followed, list.numbers):
		c.fault(list.path(), "trees have moved, and this list may or may not have moved with them: put it in their order, and number their ids from 0")
	}
	return followed
}

// rounds are the boosting rounds of a model.
type rounds struct {
	count int // or unknown
	// origins holds the number that each round had before the edit, if trees were added or
	// dropped.
	origins []int
	changed bool
}

const unknown = -1

func endsAt(bounds []int, trees int) bool { return len(bounds) > 0 && bounds[len(bounds)-1] == trees }

// regroup divides the remaining trees into rounds, and returns the new
// iteration_indptr. roundOf gives the old round of an old id.
func (l lineup) regroup(roundOf func(id int) int) (bounds []float64, r rounds) {
	for i, id := range l.ids {
		if i == 0 || id <= l.ids[i-1] || roundOf(id) != roundOf(l.ids[i-1]) {
			bounds = append(bounds, float64(i))
			r.origins = append(r.origins, roundOf(id))
		}
	}
	r.count = len(bounds)
	r.changed = true
	return append(bounds, float64(len(l.ids))), r
}

// listedRounds checks or repairs iteration_indptr, which lists where each round
// starts.
func (c *checker) listedRounds(list *value, l lineup) rounds {
	old := list.ints()
	if len(old) == 0 || old[0] != 0 || !slices.IsSorted(old) {
		c.fault(list.path(), "it must rise from 0 to the number of trees")
		return rounds{count: unknown}
	}
	if endsAt(old, len(l.ids)) {
		return rounds{count: len(old) - 1, changed: l.resized}
	}
	oldTrees := old[len(old)-1]
	if oldTrees == len(old)-1 && !l.allBelow(oldTrees) { // With one tree in each round, new trees need no ids.
		l.ids = make([]int, len(l.ids))
		for i := range l.ids {
			l.ids[i] = i
		}
		old = append(slices.Clone(l.ids), len(l.ids))
		oldTrees = len(l.ids)
	}
	if c.mode != repairing || !l.allBelow(oldTrees) {
		c.fault(list.path(), "it must end at %d, the number of trees, and say where each round starts", len(l.ids))
		return rounds{count: unknown}
	}
	bounds, r := l.regroup(func(id int) int {
		next, _ := slices.BinarySearch(old, id+1)
		return next - 1
	})
	c.replace(list.place(), encodeList(bounds, false))
	c.repairs.add(list.key, "%s", list.key)
	return r
}

// evenRounds finds the rounds of a model from before XGBoost 2.0. Such a model has no
// iteration_indptr, and all its rounds have the same number of trees.
func (c *checker) evenRounds(trees *value, l lineup, outputs []float64, parallel, groups int) rounds {
	size := parallel * groups
	if trees.length%size != 0 || len(outputs) > 0 && int(slices.Max(outputs)) < groups-1 {
		c.fault(trees.path(), "with no iteration_indptr, XGBoost needs whole rounds of %d trees, for all outputs", size)
		return rounds{count: unknown}
	}
	if trees.length == 0 && l.resized && c.mode == repairing {
		c.replace(trees.parent.placeOf("iteration_indptr"), encodeList([]float64{0}, false))
		c.repairs.add("iteration_indptr", "iteration_indptr")
	}
	r := rounds{count: trees.length / size, changed: l.resized}
	for first := 0; first < trees.length && l.resized && l.allBelow(math.MaxInt); first += size {
		r.origins = append(r.origins, l.ids[first]/size)
	}
	return r
}

// bestIteration checks the attribute best_iteration, the last round that the wrappers
// for scikit-learn and R predict with. A repair keeps it at the same round or, if that
// round was dropped, at the last remaining round before it.
func (c *checker) bestIteration(attributes *value, r rounds, parallel int) {
	v := attributes.get("best_iteration")
	if v == nil || v.marker != 'S' || r.count == unknown {
		return
	}
	best, ok := c.count(v, -1, math.MaxInt32)
	if !ok {
		return
	}
	want := min(best, r.count-1)
	if r.origins != nil && slices.IsSorted(r.origins) && best >= 0 {
		kept, _ := slices.BinarySearch(r.origins, best+1)
		want = max(kept-1, 0)
	}
	switch {
	case want == best:
	case c.mode == repairing && r.changed:
		c.replace(v.place(), layout.String(strconv.Itoa(want)))
		c.repairs.add(v.key, "best_iteration (now %d, not %d)", want, best)
		if attributes.get("best_ntree_limit") != nil {
			c.follow(attributes, "best_ntree_limit", (want+1)*parallel, "to match best_iteration")
		}
	case best >= r.count:
		c.fault(v.path(), "there is no round %d: they are numbered from 0, and there are %d", best, r.count)
	}
}
