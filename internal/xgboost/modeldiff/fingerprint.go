package modeldiff

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/docdiff"
)

// fingerprint has the hashes by which a tree is aligned. They decide which
// trees pair, and not whether a pair differs.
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
	h := hashers.Get().(*hasher)
	defer hashers.Put(h)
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

// hasher hashes values whatever their wire types.
type hasher struct {
	state   xxh3.Hasher
	numbers []float64
	encoded []byte
}

var hashers = sync.Pool{New: func() any { return new(hasher) }}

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
		encoded := h.encoded[:0]
		for _, number := range h.numbers {
			encoded = binary.LittleEndian.AppendUint32(encoded, math.Float32bits(docdiff.Round(number)))
		}
		_, _ = h.state.Write(encoded)
		h.encoded = encoded
	}
}
