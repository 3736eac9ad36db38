package modeldiff

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/docdiff"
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
	s := &side{Loader: xgboost.Loader{Doc: doc}, Parts: model.Parts, named: model}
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
	if !v.IsLeaf() {
		return nil, false
	}
	list := s.Load(v)
	if !list.Is('[') || list.Holds(^(outline.Integers | outline.Floats | outline.Booleans)) {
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

// fingerprint holds the two hashes by which trees are aligned: of all a tree's arrays,
// and of its shapeKeys alone. The hashes decide only which trees are paired. Whether a
// pair differs is decided by comparing values.
type fingerprint struct{ content, shape uint64 }

var shapeKeys = []string{"left_children", "split_indices"}

func fingerprintOf(doc *ubjson.Document, tree ubjson.Value) (f fingerprint, err error) {
	if tree.IsLeaf() {
		return f, nil
	}
	members, err := doc.Members(tree)
	if err != nil {
		return f, err
	}
	var h hasher
	for i, key := range members.Keys {
		if key == "id" || key == "tree_param" {
			continue
		}
		hash, err := h.member(key, doc.Read(members.Values[i]))
		if err != nil {
			return f, err
		}
		f.content += hash // a sum, as the order of keys does not count
		if slices.Contains(shapeKeys, key) {
			f.shape += hash
		}
	}
	return f, nil
}

// hasher hashes numbers as float32, so that a model hashes alike in JSON and in
// UBJSON.
type hasher struct {
	state   xxh3.Hasher
	numbers []float64
	encoded []byte
}

func (h *hasher) member(key string, cursor *ubjson.Cursor) (uint64, error) {
	h.state.Reset()
	_, _ = h.state.WriteString(key) // a hash takes every write
	for {
		t, err := cursor.Next()
		if errors.Is(err, io.EOF) {
			return h.state.Sum64(), nil
		}
		if err != nil {
			return 0, err
		}
		first, _ := docdiff.Float32(t)
		h.numbers = cursor.AppendNumbers(append(h.numbers[:0], float64(first)))
		encoded := slices.Grow(h.encoded[:0], 4*len(h.numbers))
		for _, number := range h.numbers {
			encoded = binary.LittleEndian.AppendUint32(encoded, math.Float32bits(docdiff.Round(number)))
		}
		_, _ = h.state.Write(encoded)
		h.encoded = encoded
	}
}
