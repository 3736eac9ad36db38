// Package xgboost shows what is in an XGBoost model: its settings, its trees as
// text and as DOT, and the importance of its features.
package xgboost

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/plain"
)

const (
	// A name is repeated at every split, so a long one could multiply a small file.
	maxName     = 1000
	namesInInfo = 50
)

// Model is all of a model but its trees, which are read one at a time. Whatever
// a damaged model lacks is left empty.
type Model struct {
	doc   *ubjson.Document
	trees []ubjson.Value
	fault malformed // the first outside the trees

	version            []int
	pickled            bool
	booster, objective string
	baseScore          string
	features, outputs  int
	declaredTrees      int
	names, types       []string
	categoryNames      [][]string
	treeOutputs        []int
	treeWeights        []float32 // of dart
	coefficients       []float32 // of gblinear
}

// Read reads a document whose summary says that it is a model.
func Read(doc *ubjson.Document) (*Model, error) {
	root, err := doc.Root()
	if err != nil {
		return nil, err
	}
	r := &reader{doc: doc}
	top := r.members(root)
	m := &Model{doc: doc, pickled: !top.has("learner")}
	if m.pickled {
		top = top.child("Model")
	}
	learner := top.child("learner")
	booster, params := learner.child("gradient_booster"), learner.child("learner_model_param")
	model := booster.child("model")
	dropout := model
	if booster.has("gbtree") { // dart, before 3.4
		model, dropout = booster.child("gbtree").child("model"), booster
	}
	m.trees = model.child("trees").Values
	m.declaredTrees = model.child("gbtree_model_param").count("num_trees")
	m.booster = booster.param("name")
	m.objective = learner.child("objective").param("name")
	m.baseScore = params.param("base_score")
	m.features = params.count("num_feature")
	m.outputs = max(params.count("num_class"), params.count("num_target"), 1)
	m.version = top.integers("version")
	m.names = learner.strings("feature_names")
	m.types = learner.strings("feature_types")
	m.treeOutputs = model.integers("tree_info")
	m.treeWeights = dropout.floats("weight_drop")
	m.coefficients = model.floats("weights")
	for i, name := range m.names {
		m.names[i] = plain.Cut(name, maxName)
	}
	m.categoryNames = readCategoryNames(model.child("cats").child("enc"), m.version)
	if errors.As(r.err, &m.fault) {
		return m, nil
	}
	return m, r.err
}

// NumTrees returns the number of trees.
func (m *Model) NumTrees() int { return len(m.trees) }

// Size returns about how many bytes the model holds.
func (m *Model) Size() int {
	size := 16*len(m.trees) + 8*len(m.treeOutputs) + 4*(len(m.treeWeights)+len(m.coefficients))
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
	if usual := usualNames(); feature < len(usual) {
		return usual[feature]
	}
	return numberedName(feature)
}

func numberedName(feature int) string { return "f" + strconv.Itoa(feature) }

// usualNames saves making a string for each split of a model with no names.
var usualNames = sync.OnceValue(func() []string {
	names := make([]string, 4096)
	for feature := range names {
		names[feature] = numberedName(feature)
	}
	return names
})

// HasFeature reports whether the model names a feature so.
func (m *Model) HasFeature(name string) bool { return slices.Contains(m.names, name) }

// Names returns those that the model has for the values of a column.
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
	if m.treeWeights != nil { // from 3.4 its name is saved as gbtree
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
	info.Count("trees", len(m.trees))
	if m.declaredTrees > 0 && m.declaredTrees != len(m.trees) {
		info.Count("trees declared", m.declaredTrees)
	}
}

func (m *Model) kind() string {
	kind, separator := "XGBoost", " "
	for _, part := range m.version[:min(3, len(m.version))] {
		kind += separator + strconv.Itoa(part)
		separator = "."
	}
	if m.pickled {
		kind += ", pickled state"
	}
	return kind
}
