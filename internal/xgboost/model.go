// Package xgboost reads an XGBoost model from a UBJSON document, and renders its
// settings, its trees (as text, DOT and rows of nodes) and the importance of its
// features.
//
// [Read] locates the model's parts with package layout, and keeps all that is not a
// tree. A tree is read only when it is asked for, and is then checked far enough that
// walking it is safe. A fault in one tree therefore leaves the other trees readable:
// see [IsMalformed]. Package check applies XGBoost's own, stricter rules.
package xgboost

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/xgboost/layout"
)

const (
	// maxName bounds the bytes of a feature's or category's name. A name is repeated at
	// every split, so a long name could make a small file render very large.
	maxName     = 1000
	namesInInfo = 50
)

// Model holds a model's settings, and reads its trees on demand. Whatever a damaged
// model lacks is left empty. A Model is safe for concurrent use.
type Model struct {
	// Parts and Trees say where the model's values are in its document.
	Parts layout.Parts[ubjson.Value]
	Trees []ubjson.Value

	doc   *ubjson.Document
	fault malformed // the first fault outside the trees

	version            []int
	booster, objective string
	baseScore          string
	features, outputs  int
	declaredTrees      int
	bestIteration      string // empty unless the model was trained with early stopping
	names, types       []string
	categoryNames      [][]string
	treeOutputs        []int
	roundStarts        []int // the first tree of each round, and then the number of trees
	parallelTrees      int
	treeWeights        []float32 // of dart
	coefficients       []float32 // of gblinear
}

// Read reads the model in a document for which [ubjson.Summary] has XGBoost set. A
// malformed setting is no error: [Model.Describe] reports it.
func Read(doc *ubjson.Document) (*Model, error) {
	root, err := doc.Root()
	if err != nil {
		return nil, err
	}
	r := &Reader{Doc: doc}
	parts := layout.Find(root, func(v ubjson.Value, key string) ubjson.Value { return r.members(v).get(key) })
	learner := r.members(parts.Learner)
	params := r.members(parts.Params)
	booster := r.members(parts.Booster)
	model := r.members(parts.Model)

	m := &Model{doc: doc, Parts: parts}
	m.Trees = r.members(parts.Trees).Values
	m.declaredTrees = r.count(parts.TreeCount)
	m.booster = r.Text(booster.get("name"))
	m.objective = r.Text(learner.child("objective").get("name"))
	m.baseScore = r.Text(params.get("base_score"))
	m.bestIteration = r.Text(learner.child("attributes").get("best_iteration"))
	m.features = r.count(parts.FeatureCount)
	m.outputs = max(r.count(params.get("num_class")), r.count(params.get("num_target")), 1)
	m.version = r.members(parts.Saved).integers("version")
	m.names = learner.strings("feature_names")
	m.types = learner.strings("feature_types")
	m.treeOutputs = model.integers("tree_info")
	m.roundStarts = model.integers("iteration_indptr")
	m.parallelTrees = max(r.count(model.child("gbtree_model_param").get("num_parallel_tree")), 1)
	m.treeWeights = model.floats("weight_drop")
	if parts.TreeWeights != model.get("weight_drop") {
		m.treeWeights = booster.floats("weight_drop")
	}
	m.coefficients = model.floats("weights")
	for i, name := range m.names {
		m.names[i] = plain.Cut(name, maxName)
	}
	m.categoryNames = readCategoryNames(model.child("cats").child("enc"), m.version)
	if errors.As(r.Err, &m.fault) {
		return m, nil
	}
	return m, r.Err
}

// NumTrees returns the number of trees.
func (m *Model) NumTrees() int { return len(m.Trees) }

// BestIteration returns the round, counted from 0, that early stopping found best. It
// reports false if the model names no such round.
func (m *Model) BestIteration() (round int, ok bool) {
	round, err := strconv.Atoi(m.bestIteration)
	return round, err == nil && round >= 0
}

// TreeWeight returns the factor by which a tree's leaves count in a prediction. It is 1
// unless the booster is dart. It reports false if a dart model lacks the tree's weight.
func (m *Model) TreeWeight(tree int) (weight float32, ok bool) {
	if tree < len(m.treeWeights) {
		return m.treeWeights[tree], true
	}
	return 1, m.treeWeights == nil
}

