// Package xgboost reads an XGBoost model from a UBJSON document, and renders its
// settings, its trees (as text, DOT and rows of nodes) and the importance of its
// features.
//
// [Read] locates the model's parts with package layout, and keeps all that is not a
// tree. A tree is read only when it is asked for, and is then checked far enough that
// walking it is safe. A fault in one tree therefore leaves the other trees readable:
// see [IsMalformed].
//
// Package check applies XGBoost's own, stricter rules, and package ubjedit changes a
// model. Both read a stream into an outline, and share [Tree] with this package.
package xgboost

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/outline"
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
	fault error // the first fault outside the trees

	version            []int
	booster, objective string
	baseScore          string
	features, outputs  int
	declaredTrees      int
	ofEstimator        string // the attribute scikit_learn
	bestIteration      string // empty unless the model was trained with early stopping
	names, types       []string
	categories         []Feature // with no Type
	treeOutputs        []int
	roundStarts        []int // the first tree of each round, and then the number of trees
	parallelTrees      int
	treeWeights        []float32 // of dart
	coefficients       []float32 // of gblinear
}

// settingKeys are the keys that New needs.
var settingKeys = []string{
	"version", "attributes", "best_iteration", "scikit_learn", "objective", "name", "feature_names", "feature_types",
	"learner_model_param", "base_score", "num_class", "num_feature", "num_target",
	"gbtree_model_param", "num_parallel_tree", "num_trees",
	"tree_info", "iteration_indptr", "weight_drop", "weights", "cats", "enc", "offsets", "values",
}

// Read reads the model in a document for which [ubjson.Summary] has XGBoost set. A
// malformed setting is no error: [Model.Describe] reports it.
func Read(doc *ubjson.Document) (*Model, error) {
	root, err := doc.Root()
	if err != nil {
		return nil, err
	}
	l := Loader{Doc: doc}
	m := New(layout.Find(l.loadSettings("", root), (*outline.Value).Get))
	m.doc = doc
	m.Parts = layout.Find(root, l.member)
	m.Trees = l.members(m.Parts.Trees).Values
	return m, l.Err
}

// New returns a model that has the settings in an outline, and no trees.
func New(parts layout.Parts[*outline.Value]) *Model {
	var f verifier
	m := &Model{}
	m.declaredTrees = count(parts.TreeCount)
	m.booster = parts.Booster.Get("name").String()
	m.objective = parts.Learner.Get("objective").Get("name").String()
	m.baseScore = parts.Params.Get("base_score").String()
	m.bestIteration = parts.Learner.Get("attributes").Get("best_iteration").String()
	m.ofEstimator = parts.Learner.Get("attributes").Get("scikit_learn").String()
	m.features = count(parts.FeatureCount)
	m.outputs = max(count(parts.Params.Get("num_class")), count(parts.Params.Get("num_target")), 1)
	m.parallelTrees = max(count(parts.Model.Get("gbtree_model_param").Get("num_parallel_tree")), 1)
	m.version = f.integers(parts.Saved.Get("version")).Ints()
	m.names = f.strings(parts.Learner.Get("feature_names"))
	cutLong(m.names)
	m.types = f.strings(parts.Learner.Get("feature_types"))
	m.treeOutputs = f.integers(parts.TreeOutputs).Ints()
	m.roundStarts = f.integers(parts.Rounds).Ints()
	m.treeWeights = toFloat32(f.floats(parts.TreeWeights))
	m.coefficients = toFloat32(f.floats(parts.Model.Get("weights")))
	if columns := parts.Model.Get("cats").Get("enc"); columns.Is('[') {
		for _, column := range columns.Members {
			m.categories = append(m.categories, readCategories(&f, column, m.version))
		}
	}
	m.fault = f.fault
	return m
}

// NumOutputs returns the number of classes or targets, which is at least 1.
func (m *Model) NumOutputs() int { return m.outputs }

// NumTrees returns the number of trees.
func (m *Model) NumTrees() int { return len(m.Trees) }

// BestIteration returns the round, counted from 0, that early stopping found best. It
// reports false if the model names no such round.
func (m *Model) BestIteration() (round int, ok bool) {
	round, err := strconv.Atoi(m.bestIteration)
	return round, err == nil && round >= 0
}

// HasLaterRounds reports whether any trees come after best_iteration.
func (m *Model) HasLaterRounds() bool { return m.treesToBestIteration() < len(m.Trees) }

// EstimatorJSON returns what an estimator's save_model has kept of it. Before XGBoost 2.0 that is all
// its settings, which load_model restores.
func (m *Model) EstimatorJSON() string { return m.ofEstimator }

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
	return RoundAmong(m.roundStarts, tree)
}

// RoundAmong returns the round that made a tree, given iteration_indptr. It returns -1 for a tree
// that the list does not cover.
func RoundAmong(starts []int, tree int) int {
	started, _ := slices.BinarySearch(starts, tree+1)
	if started == 0 || started == len(starts) {
		return noRound
	}
	return started - 1
}

// Size returns about how many bytes the model holds.
func (m *Model) Size() int {
	size := 16*len(m.Trees) + 8*(len(m.treeOutputs)+len(m.roundStarts)) + 4*(len(m.treeWeights)+len(m.coefficients))
	for _, text := range slices.Concat(m.names, m.types, m.Names(ColumnCategories)) {
		size += 24 + len(text)
	}
	return size + 48*len(m.categories)
}

// Describe adds the model's settings to an info file.
func (m *Model) Describe(info *plain.Info) {
	known := func(key, value string) {
		if value != "" {
			info.Add(key, value)
		}
	}
	info.Add("model", m.kind())
	if m.fault != nil {
		info.Add("model fault", m.fault.Error())
	}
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
		objective, _ := m.knownObjective()
		info.Add("base margin", objective.Link.baseMargin)
	}
	if best, ok := m.BestIteration(); ok {
		info.Add("best iteration", strconv.Itoa(best))
		info.Count("trees to best iteration", m.treesToBestIteration())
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
