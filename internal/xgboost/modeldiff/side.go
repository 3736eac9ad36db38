package modeldiff

import (
	"cmp"
	"context"
	"strconv"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/outline"
	"bgvfs/internal/parallel"
	"bgvfs/internal/xgboost"
	"bgvfs/internal/xgboost/layout"
)

// side is one of the two models.
type side struct {
	xgboost.Loader
	layout.Parts[ubjson.Value]
	named, unnamed *xgboost.Model

	// hasTrees reports whether Trees is an array of trees, which may be empty.
	hasTrees   bool
	treeValues []ubjson.Value
	features   string // features is the text of the model's num_feature.

	// contents and shapes hold the two hashes of each tree's fingerprint.
	contents, shapes []uint64
}

func readSide(ctx context.Context, doc *ubjson.Document) (*side, error) {
	model, err := xgboost.Read(doc)
	if err != nil {
		return nil, err
	}
	s := &side{Loader: xgboost.Loader{Doc: doc}, Parts: model.Parts, named: model, unnamed: model.Unnamed()}
	s.features = s.Load(s.FeatureCount).String()
	if !s.Trees.IsObject() {
		s.treeValues = model.Trees
		scalars, isList := s.numbers(s.Trees)
		s.hasTrees = isList && len(scalars) == 0 || len(s.treeValues) > 0
	}
	prints, err := parallel.Map(ctx, s.treeValues, func(_ context.Context, tree ubjson.Value) (fingerprint, error) {
		return fingerprintOf(doc, tree)
	})
	for _, p := range prints {
		s.contents = append(s.contents, p.content)
		s.shapes = append(s.shapes, p.shape)
	}
	return s, cmp.Or(s.Err, err)
}

// numbers returns the elements of v, and reports whether v is an array of numbers.
func (s *side) numbers(v ubjson.Value) ([]float64, bool) {
	list := s.Load(v)
	if !v.IsLeaf() || !list.Is('[') || list.Holds(^(outline.Integers | outline.Floats | outline.Booleans)) {
		return nil, false
	}
	return list.Numbers, true
}

// perTree returns the elements of v, and reports whether v has one number for each tree.
func (s *side) perTree(v ubjson.Value) ([]float64, bool) {
	values, ok := s.numbers(v)
	return values, ok && len(values) == len(s.treeValues)
}

func (s *side) countsItsTrees() bool {
	return s.Load(s.TreeCount).String() == strconv.Itoa(len(s.treeValues))
}

// treesPerRound returns the number of trees in each round, or 0 unless
// iteration_indptr divides the trees evenly.
func (s *side) treesPerRound() int {
	starts, _ := s.numbers(s.Rounds)
	if len(starts) < 2 || len(starts) > len(s.treeValues)+1 || starts[len(starts)-1] != float64(len(s.treeValues)) {
		return 0
	}
	step := len(s.treeValues) / (len(starts) - 1)
	for i, start := range starts {
		if start != float64(i*step) {
			return 0
		}
	}
	return step
}

// followsFromModel reports whether a scalar of tree n only repeats the tree's
// position, the model's number of features, or that the leaves are scalars.
func (s *side) followsFromModel(n int, key string, v ubjson.Value) bool {
	switch key {
	case "id":
		return s.Load(v).String() == strconv.Itoa(n)
	case "num_feature":
		return s.features != "" && s.Load(v).String() == s.features
	case "size_leaf_vector": // before 2.0, a scalar leaf has 0
		size := s.Load(v).String()
		return size == "0" || size == "1"
	}
	return false
}
