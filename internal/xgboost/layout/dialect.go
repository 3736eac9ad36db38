package layout

import (
	"encoding/binary"
	"math"

	"bgvfs/internal/ubjtype"
)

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
