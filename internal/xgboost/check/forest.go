package check

import (
	"fmt"
	"math"
	"slices"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/lists"
	"bgvfs/internal/outline"
	"bgvfs/internal/xgboost"
	"bgvfs/internal/xgboost/layout"
)

// This file checks the list of trees against the counts and lists beside it. An edit
// may add, drop or move trees and leave the rest as it was. Each tree's id then still
// gives its old position, so a repair uses the ids to find the tree's old output,
// weight and round. A round that loses all its trees is removed too.

// RemoveTrees records in a model's outline all that follows when trees are dropped from it, by the
// repairs that [Encode] makes. The outline must have every tree with its id, and all that is outside
// the trees. Faults that a check of the result would find are left to that check. The loss
// of part of a round is refused here, as the result does not show it, unless isUnchecked is set and the
// model can record such a round.
func RemoveTrees(parts layout.Parts[*outline.Value], outputs int, isUnchecked bool) error {
	var remaining []tree
	for n := range parts.Trees.Length {
		if !parts.Trees.At(n).IsDropped() {
			remaining = append(remaining, tree{id: n})
		}
	}
	if len(remaining) == parts.Trees.Length {
		return nil
	}
	c := &checker{repairing: true, anyWireType: true, allowsPartOfRound: isUnchecked, outputs: outputs}
	c.trees = map[*outline.Value][]tree{parts.Trees: remaining}
	c.forest(parts.Model, parts.TreeWeights, parts.Learner.Get("attributes"))
	return c.splitRound
}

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
func (c *checker) forest(model, weights, attributes *outline.Value) {
	params := c.want(model, "gbtree_model_param", '{')
	c.texts(params)
	parallel, _ := c.count(params.Get("num_parallel_tree"), 1, math.MaxInt32)
	trees := c.want(model, "trees", '[')
	info := c.numbers(c.member(model, "tree_info"), outline.Integers, untyped)
	if trees == nil || info == nil || params == nil {
		return
	}
	var l lineup
	for i, t := range c.trees[trees] {
		c.treeInModel(trees, i)
		l.ids = append(l.ids, t.id)
	}
	bounds := c.numbers(model.Get("iteration_indptr"), outline.Integers, untyped)
	count := len(l.ids)
	recounted := c.follow(params, "num_trees", count, "the number of trees")
	l.resized = recounted || info.Length != count || bounds != nil && !endsAt(bounds.Ints(), count)
	c.renumber(trees)

	groups := c.outputs
	if count > 0 && !slices.ContainsFunc(c.trees[trees], func(t tree) bool { return t.leafSize <= 1 }) {
		groups = 1
	}
	for i := range info.Numbers {
		if groups > 0 {
			c.within(info, i, groups, "output")
		}
	}
	outputs := c.perTree(info, l, groups == 1, "output")
	for i, t := range c.trees[trees] {
		if groups > 1 && t.leafSize > 1 && i < len(outputs) && outputs[i] != 0 {
			c.fault(info.PathAt(i), "it must be 0, as the tree has vector leaves and adds to every output")
		}
	}
	// XGBoost reads past the end of a short list of weights. An empty list in model means no dropout.
	if c.numbers(weights, outline.Floats, untyped) != nil && (weights.Length > 0 || weights.Parent != model) {
		c.finite(weights, 0, weights.Length, "a tree's weight")
		c.perTree(weights, l, false, "weight")
	}
	switch {
	case bounds != nil:
		r := c.listedRounds(bounds, l)
		c.bestIteration(attributes, r, max(parallel, 1))
		c.roundSizes(bounds, r.starts, c.trees[trees], max(parallel, 1))
	case model.Get("iteration_indptr") == nil && groups > 0:
		size := max(parallel, 1) * groups
		c.wantWholeRounds(trees, l, info.Length, size)
		c.bestIteration(attributes, c.evenRounds(trees, l, outputs, size, groups), max(parallel, 1))
	}
}

