// Package layout says how XGBoost saves a model: where each part is in the
// document, which wire type each array has, and how lengths and integers are
// encoded. It reads nothing itself, so both the UBJSON codec and the packages
// above the codec can use it. A model has this outline:
//
//	version
//	learner
//	  learner_model_param, objective, attributes, feature_names, feature_types
//	  gradient_booster
//	    name
//	    model
//	      gbtree_model_param, tree_info, iteration_indptr, weight_drop, cats
//	      trees: an object for each tree, with arrays that are indexed by node id
//
// A pickled booster holds all of that under Model, beside its training settings.
// Before XGBoost 3.4, a dart booster has its model under gbtree, and has
// weight_drop as a member of its own.
package layout

import (
	"encoding/binary"
	"math"
	"slices"

	"bgvfs/internal/ubjtype"
)

// Parts are the values that make up a model. V is the reader's type for a value,
// and a part that the document lacks is the zero V.
type Parts[V comparable] struct {
	Root    V // Root is the whole document.
	Saved   V // Saved holds version and learner. It is Root, unless the booster was pickled.
	Learner V
	Params  V // Params is learner_model_param.
	Booster V
	Model   V // Model holds the trees, or the coefficients of a linear booster.

	FeatureCount V
	Trees        V
	TreeCount    V // TreeCount is the number of trees that the model declares.
	TreeOutputs  V // TreeOutputs lists the output that each tree adds to.
	TreeWeights  V // TreeWeights lists the weight of each tree of a dart booster.
	Rounds       V // Rounds lists the first tree of each boosting round, and then the number of trees.
}

// Find locates the parts of a model. The function member returns a member of an
// object, or the zero V if there is no such object or member.
func Find[V comparable](root V, member func(object V, key string) V) Parts[V] {
	var missing V
	p := Parts[V]{Root: root, Saved: root}
	if pickled := member(root, "Model"); pickled != missing && member(member(root, "learner"), "gradient_booster") == missing {
		p.Saved = pickled
	}
	p.Learner = member(p.Saved, "learner")
	p.Params = member(p.Learner, "learner_model_param")
	p.FeatureCount = member(p.Params, "num_feature")
	p.Booster = member(p.Learner, "gradient_booster")
	p.Model = member(p.Booster, "model")
	p.TreeWeights = member(p.Model, "weight_drop")
	if inner := member(p.Booster, "gbtree"); inner != missing {
		p.Model = member(inner, "model")
		p.TreeWeights = member(p.Booster, "weight_drop")
	}
	p.Trees = member(p.Model, "trees")
	p.TreeCount = member(member(p.Model, "gbtree_model_param"), "num_trees")
	p.TreeOutputs = member(p.Model, "tree_info")
	p.Rounds = member(p.Model, "iteration_indptr")
	return p
}

// IsPickled reports whether the model is part of a pickled booster's state.
func (p Parts[V]) IsPickled() bool { return p.Saved != p.Root }

// DeletedFeature is the feature number that marks a pruned node, together with a default_left
// of 1. Such a node stays in its tree's arrays.
const DeletedFeature = math.MaxInt32

// CountsBytes reports whether a version of XGBoost counts the offsets of category names in
// bytes. Older versions count characters, and also cut the text to that many bytes, so the
// last names may be lost.
func CountsBytes(version []int) bool { return slices.Compare(version, []int{3, 3}) >= 0 }

// XGBoost's loader takes only its own dialect of UBJSON: every length is an L, and
// most arrays must be typed, with one exact marker.

// ArrayTypes gives the UBJSON marker of the elements of each typed array, by its
// key. An array named values has the marker that [CategoryTypes] gives instead, and
// split_indices has L in a model with more than 2^31-1 features.
var ArrayTypes = map[string]byte{
	"base_weights": 'd', "leaf_weights": 'd', "loss_changes": 'd', "split_conditions": 'd', "sum_hessian": 'd',
	"weights": 'd', "ti+": 'd', "tj-": 'd',
	"left_children": 'l', "right_children": 'l', "parents": 'l', "split_indices": 'l', "categories": 'l',
	"categories_nodes": 'l', "feature_segments": 'l', "sorted_idx": 'l', "offsets": 'l',
	"default_left": 'U', "split_type": 'U',
	"categories_segments": 'L', "categories_sizes": 'L',
	"values": 'L',
}

// CategoryTypes gives the marker of the values of a feature in cats.enc, by the
// number in that feature's member named type.
var CategoryTypes = map[int64]byte{9: 'i', 10: 'U', 11: 'I', 12: 'I', 13: 'l', 14: 'l', 15: 'L', 16: 'L'}

// LengthSize is the number of bytes that [AppendLength] appends.
const LengthSize = 9

// AppendLength appends the length of a string or an array.
func AppendLength(dst []byte, n int) []byte {
	return binary.BigEndian.AppendUint64(append(dst, 'L'), uint64(n))
}

// AppendKey appends the key of a member.
func AppendKey(dst []byte, key string) []byte { return append(AppendLength(dst, len(key)), key...) }

// String encodes a string value.
func String(text string) []byte { return AppendKey([]byte{'S'}, text) }

// IntegerType returns the type that XGBoost would choose for an integer, which is
// the narrowest signed type that has n strictly between its two limits.
func IntegerType(n int64) byte {
	switch {
	case math.MinInt8 < n && n < math.MaxInt8:
		return 'i'
	case math.MinInt16 < n && n < math.MaxInt16:
		return 'I'
	case math.MinInt32 < n && n < math.MaxInt32:
		return 'l'
	}
	return 'L'
}

// AppendInteger appends an integer with its marker.
func AppendInteger(dst []byte, n int64) []byte {
	marker := IntegerType(n)
	return ubjtype.AppendBits(append(dst, marker), marker, uint64(n))
}
