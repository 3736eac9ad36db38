package ubjedit

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/edit"
	"bgvfs/internal/text/names"
	"bgvfs/internal/xgboost/layout"
)

// This file records the edits below a model's nodes/, and mends the counts and lists that must
// follow when trees are removed. A round that loses all its trees is removed too.

// model is the outline of an XGBoost model.
type model struct {
	layout.Parts[*value]
	features  features
	nodeEdits map[int][]edit.Edit // by tree
	kept      map[int]bool        // empty unless an edit is a keep
}

func newModel(root *value) *model {
	parts := layout.Find(root, (*value).get)
	return &model{Parts: parts, features: readFeatures(parts), nodeEdits: map[int][]edit.Edit{}, kept: map[int]bool{}}
}

// count returns a parameter that is a number in a string, or 0.
func (v *value) count() int {
	if v == nil {
		return 0
	}
	n, _ := strconv.Atoi(v.text)
	return n
}

// setInteger changes an integer, or a string that holds one, unless the value is missing.
func (v *value) setInteger(n int) error {
	if v == nil || v.dropped {
		return nil
	}
	if v.isContainer() {
		return fmt.Errorf("the model's %s is not a number", v.key)
	}
	return v.set(strconv.Itoa(n))
}

func (m *model) edit(e edit.Edit) error {
	if len(e.Path) < 2 || e.Path[0] != "nodes" && e.Path[0] != "trees" {
		return errors.New("in a model, edit a tree as nodes/TREE, a node as nodes/TREE/NODE/props/NAME, or a value below data/")
	}
	number := e.Path[1]
	if e.Path[0] == "trees" {
		number, _, _ = strings.Cut(number, ".")
	}
	n, isNumber := names.Number(number)
	if !isNumber || m.Trees == nil || n >= m.Trees.length || m.Trees.marker != '[' || m.Trees.at(n).marker != '{' {
		return fmt.Errorf("there is no tree %s", number)
	}
	isTree := len(e.Path) == 2
	switch {
	case e.Verb == edit.Drop && isTree:
		m.Trees.at(n).dropped = true
	case e.Verb == edit.Keep && isTree:
		m.kept[n] = true
	case e.Verb != edit.Set:
		return fmt.Errorf("%s takes a whole tree, such as nodes/%d: to prune a split, set its props/leaf", e.Verb, n)
	case len(e.Path) != 5 || e.Path[3] != "props":
		return errors.New("set takes a property of a node, such as nodes/0/3/props/threshold")
	case e.Path[4] == "output":
		return m.setOutput(n, e.Value)
	case e.Path[4] == "tree_weight":
		return m.setWeight(n, e.Value)
	default:
		m.nodeEdits[n] = append(m.nodeEdits[n], e)
		m.Trees.at(n).rewrite = func(encoded []byte) ([]byte, error) { return editTree(encoded, m.features, m.nodeEdits[n]) }
	}
	return nil
}

// setOutput changes the output that a whole tree adds to.
func (m *model) setOutput(tree int, text string) error {
	outputs := m.outputs()
	output, isNumber := names.Number(strings.TrimSpace(text))
	switch {
	case !isNumber || output >= outputs:
		return fmt.Errorf("there is no output %.40q: they are numbered from 0, and there are %d", text, outputs)
	case m.TreeOutputs == nil || tree >= len(m.TreeOutputs.numbers):
		return fmt.Errorf("the model's tree_info lacks tree %d", tree)
	}
	return m.TreeOutputs.at(tree).setInteger(output)
}

// setWeight changes the factor by which a dart booster counts a whole tree.
func (m *model) setWeight(tree int, text string) error {
	if m.TreeWeights == nil || tree >= len(m.TreeWeights.numbers) || m.TreeWeights.hasBranches {
		return fmt.Errorf("the model stores no weight for tree %d, as only dart does that: scale the tree's leaves", tree)
	}
	return m.TreeWeights.at(tree).set(text)
}

