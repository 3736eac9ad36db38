package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/row"
)

// field is a property or an edge of a node. Fields are equal if their digests are.
type field struct {
	key    string // for an edge, "<" or ">" and its slot
	digest uint64
	value  bgv.Value
	isEdge bool
	to     int32
}

// difference is a field on two sides. One that lacks it has nil.
type difference struct {
	key      string
	old, new *field
}

// isBookkeeping reports the properties that the dumper derives from the schedule
// and the cost model, and that change with no change to the node.
func isBookkeeping(key string) bool {
	switch key {
	case "nodeToBlock", "node-to-block", "relativeFrequency", "objectId":
		return true
	}
	return strings.HasPrefix(key, "nodeCost") || strings.HasPrefix(key, "NodeCost")
}

func propFields(props bgv.Props) []field {
	fields := make([]field, len(props))
	for i, p := range props {
		fields[i] = field{key: p.Key, digest: digest(p.Value), value: p.Value}
	}
	return fields
}

// edgeFields returns a node's edges. Identity says which targets count as equal.
func edgeFields(n *bgv.Node, identity func(id int32) uint64) (fields []field) {
	for edge := range n.Edges() {
		direction := "<"
		if edge.Successor {
			direction = ">"
		}
		fields = append(fields, field{key: direction + row.Slot(edge), digest: identity(edge.To), isEdge: true, to: edge.To})
	}
	return fields
}

// differences sorts both lists by key, and pairs repeats of a key in order.
func differences(before, after []field) (all []difference) {
	// Shorter edge keys come first, to put values[2] before values[10].
	order := func(a, b field) int {
		if a.isEdge {
			return cmp.Or(cmp.Compare(portOf(a.key), portOf(b.key)), len(a.key)-len(b.key), cmp.Compare(a.key, b.key))
		}
		return cmp.Compare(a.key, b.key)
	}
	slices.SortStableFunc(before, order)
	slices.SortStableFunc(after, order)
	merge(before, after, order, func(old, now *field) {
		if old == nil || now == nil || old.digest != now.digest {
			all = append(all, difference{cmp.Or(old, now).key, old, now})
		}
	})
	return all
}

func portOf(slot string) string {
	port, _, _ := strings.Cut(slot, "[")
	return port
}

// merge walks two sorted lists together. An element with no equal meets nil.
func merge[E any](a, b []E, order func(E, E) int, visit func(a, b *E)) {
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && order(a[0], b[0]) < 0:
			visit(&a[0], nil)
			a = a[1:]
		case len(a) == 0 || order(a[0], b[0]) > 0:
			visit(nil, &b[0])
			b = b[1:]
		default:
			visit(&a[0], &b[0])
			a, b = a[1:], b[1:]
		}
	}
}

// text shows a field of a node of g.
func (f *field) text(g *ir.Graph) string {
	switch {
	case f == nil:
		return row.None
	case !f.isEdge:
		return valueText(f.value, f.digest)
	case g.Node(f.to) == nil:
		return strconv.Itoa(int(f.to))
	}
	return row.Node(g.Node(f.to))
}

// valueText abbreviates stacks and subgraphs, with a hash to tell them apart.
func valueText(v bgv.Value, digest uint64) string {
	var text []byte
	switch v := v.(type) {
	case *bgv.Position:
		text = []byte(v.Text())
		for guest := range v.Guests() {
			text = guest.AppendText(append(text, ", "...))
			break
		}
	case *bgv.Graph:
		text = bgv.AppendText(nil, v)
	default:
		return cmp.Or(string(bgv.AppendText(nil, v)), `""`)
	}
	return fmt.Sprintf("%s #%08x", text, uint32(digest))
}

// digest is equal for equal values, in any dump.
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

func graphDigest(g *bgv.Graph) (sum uint64) {
	for i := range g.Nodes {
		n := &g.Nodes[i]
		own := mix(uint64(n.ID), xxh3.HashString(n.ClassName()))
		for _, f := range slices.Concat(propFields(n.Props), edgeFields(n, byID)) {
			if !isBookkeeping(f.key) {
				own += mix(xxh3.HashString(f.key), f.digest)
			}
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
