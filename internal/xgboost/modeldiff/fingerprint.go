package modeldiff

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/docdiff"
)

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
