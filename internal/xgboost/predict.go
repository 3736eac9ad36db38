// This file predicts as XGBoost does, and records how. The margin of each output starts at
// the base score. Each tree adds the leaf that the input reaches, times the tree's weight. A
// linear model adds its bias, and each value times its coefficient. The objective then turns
// the margins into the prediction. Sums are in single precision, as they are in XGBoost.

package xgboost

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/lists"
)

const (
	// maxOutputs keeps a small file from claiming enough outputs to exhaust memory.
	maxOutputs = 1 << 20
	// MaxCategories is how many whole numbers a 32-bit float can tell apart. XGBoost takes a
	// value from there on for no category at all.
	MaxCategories = 1 << 24
)

// ErrUntrained is for a model whose base score XGBoost 2.1 turns into a margin, and XGBoost 3.4 may not.
var ErrUntrained = errors.New("it has no trees, and the releases of XGBoost differ in what they then predict")

// Prediction is what a model predicts for one input, and how it gets there.
type Prediction struct {
	Input Input
	Paths []Path // one for each tree that counts
	Terms []Term // of a linear model

	// Base and Margins have a value for each output.
	Base, Margins []float32
	// The Contributions to an output and its Bias add up to its margin. A linear model's Bias is its own
	// and does not include the Base. Both are nil if a tree lacks the covers that they need.
	Contributions Contributions
	Bias          []float64
	// Values is what XGBoost's predict returns: a value for each output or, for multi:softmax,
	// the class alone. It is nil if the objective is unknown. Base is then the saved base
	// score, unconverted.
	Values []float32
}

// Path is the way of an input through one tree.
type Path struct {
	Steps []Step
	Leaf  int // the id of the node
	// Values are the leaf's values, for the outputs from Output on. Only a vector leaf has several.
	Values []float32
	Output int
	Weight float32 // 1, except in dart
}

// Step is a split on a path.
type Step struct {
	Node, Next int
	Feature    int
	// A categorical split tests whether the value is among Categories. Any other split tests
	// whether it is less than Threshold.
	IsCategorical bool
	Categories    []int
	Threshold     float32
	Way           Way
}

// Way is the outcome of a split's test.
type Way string

// The test holds, it does not hold, or the input has no value to test.
const (
	WayYes     Way = "yes"
	WayNo      Way = "no"
	WayMissing Way = "missing"
)

// Term is what one feature adds to one output of a linear model.
type Term struct {
	Feature, Output             int
	Value, Coefficient, Product float32
}

// Predict returns the prediction for an input. Unless allTrees is set, it stops after best_iteration,
// as XGBoost's scikit-learn interface does. It relies on package check having found no fault in the model.
func (m *Model) Predict(ctx context.Context, in Input, allTrees bool) (*Prediction, error) {
	if m.fault != nil {
		return nil, m.fault
	}
	if m.outputs > maxOutputs {
		return nil, malformedf("the model has %d outputs, and the limit is %d", m.outputs, maxOutputs)
	}
	objective, known := m.knownObjective()
	scores := m.baseScores()
	base := objective.Link.toMargins(scores)
	switch {
	case m.booster == "gblinear": // XGBoost's linear predictor starts every output from the first score.
		base = slices.Repeat(base[:1], m.outputs)
	case len(m.Trees) == 0 && !slices.Equal(base, scores):
		return nil, ErrUntrained
	}
	p := &Prediction{Input: in, Base: base, Margins: slices.Clone(base), Contributions: Contributions{}}
	if m.booster == "gblinear" {
		m.addTerms(p)
	} else if err := m.addTrees(ctx, p, allTrees); err != nil {
		return nil, err
	}
	if known {
		p.Values = objective.Link.toPredictions(p.Margins)
	}
	return p, nil
}

// baseScores returns the saved base score of each output. A single score serves all outputs.
func (m *Model) baseScores() (scores []float32) {
	for text := range strings.SplitSeq(strings.Trim(m.baseScore, "[]"), ",") {
		score, _ := strconv.ParseFloat(strings.TrimSpace(text), 32) // The check has parsed it.
		scores = append(scores, float32(score))
	}
	return slices.Repeat(scores, m.outputs/len(scores))
}

func (m *Model) addTrees(ctx context.Context, p *Prediction, allTrees bool) error {
	count := len(m.Trees)
	if !allTrees {
		count = m.treesToBestIteration()
	}
	p.Bias = toFloat64(p.Base)
	shapley := newShapley(p)
	for n := range count {
		t, err := m.tree(n)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		path := Path{Output: m.treeOutputs[n]}
		path.Weight, _ = m.TreeWeight(n)
		for !t.IsLeaf(path.Leaf) {
			step := t.step(path.Leaf, p.Input)
			path.Steps = append(path.Steps, step)
			path.Leaf = step.Next
		}
		path.Values = t.appendLeaf(nil, path.Leaf)
		for offset, value := range path.Values {
			p.Margins[path.Output+offset] += float32(value * path.Weight) // The conversion forbids a fused operation.
		}
		p.Paths = append(p.Paths, path)
		shapley.add(t, path)
	}
	return nil
}

// treesToBestIteration returns how many trees the rounds up to best_iteration made, or the
// number of all trees if the model has no best_iteration.
func (m *Model) treesToBestIteration() (trees int) {
	best, isSet := m.BestIteration()
	for tree := range m.Trees {
		if round := m.roundOf(tree); !isSet || round != noRound && round <= best {
			trees++
		}
	}
	return trees
}

// step applies the split with this id to an input.
func (t *Tree) step(id int, in Input) Step {
	split := t.storedSplit(id)
	value, present := in.value(t.Feature(id))
	s := Step{Node: id, Feature: t.Feature(id), Threshold: t.threshold(id)}
	s.Categories, s.IsCategorical = t.Categories[id]
	switch {
	case !present:
		s.Way, s.Next = WayMissing, split.missing
	case s.holds(value):
		s.Way, s.Next = WayYes, split.yes
	default:
		s.Way, s.Next = WayNo, split.no
	}
	return s
}

func (s *Step) holds(value float32) bool {
	if !s.IsCategorical {
		return value < s.Threshold
	}
	return value >= 0 && value < MaxCategories && slices.Contains(s.Categories, int(value))
}

// addTerms applies a linear model. Its weights are a row of coefficients for each feature,
// and then a row of biases. Each row has a value for each output.
func (m *Model) addTerms(p *Prediction) {
	biases := m.coefficients[m.features*m.outputs:]
	p.Bias = toFloat64(biases)
	for output, bias := range biases {
		p.Margins[output] += bias
	}
	for _, feature := range slices.Sorted(maps.Keys(p.Input)) {
		value, present := p.Input.value(feature)
		if !present {
			continue
		}
		for output, coefficient := range m.coefficients[feature*m.outputs:][:m.outputs] {
			product := float32(value * coefficient)
			p.Terms = append(p.Terms, Term{feature, output, value, coefficient, product})
			p.Margins[output] += product
			p.Contributions[Part{feature, output}] = float64(product)
		}
	}
}

func toFloat64(numbers []float32) []float64 {
	return lists.Map(numbers, func(n float32) float64 { return float64(n) })
}
