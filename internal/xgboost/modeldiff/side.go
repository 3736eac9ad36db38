package modeldiff

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/parallel"
	"bgvfs/internal/xgboost"
)

// side is one of the two models.
type side struct {
	doc            *ubjson.Document
	named, unnamed *xgboost.Model
	err            error // the first failure to read

	root, saved member // saved is the root, less what a pickle puts around it
	trees       member
	treeValues  []ubjson.Value

	features                              string
	count, rounds, outputs, dropoutWeight member

	contents, shapes []uint64 // by tree
}

// member is a value that may be missing.
type member struct {
	ubjson.Value
	found bool
}

func (m member) is(v ubjson.Value) bool { return m.found && m.Value == v }

func readSide(ctx context.Context, doc *ubjson.Document) (*side, error) {
	model, err := xgboost.Read(doc)
	if err != nil {
		return nil, err
	}
	root, err := doc.Root()
	if err != nil {
		return nil, err
	}
	s := &side{doc: doc, named: model, unnamed: model.Unnamed(), root: member{root, true}}
	s.findParts()
	prints, err := parallel.MapContext(ctx, s.treeValues, func(_ context.Context, tree ubjson.Value) (fingerprint, error) {
		return fingerprintOf(doc, tree)
	})
	for _, p := range prints {
		s.contents = append(s.contents, p.content)
		s.shapes = append(s.shapes, p.shape)
	}
	return s, cmp.Or(s.err, err)
}

func (s *side) findParts() {
	s.saved = s.root
	if !s.get(s.root, "learner").found && s.get(s.root, "Model").found {
		s.saved = s.get(s.root, "Model")
	}
	booster := s.get(s.saved, "learner", "gradient_booster")
	model := s.get(booster, "model")
	s.dropoutWeight = s.get(model, "weight_drop")
	if s.get(booster, "gbtree").found { // dart, before 3.4
		model = s.get(booster, "gbtree", "model")
		s.dropoutWeight = s.get(booster, "weight_drop")
	}
	s.features = s.text(s.get(s.saved, "learner", "learner_model_param", "num_feature"))
	s.count = s.get(model, "gbtree_model_param", "num_trees")
	s.rounds = s.get(model, "iteration_indptr")
	s.outputs = s.get(model, "tree_info")
	if trees := s.get(model, "trees"); trees.found && !trees.IsObject() {
		s.treeValues = s.members(trees).Values
		if len(s.treeValues) > 0 || s.isEmptyArray(trees) {
			s.trees = trees
		}
	}
}

func (s *side) isPickled() bool { return s.saved != s.root }

func (s *side) members(m member) *ubjson.Members {
	if !m.found || m.IsLeaf() || s.err != nil {
		return &ubjson.Members{}
	}
	members, err := s.doc.Members(m.Value)
	if err != nil {
		s.err = err
		return &ubjson.Members{}
	}
	return members
}

func (s *side) get(from member, keys ...string) member {
	for _, key := range keys {
		from.Value, from.found = s.members(from).Get(key)
	}
	return from
}

// tokens visits those of a value until visit returns false.
func (s *side) tokens(m member, visit func(*ubjson.Token) bool) {
	if !m.found || s.err != nil {
		return
	}
	for cursor := s.doc.Read(m.Value); ; {
		t, err := cursor.Next()
		if err != nil && !errors.Is(err, io.EOF) {
			s.err = err
		}
		if err != nil || !visit(t) {
			return
		}
	}
}

func (s *side) isEmptyArray(m member) bool {
	var markers []byte
	s.tokens(m, func(t *ubjson.Token) bool {
		markers = append(markers, t.Marker)
		return len(markers) < 2
	})
	return string(markers) == "[]"
}

// text returns a scalar as text, and nothing for any other value.
func (s *side) text(m member) (text string) {
	s.tokens(m, func(t *ubjson.Token) bool {
		if !t.Opens() {
			text = string(t.AppendText(nil))
		}
		return false
	})
	return text
}

// numbers returns an array of at most limit numbers, or nil for any other value.
func (s *side) numbers(m member, limit int) (values []float64) {
	if !m.IsLeaf() {
		return nil
	}
	whole := false
	s.tokens(m, func(t *ubjson.Token) bool {
		whole = t.Closes()
		value, isNumber := t.Number()
		if isNumber {
			values = append(values, value)
		}
		return t.Opens() || isNumber && len(values) <= limit
	})
	if !whole {
		return nil
	}
	return values
}

func (s *side) countsItsTrees(count ubjson.Value) bool {
	return s.text(member{count, true}) == strconv.Itoa(len(s.treeValues))
}

// treesPerRound returns 0 unless iteration_indptr parts the trees evenly.
func (s *side) treesPerRound() int {
	starts := s.numbers(s.rounds, len(s.treeValues)+1)
	if len(starts) < 2 || starts[len(starts)-1] != float64(len(s.treeValues)) {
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

// followsFromModel reports whether a scalar of tree n says no more than the model and the tree's place in it do.
func (s *side) followsFromModel(n int, key string, v ubjson.Value) bool {
	switch key {
	case "id":
		return s.text(member{v, true}) == strconv.Itoa(n)
	case "num_feature":
		return s.features != "" && s.text(member{v, true}) == s.features
	case "size_leaf_vector": // before 2.0, a scalar leaf has 0
		size := s.text(member{v, true})
		return size == "0" || size == "1"
	}
	return false
}
