package compare

import (
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/bgv"
)

// digest returns a hash of a value that is the same for equal values, even in different dumps.
func digest(v bgv.Value) uint64 {
	switch v := v.(type) {
	case nil:
		return 0
	case bgv.Object:
		return v.Hash()
	case bgv.Int:
		return mix(1, uint64(v))
	case bgv.Long:
		return mix(1, uint64(v))
	case bgv.Double:
		if math.IsNaN(float64(v)) {
			return 2
		}
		return mix(2, math.Float64bits(float64(v)))
	case bgv.List:
		sum := uint64(3)
		for _, element := range v {
			sum = mix(sum, digest(element))
		}
		return sum
	case *bgv.Graph:
		return graphDigest(v)
	}
	return xxh3.Hash(bgv.AppendText(make([]byte, 0, 32), v))
}

// sameValue reports whether two values are equal. It hashes them only if they are not
// identical.
func sameValue(a, b bgv.Value) bool {
	switch a.(type) {
	case *bgv.String, *bgv.Enum, bgv.Bool:
		if a == b {
			return true
		}
	}
	return digest(a) == digest(b)
}

func graphDigest(g *bgv.Graph) (sum uint64) {
	for i := range g.Nodes {
		n := &g.Nodes[i]
		own := mix(uint64(n.ID), xxh3.HashString(n.ClassName()))
		for _, f := range slices.Concat(propFields(n.Props, isNodesOwn), edgeFields(n, byID)) {
			own += mix(xxh3.HashString(f.key), f.digest)
		}
		sum += mix(4, own)
	}
	return sum
}

func byID(id int32) uint64 { return uint64(id) }

// mix hashes two numbers in order, with the finalizer of SplitMix64.
func mix(a, b uint64) uint64 {
	x := (a+1)*0x9e3779b97f4a7c15 + b
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