// roundOf returns the boosting round that made a tree, or noRound.
func (m *Model) roundOf(tree int) int {
	if len(m.roundStarts) == 0 { // Before 2.0, every round has the same number of trees.
		return tree / m.parallelTrees / m.outputs
	}
	started, _ := slices.BinarySearch(m.roundStarts, tree+1)
	if started == 0 || started == len(m.roundStarts) {
		return noRound
	}
	return started - 1
}

// Size returns about how many bytes the model holds.
func (m *Model) Size() int {
	size := 16*len(m.Trees) + 8*(len(m.treeOutputs)+len(m.roundStarts)) + 4*(len(m.treeWeights)+len(m.coefficients))
	for _, texts := range append([][]string{m.names, m.types}, m.categoryNames...) {
		for _, text := range texts {
			size += 24 + len(text)
		}
	}
	return size
}

func (m *Model) featureName(feature int) string {
	if feature < len(m.names) {
		return m.names[feature]
	}
	return "f" + strconv.Itoa(feature)
}

// Unnamed returns a copy of the model that calls features and categories by their numbers.
func (m *Model) Unnamed() *Model {
	unnamed := *m
	unnamed.names = nil
	unnamed.categoryNames = nil
	return &unnamed
}

// HasFeature reports whether the model has a feature with this name.
func (m *Model) HasFeature(name string) bool { return slices.Contains(m.names, name) }

// Names returns the model's feature names or category names, if the column holds such
// names.
func (m *Model) Names(c Column) []string {
	switch c {
	case ColumnFeature:
		return m.names
	case ColumnCategories:
		return slices.Concat(m.categoryNames...)
	}
	return nil
}

func (m *Model) featureType(feature int) string {
	if feature < len(m.types) {
		return m.types[feature]
	}
	return ""
}

// Describe adds the model's settings to an info file.
func (m *Model) Describe(info *plain.Info) {
	known := func(key, value string) {
		if value != "" {
			info.Add(key, value)
		}
	}
	info.Add("model", m.kind())
	known("model fault", string(m.fault))
	if m.treeWeights != nil { // From 3.4, a dart booster is saved with the name gbtree.
		info.Add("booster", "dart")
	} else {
		known("booster", m.booster)
	}
	known("objective", m.objective)
	known("base score", m.baseScore)
	if m.outputs > 1 {
		info.Count("outputs", m.outputs)
	}
	if features := cmp.Or(m.features, len(m.names)); features > 0 {
		info.Count("features", features)
	}
	if len(m.names) > namesInInfo {
		info.Add("feature names", strings.Join(m.names[:namesInInfo], ", ")+", ...")
	} else {
		known("feature names", strings.Join(m.names, ", "))
	}
	info.Count("trees", len(m.Trees))
	if m.declaredTrees > 0 && m.declaredTrees != len(m.Trees) {
		info.Count("trees declared", m.declaredTrees)
	}
}

// DescribePrediction adds to an info file what decides a prediction besides the leaves.
func (m *Model) DescribePrediction(info *plain.Info) {
	if m.baseScore != "" {
		objectiveLink, _ := linkOf(m.objective)
		info.Add("base margin", objectiveLink.baseMargin)
	}
	if best, ok := m.BestIteration(); ok {
		info.Add("best iteration", strconv.Itoa(best))
		trees := 0
		for tree := range m.Trees {
			if round := m.roundOf(tree); round != noRound && round <= best {
				trees++
			}
		}
		info.Count("trees to best iteration", trees)
	}
	if len(m.treeWeights) > 0 {
		weights := append(appendShortest(nil, slices.Min(m.treeWeights)), " to "...)
		info.Add("tree weights", string(appendShortest(weights, slices.Max(m.treeWeights))))
	}
}

func (m *Model) kind() string {
	kind, separator := "XGBoost", " "
	for _, part := range m.version[:min(3, len(m.version))] {
		kind += separator + strconv.Itoa(part)
		separator = "."
	}
	if m.Parts.IsPickled() {
		kind += ", pickled state"
	}
	return kind
}