// renumber requires, or repairs, that each tree's id is its position in the list.
func (c *checker) renumber(trees *outline.Value) {
	for i, t := range c.trees[trees] {
		if t.isObject && t.id != i && !c.repairing {
			c.fault(trees.PathAt(i)+".id", "it must be %d, the tree's place in the list", i)
		}
	}
	dropped := 0
	for _, v := range trees.Members { // The outline has trees only for a repair.
		position := int64(v.Index - dropped)
		switch id, ok := v.Get("id").Integer(); {
		case v.IsDropped():
			dropped++
		case v.Is('{') && (!ok || id != position):
			v.Ensure("id").Replace(&ubjson.Token{Marker: layout.IntegerType(position), Int: position})
			c.repairs.add("id", "the trees' ids")
		}
	}
}

// perTree checks a list that has a number for each tree, and returns its numbers. When
// repairing, it picks each tree's number by the tree's old id. allZero says that zero
// is the only valid number, so that no ids are needed.
func (c *checker) perTree(list *outline.Value, l lineup, allZero bool, what string) []float64 {
	if !c.repairing {
		c.hasLength(list, len(l.ids), "one for each tree")
		return list.Numbers
	}
	fits := list.Length == len(l.ids)
	if fits && (allZero || l.resized || l.inOrder()) {
		return list.Numbers
	}
	followed := make([]float64, len(l.ids))
	switch {
	case l.allBelow(list.Length):
		for i, id := range l.ids {
			followed[i] = list.Numbers[id]
		}
	case !allZero:
		c.fault(list.Path(), "the trees' ids do not tell the %s of each: give one for each of the %d trees, and number their ids from 0", what, len(l.ids))
		return nil
	}
	switch {
	case !fits:
		c.replaceList(list, followed)
	case !slices.Equal(followed, list.Numbers):
		c.fault(list.Path(), "trees have moved, and this list may or may not have moved with them: put it in their order, and number their ids from 0")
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
	// starts is iteration_indptr as it will be written. It is nil if that is faulty or absent.
	starts []int
}

const unknown = -1

func endsAt(bounds []int, trees int) bool { return len(bounds) > 0 && bounds[len(bounds)-1] == trees }

// regroup divides the remaining trees into rounds, given the old iteration_indptr.
func (l lineup) regroup(old []int) (r rounds) {
	for i, id := range l.ids {
		round := xgboost.RoundAmong(old, id)
		if i == 0 || id <= l.ids[i-1] || round != r.origins[len(r.origins)-1] {
			r.starts = append(r.starts, i)
			r.origins = append(r.origins, round)
		}
	}
	r.count = len(r.starts)
	r.changed = true
	r.starts = append(r.starts, len(l.ids))
	return r
}

// listedRounds checks or repairs iteration_indptr, which lists where each round
// starts.
func (c *checker) listedRounds(list *outline.Value, l lineup) rounds {
	old := list.Ints()
	if len(old) == 0 || old[0] != 0 || !slices.IsSorted(old) {
		c.fault(list.Path(), "it must rise from 0 to the number of trees")
		return rounds{count: unknown}
	}
	if endsAt(old, len(l.ids)) {
		return rounds{count: len(old) - 1, changed: l.resized, starts: old}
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
	if !c.repairing || !l.allBelow(oldTrees) {
		c.fault(list.Path(), "it must end at %d, the number of trees, and say where each round starts", len(l.ids))
		return rounds{count: unknown}
	}
	r := l.regroup(old)
	for i, origin := range r.origins {
		first, end := old[origin], old[origin+1]
		if r.starts[i+1]-r.starts[i] != end-first && !c.allowsPartOfRound {
			c.refusePartOfRound(list, "this leaves part of a round, so "+updateFails, first, end-1)
			break
		}
	}
	c.replaceList(list, lists.Map(r.starts, func(start int) float64 { return float64(start) }))
	return r
}

// updateFails is about process_type=update, with which XGBoost refreshes or prunes the trees. It takes
// num_parallel_tree trees for each output in each round, whatever iteration_indptr says.
const updateFails = "XGBoost would crash or fail when it updates the trees"

func (c *checker) roundSizes(list *outline.Value, starts []int, trees []tree, parallel int) {
	if starts == nil || c.outputs == 0 {
		return
	}
	for round, first := range starts[:len(starts)-1] {
		want := parallel * c.outputs
		if first < len(trees) && trees[first].leafSize > 1 {
			want = parallel
		}
		if size := starts[round+1] - first; size != want {
			c.suspect(breaksSomeUses, list.Path(), "", "round %d has %d trees, and the outputs and num_parallel_tree make %d, so "+updateFails, round, size, want)
			return
		}
	}
}

func (c *checker) refusePartOfRound(at *outline.Value, why string, first, last int) {
	c.splitRound = fmt.Errorf("%s: take all of trees %d to %d, or none", why, first, last)
	c.fault(at.Path(), "%v", c.splitRound)
}

// wantWholeRounds refuses the removal of part of a round from a model whose rounds all have the same
// size. The trees that remain would otherwise be regrouped across their rounds.
func (c *checker) wantWholeRounds(trees *outline.Value, l lineup, oldCount, size int) {
	if !c.repairing || len(l.ids) >= oldCount || !l.allBelow(oldCount) || !slices.IsSorted(l.ids) {
		return
	}
	for round := range slices.Chunk(l.ids, size) {
		first := round[0] - round[0]%size
		if len(round) < size || round[0] != first || round[size-1] != first+size-1 {
			c.refusePartOfRound(trees, "a model from before XGBoost 2.0 needs whole rounds", first, first+size-1)
			return
		}
	}
}

// evenRounds finds the rounds of a model from before XGBoost 2.0. Such a model has no
// iteration_indptr, and all its rounds have the same number of trees.
func (c *checker) evenRounds(trees *outline.Value, l lineup, outputs []float64, size, groups int) rounds {
	if c.splitRound != nil {
		return rounds{count: unknown}
	}
	if len(l.ids)%size != 0 || len(outputs) > 0 && int(slices.Max(outputs)) < groups-1 {
		c.fault(trees.Path(), "with no iteration_indptr, XGBoost needs whole rounds of %d trees, for all outputs", size)
		return rounds{count: unknown}
	}
	if len(l.ids) == 0 && l.resized && c.repairing {
		c.replaceList(trees.Parent.Ensure("iteration_indptr"), []float64{0})
	}
	r := rounds{count: len(l.ids) / size, changed: l.resized}
	if l.resized && l.allBelow(math.MaxInt) {
		for round := range slices.Chunk(l.ids, size) {
			r.origins = append(r.origins, round[0]/size)
		}
	}
	return r
}

// bestIteration checks the attribute best_iteration, the last round that the wrappers
// for scikit-learn and R predict with. A repair keeps it at the same round or, if that
// round was dropped, at the last remaining round before it. With no round left, the
// attribute is removed. A value that a line of an edits file has set stays.
func (c *checker) bestIteration(attributes *outline.Value, r rounds, parallel int) {
	v := attributes.Get("best_iteration")
	if !v.Is('S') || v.IsChanged() || r.count == unknown {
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
		return
	case !c.repairing || !r.changed:
		if best >= r.count {
			c.fault(v.Path(), "there is no round %d: they are numbered from 0, and there are %d", best, r.count)
		}
		return
	case r.count == 0:
		v.Drop()
		c.repairs.add(v.Key, "best_iteration (removed, as no round is left)")
	default:
		putCount(v, want)
		c.repairs.add(v.Key, "best_iteration (now %d, not %d)", want, best)
	}
	if attributes.Get("best_ntree_limit") != nil {
		c.follow(attributes, "best_ntree_limit", (want+1)*parallel, "to match best_iteration")
	}
}
