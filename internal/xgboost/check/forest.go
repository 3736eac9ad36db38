package check

import (
	"math"
	"slices"
	"strconv"
)

// lineup is a model's trees, and what they tell of the model before an edit.
type lineup struct {
	ids []int // as the trees have them
	// resized is whether a count or a list is of another number of trees.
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
	if trees.length > 0 && c.trees[trees][0].leafSize > 1 {
		groups = 1
	}
	for i := range info.numbers {
		if groups > 0 {
			c.within(info, i, groups, "output")
		}
	}
	outputs := c.perTree(info, l, groups == 1, "output")
	if c.numbers(weights, floats, untyped) != nil {
		c.noNaN(weights, 0, weights.length, "a tree's weight")
		// From 3.3 a list may stop short, after training goes on without dropout.
		if weights.parent != model || weights.length > trees.length || l.resized || !l.inOrder() {
			c.perTree(weights, l, false, "weight")
		}
	}
	switch {
	case bounds != nil:
		c.bestIteration(attributes, c.listedRounds(bounds, l), max(parallel, 1))
	case model.get("iteration_indptr") == nil && groups > 0:
		c.bestIteration(attributes, c.evenRounds(trees, l, outputs, max(parallel, 1), groups), max(parallel, 1))
	}
}

func (c *checker) renumber(trees *value) {
	for i, t := range c.trees[trees] {
		switch {
		case t.id == i || t.idPlace == (place{}):
		case c.mode == repairing:
			c.replace(t.idPlace, appendInteger(nil, i))
			c.notes.add("id", "%s.id is now %d, its place in the list", trees.at(i), i)
		default:
			c.fault(trees.at(i)+".id", "it must be %d, the tree's place in the list", i)
		}
	}
}

// perTree makes a list follow the trees, by their old ids, and returns it.
// If allZero, no other value is possible.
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
		c.notes.add(list.key, "%s now has the %s of each of the %d trees, going by their old ids", list.path(), what, len(l.ids))
	case !slices.Equal(followed, list.numbers):
		c.fault(list.path(), "trees have moved, and this list may or may not have moved with them: put it in their order, and number their ids from 0")
	}
	return followed
}

// rounds are the boosting rounds of a model.
type rounds struct {
	count int // or unknown
	// origins has the number that each had before, if trees came or went.
	origins []int
	changed bool
}

const unknown = -1

func endsAt(bounds []int, trees int) bool { return len(bounds) > 0 && bounds[len(bounds)-1] == trees }

// regroup finds the rounds of the trees that are left, given the old round of each.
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
	if oldTrees == len(old)-1 && !l.allBelow(oldTrees) { // a tree a round, so that new trees need no ids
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
	c.notes.add(list.key, "%s now has %d rounds", list.path(), r.count)
	return r
}

// evenRounds is for models from before 2.0, whose rounds are all of one size.
func (c *checker) evenRounds(trees *value, l lineup, outputs []float64, parallel, groups int) rounds {
	size := parallel * groups
	if trees.length%size != 0 || len(outputs) > 0 && int(slices.Max(outputs)) < groups-1 {
		c.fault(trees.path(), "with no iteration_indptr, XGBoost needs whole rounds of %d trees, for all outputs", size)
		return rounds{count: unknown}
	}
	if trees.length == 0 && l.resized && c.mode == repairing {
		c.replace(trees.parent.placeOf("iteration_indptr"), encodeList([]float64{0}, false))
		c.notes.add("iteration_indptr", "%s is now [0]", trees.parent.under("iteration_indptr"))
	}
	r := rounds{count: trees.length / size, changed: l.resized}
	for first := 0; first < trees.length && l.resized && l.allBelow(math.MaxInt); first += size {
		r.origins = append(r.origins, l.ids[first]/size)
	}
	return r
}

// bestIteration keeps the attribute at the round that it named, or else the last one before.
// The wrappers for scikit-learn and R predict with the rounds up to it.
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
		c.replace(v.place(), appendString(nil, strconv.Itoa(want)))
		c.notes.add(v.key, "%s is now %d, not %d, as rounds came or went", v.path(), want, best)
		if attributes.get("best_ntree_limit") != nil {
			c.follow(attributes, "best_ntree_limit", (want+1)*parallel, "to match best_iteration")
		}
	case best >= r.count:
		c.fault(v.path(), "there is no round %d: they are numbered from 0, and there are %d", best, r.count)
	}
}
