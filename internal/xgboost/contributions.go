// This file divides a margin among the features, as XGBoost's pred_contribs does. A contribution is a
// feature's Shapley value, where a tree that is not told a feature takes both branches of each split
// on it, in proportion to their covers.
//
// Take one leaf, and a feature that its path tests. Let z be the share of the cover that passes those
// tests, and let o be 1 if the input passes them all, and else 0. If each feature is told with the
// probability t, then this feature lets f(t) = z + (o-z)t of the tree's weight through to the leaf. Its
// Shapley value from this leaf is the integral, from t = 0 to 1, of
//
//	the leaf's value * the product of all features' f(t) * (o-z)/f(t).
//
// That is a polynomial, so Gauss's rule gives the integral exactly from a few values of t. The last
// factor changes only at a split on the feature. So each branch accounts for that change once, for the
// sum of all leaves below it, and a tree takes one walk.

package xgboost

import (
	"math"
	"slices"
)

// Part is a feature's part in one output.
type Part struct{ Feature, Output int }

// Contributions has what each feature adds to each margin. An absent part is 0.
type Contributions map[Part]float64

// leastShare keeps a branch without cover from making f(t) zero. XGBoost has the same floor.
const leastShare = 1e-12

// passage is z and o of one feature, on the way to a node.
type passage struct{ z, o float64 }

var untested = passage{1, 1}

func (p passage) at(t float64) float64 { return p.z + (p.o-p.z)*t }

// slope returns (o-z)/f(t). If o is 0 then z cancels, which matters as it may have underflowed.
func (p passage) slope(t float64) float64 {
	if p.o == 0 {
		return -1 / (1 - t)
	}
	return (p.o - p.z) / p.at(t)
}

// shapley adds the contributions of one tree after another to a prediction.
type shapley struct {
	*Prediction
	rules    map[int][]gaussPoint // by their number of points
	passages map[int]passage      // by feature

	tree   *Tree
	rule   []gaussPoint
	output int
	offset int // of that output in a leaf
	weight float64
	// rows has two rows for each depth, each with a value for each point of the rule.
	rows []float64
}

func newShapley(p *Prediction) *shapley {
	return &shapley{Prediction: p, rules: map[int][]gaussPoint{}, passages: map[int]passage{}}
}

// add takes the weight and the outputs of a tree from the input's path through it.
func (s *shapley) add(t *Tree, path Path) {
	lacksCover := func(node Visit) bool { return t.HasBadCover(node.ID) }
	if s.Contributions == nil || !t.hasStatistics() || len(t.Order) > 1 && slices.ContainsFunc(t.Order, lacksCover) {
		s.Contributions = nil
		s.Bias = nil
		return
	}
	depth := slices.MaxFunc(t.Order, func(a, b Visit) int { return a.Depth - b.Depth }).Depth
	points := depth/2 + 1 // The degree is below the depth, and n points are exact up to the degree 2n-1.
	if s.rules[points] == nil {
		s.rules[points] = gaussRule(points)
	}
	s.tree = t
	s.rule = s.rules[points]
	s.weight = float64(path.Weight)
	s.rows = slices.Grow(s.rows[:0], 2*points*(depth+1))
	for s.offset = range t.LeafSize {
		s.output = path.Output + s.offset
		reach, _ := s.rowsAt(0)
		for i := range reach {
			reach[i] = 1
		}
		s.Bias[s.output] += s.visit(0, 0)
	}
}

// rowsAt returns the rows of the node that is being visited at a depth. reach is the product of all
// features' f(t) on the way to it. sum is the sum, over the leaves below it, of their value times their reach.
func (s *shapley) rowsAt(depth int) (reach, sum []float64) {
	points := len(s.rule)
	both := s.rows[2*points*depth : 2*points*(depth+1)]
	return both[:points], both[points:]
}

// visit fills in a node's sum from its reach. It returns the mean of the leaves below, by their covers.
func (s *shapley) visit(id, depth int) (mean float64) {
	t := s.tree
	reach, sum := s.rowsAt(depth)
	if t.IsLeaf(id) {
		value := s.weight * float64(float32(t.Leaves.Numbers[t.LeafStart(id)+s.offset]))
		for i := range sum {
			sum[i] = value * reach[i]
		}
		return value
	}
	clear(sum)
	step := t.step(id, s.Input)
	before, wasTested := s.passages[step.Feature]
	if !wasTested {
		before = untested
	}
	childReach, childSum := s.rowsAt(depth + 1)
	contribution := 0.0
	left, right := t.Children(id)
	for _, child := range [...]int{left, right} {
		share := 0.5
		if t.cover(id) > 0 {
			share = max(float64(t.cover(child))/float64(t.cover(id)), leastShare)
		}
		after := passage{z: before.z * share}
		if child == step.Next {
			after.o = before.o
		}
		for i, point := range s.rule {
			factor := share
			if before.o == 1 {
				factor = after.at(point.t) / before.at(point.t)
			}
			childReach[i] = reach[i] * factor
		}
		s.passages[step.Feature] = after
		mean += share * s.visit(child, depth+1)
		for i, point := range s.rule {
			contribution += point.weight * childSum[i] * (after.slope(point.t) - before.slope(point.t))
			sum[i] += childSum[i]
		}
	}
	s.passages[step.Feature] = before
	s.Contributions[Part{step.Feature, s.output}] += contribution
	return mean
}

type gaussPoint struct{ t, weight float64 }

// gaussRule returns the Gauss-Legendre rule of n points, for the interval from 0 to 1. Its points are the
// roots of Legendre's polynomial, which Newton's method finds from a close guess.
func gaussRule(n int) []gaussPoint {
	const newtonSteps = 6
	rule := make([]gaussPoint, n)
	for i := range rule {
		x := math.Cos(math.Pi * (float64(i) + 0.75) / (float64(n) + 0.5))
		var derivative float64
		for range newtonSteps {
			lower, value := 1.0, x
			for degree := 2.0; degree <= float64(n); degree++ {
				lower, value = value, ((2*degree-1)*x*value-(degree-1)*lower)/degree
			}
			derivative = float64(n) * (x*value - lower) / (x*x - 1)
			x -= value / derivative
		}
		rule[i] = gaussPoint{(1 + x) / 2, 1 / ((1 - x*x) * derivative * derivative)}
	}
	return rule
}
