// This file predicts as XGBoost does, and records how. The margin of each output starts at
// the base score. Each tree adds the leaf that the input reaches, times the tree's weight. A
// linear model adds its bias, and each value times its coefficient. The objective then turns
// the margins into the prediction. Sums are in single precision, as they are in XGBoost.

package xgboost

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxOutputs keeps a small file from claiming enough outputs to exhaust memory.
	maxOutputs = 1 << 20
	// MaxCategories is how many whole numbers a 32-bit float can tell apart. XGBoost takes a
	// value from there on for no category at all.
	MaxCategories = 1 << 24
)

// Prediction is what a model predicts for one input, and how it gets there.
type Prediction struct {
	Paths []Path // one for each tree that counts
	Terms []Term // of a linear model

	// Base, Bias and Margins have a value for each output. Only a linear model has a Bias.
	Base, Bias, Margins []float32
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
	Value         float32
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

// Predict returns a prediction for each input. It reads each tree once. Unless allTrees is
// set, it stops after best_iteration, as XGBoost's scikit-learn interface does.
func (m *Model) Predict(ctx context.Context, inputs []Input, allTrees bool) ([]Prediction, error) {
	if m.fault != nil {
		return nil, m.fault
	}
	scores, err := m.baseScores()
	if err != nil {
		return nil, err
	}
	objective, known := objectiveNamed(m.objective)
	base := objective.Link.toMargins(scores)
	if m.booster == "gblinear" { // XGBoost's linear predictor starts every output from the first score.
		base = slices.Repeat(base[:1], m.outputs)
	}
	predictions := make([]Prediction, len(inputs))
	for i := range predictions {
		predictions[i] = Prediction{Base: base, Margins: slices.Clone(base)}
	}
	switch m.booster {
	case "gbtree", "dart":
		err = m.addTrees(ctx, inputs, predictions, allTrees)
	case "gblinear":
		err = m.addTerms(inputs, predictions)
	default:
		err = malformedf("the booster %q is unknown", m.booster)
	}
	if err != nil {
		return nil, err
	}
	if known {
		for i := range predictions {
			predictions[i].Values = objective.Link.toPredictions(predictions[i].Margins)
		}
	}
	return predictions, nil
}

// baseScores returns the saved base score of each output. A single score serves all outputs.
func (m *Model) baseScores() ([]float32, error) {
	if m.outputs > maxOutputs {
		return nil, malformedf("the model has %d outputs, and the limit is %d", m.outputs, maxOutputs)
	}
	var scores []float32
	for text := range strings.SplitSeq(strings.Trim(m.baseScore, "[]"), ",") {
		score, err := strconv.ParseFloat(strings.TrimSpace(text), 32)
		if err != nil {
			return nil, malformedf("base_score holds %.40q, which is not a number", text)
		}
		scores = append(scores, float32(score))
	}
	if len(scores) == 1 {
		return slices.Repeat(scores, m.outputs), nil
	}
	if len(scores) != m.outputs {
		return nil, malformedf("base_score has %d values for %d outputs", len(scores), m.outputs)
	}
	return scores, nil
}

func (m *Model) addTrees(ctx context.Context, inputs []Input, predictions []Prediction, allTrees bool) (err error) {
	count := len(m.Trees)
	switch {
	case m.declaredTrees != count:
		return malformedf("num_trees is %d, but there are %d trees", m.declaredTrees, count)
	case len(m.treeOutputs) < count:
		return malformedf("tree_info has %d values for %d trees", len(m.treeOutputs), count)
	case !allTrees:
		if count, err = m.treesToBestIteration(); err != nil {
			return err
		}
	}
	for n := range count {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := m.addTree(n, inputs, predictions); err != nil {
			return err
		}
	}
	return nil
}

// treesToBestIteration returns how many trees the rounds up to best_iteration made, or the
// number of all trees if the model has no best_iteration.
func (m *Model) treesToBestIteration() (int, error) {
	if m.bestIteration == "" {
		return len(m.Trees), nil
	}
	best, ok := m.BestIteration()
	for count := len(m.Trees); ok && count > 0; count-- {
		if m.roundOf(count-1) == best {
			return count, nil
		}
	}
	return 0, malformedf("best_iteration is %.40q, which is not a round of this model: --all-trees ignores it", m.bestIteration)
}

func (m *Model) addTree(n int, inputs []Input, predictions []Prediction) error {
	t, err := m.tree(n)
	if err != nil {
		return err
	}
	output := m.treeOutputs[n]
	if output < 0 || output+t.LeafSize > m.outputs {
		return malformedf("tree %d adds to an output that the model does not have", n)
	}
	weight, ok := m.TreeWeight(n)
	if !ok {
		return malformedf("weight_drop has %d values for %d trees", len(m.treeWeights), len(m.Trees))
	}
	for i, in := range inputs {
		path := Path{Output: output, Weight: weight}
		for !t.IsLeaf(path.Leaf) {
			step := t.step(path.Leaf, in)
			path.Steps = append(path.Steps, step)
			path.Leaf = step.Next
		}
		path.Values = t.appendLeaf(nil, path.Leaf)
		for offset, value := range path.Values {
			predictions[i].Margins[output+offset] += float32(value * weight) // The conversion forbids a fused operation.
		}
		predictions[i].Paths = append(predictions[i].Paths, path)
	}
	return nil
}

// step applies the split with this id to an input.
func (t *Tree) step(id int, in Input) Step {
	split := t.storedSplit(id)
	value, present := in.value(t.Feature(id))
	s := Step{Node: id, Feature: t.Feature(id), Threshold: t.threshold(id), Value: value}
	s.Categories, s.IsCategorical = t.Categories[id]
	switch {
	case !present:
		s.Way, s.Next = WayMissing, split.missing
	case s.holds():
		s.Way, s.Next = WayYes, split.yes
	default:
		s.Way, s.Next = WayNo, split.no
	}
	return s
}

func (s *Step) holds() bool {
	if !s.IsCategorical {
		return s.Value < s.Threshold
	}
	return s.Value >= 0 && s.Value < MaxCategories && slices.Contains(s.Categories, int(s.Value))
}

// addTerms applies a linear model. Its weights are a row of coefficients for each feature,
// and then a row of biases. Each row has a value for each output.
func (m *Model) addTerms(inputs []Input, predictions []Prediction) error {
	if len(m.coefficients) != (m.features+1)*m.outputs {
		return malformedf("weights has %d values for %d features and %d outputs", len(m.coefficients), m.features, m.outputs)
	}
	for i, in := range inputs {
		p := &predictions[i]
		p.Bias = slices.Clone(m.coefficients[m.features*m.outputs:])
		for output, bias := range p.Bias {
			p.Margins[output] += bias
		}
		for _, feature := range slices.Sorted(maps.Keys(in)) {
			value, present := in.value(feature)
			if !present || feature >= m.features {
				continue
			}
			for output, coefficient := range m.coefficients[feature*m.outputs:][:m.outputs] {
				product := float32(value * coefficient)
				p.Terms = append(p.Terms, Term{feature, output, value, coefficient, product})
				p.Margins[output] += product
			}
		}
	}
	return nil
}