// removeTrees removes the trees that are dropped or not kept, with all that belongs to them.
func (m *model) removeTrees() error {
	if m.Trees == nil || m.Trees.marker != '[' {
		return nil
	}
	before := make([]int, m.Trees.length+1) // the trees that remain before each tree, and in all
	for n := range m.Trees.length {
		tree := m.Trees.at(n)
		tree.dropped = tree.dropped || len(m.kept) > 0 && !m.kept[n]
		before[n+1] = before[n]
		if tree.dropped {
			m.TreeOutputs.dropNumber(n)
			m.TreeWeights.dropNumber(n)
		} else {
			before[n+1]++
		}
	}
	remaining := before[m.Trees.length]
	if remaining == m.Trees.length {
		return nil
	}
	for n := range m.Trees.length {
		if err := m.Trees.at(n).get("id").setInteger(before[n]); err != nil {
			return err
		}
	}
	mendRounds := m.mendListedRounds
	if m.Rounds == nil {
		mendRounds = m.mendEvenRounds
	}
	rounds, err := mendRounds(before)
	return errors.Join(err, m.TreeCount.setInteger(remaining), m.mendBestIteration(rounds))
}

// dropNumber drops an element of a list, which may be missing or too short.
func (v *value) dropNumber(i int) {
	if v != nil && i < len(v.numbers) {
		v.at(i).dropped = true
	}
}

// mendListedRounds mends iteration_indptr, and returns the old numbers of the rounds that remain.
func (m *model) mendListedRounds(before []int) (rounds []int, err error) {
	bounds := m.Rounds.numbers
	if len(bounds) == 0 || bounds[0] != 0 || !slices.IsSorted(bounds) || bounds[len(bounds)-1] != float64(m.Trees.length) {
		return nil, errors.New("the model's iteration_indptr does not rise from 0 to the number of trees")
	}
	for round := range len(bounds) - 1 {
		end := before[int(bounds[round+1])]
		if end == before[int(bounds[round])] {
			m.Rounds.dropNumber(round + 1)
			continue
		}
		rounds = append(rounds, round)
		if err := m.Rounds.at(round + 1).setInteger(end); err != nil {
			return nil, err
		}
	}
	return rounds, nil
}

func (m *model) outputs() int {
	return max(m.Params.get("num_class").count(), m.Params.get("num_target").count(), 1)
}

func (m *model) parallelTrees() int {
	return max(m.Model.get("gbtree_model_param").get("num_parallel_tree").count(), 1)
}

// mendEvenRounds is mendListedRounds for a model from before XGBoost 2.0, which has no list
// because all its rounds have the same number of trees.
func (m *model) mendEvenRounds(before []int) (rounds []int, err error) {
	if m.parallelTrees() > math.MaxInt32/m.outputs() {
		return nil, errors.New("the model's num_parallel_tree times its number of outputs is too large for a round of trees")
	}
	size := m.parallelTrees() * m.outputs()
	for first := 0; first < m.Trees.length; first += size {
		switch before[min(first+size, m.Trees.length)] - before[first] {
		case size:
			rounds = append(rounds, first/size)
		case 0:
		default:
			return nil, fmt.Errorf("a model from before XGBoost 2.0 needs whole rounds: remove all of trees %d to %d, or none", first, first+size-1)
		}
	}
	if len(rounds) == 0 {
		return nil, errors.New("a model from before XGBoost 2.0 needs at least one round of trees")
	}
	return rounds, nil
}

// mendBestIteration keeps best_iteration at the same round or, if that round is gone, at the last
// remaining round before it. A value that an edit has set stays.
func (m *model) mendBestIteration(rounds []int) error {
	attributes := m.Learner.get("attributes")
	best := attributes.get("best_iteration")
	if best == nil || best.replacement != nil || best.count() < 0 {
		return nil
	}
	limit := attributes.get("best_ntree_limit")
	if len(rounds) == 0 {
		best.dropped = true
		return limit.setInteger(0)
	}
	upToBest, _ := slices.BinarySearch(rounds, best.count()+1)
	upToBest = max(upToBest, 1)
	return errors.Join(best.setInteger(upToBest-1), limit.setInteger(upToBest*m.parallelTrees()))
}
