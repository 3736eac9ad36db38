package compare

import (
	"cmp"
	"slices"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
)

type fieldKind int

const (
	property fieldKind = iota
	input
	successor
)

// field is a property or an edge of a node. Fields are equal if their digests are.
type field struct {
	kind   fieldKind
	key    string // for an edge, "<" or ">" and its slot
	digest uint64
	value  bgv.Value // of a property
	to     int32     // of an edge
}

// Difference is a property or an edge that two nodes do not have in common.
type Difference struct {
	Key      string
	old, new *field // nil on the side that lacks it
}

func propFields(props bgv.Props) []*field {
	fields := make([]*field, len(props))
	for i, p := range props {
		fields[i] = &field{key: p.Key, digest: digest(p.Value), value: p.Value}
	}
	return fields
}

// edgeFields returns a node's edges as fields. Two edges are equal if identity gives their
// targets the same number.
func edgeFields(n *bgv.Node, identity func(id int32) uint64) (fields []*field) {
	for edge := range n.Edges() {
		f := &field{kind: input, key: "<" + ir.Slot(edge), digest: identity(edge.To), to: edge.To}
		if edge.Successor {
			f.kind = successor
			f.key = ">" + f.key[1:]
		}
		fields = append(fields, f)
	}
	return fields
}

// differences sorts both lists by key, and pairs repeats of a key in order.
func differences(before, after []*field) (all []Difference) {
	slices.SortStableFunc(before, byKey)
	slices.SortStableFunc(after, byKey)
	merge(before, after, byKey, func(old, now *field) {
		if old == nil || now == nil || old.digest != now.digest {
			all = append(all, Difference{cmp.Or(old, now).key, old, now})
		}
	})
	return all
}

// byKey orders fields by key, with values[2] before values[10].
func byKey(a, b *field) int {
	if a.kind == property {
		return cmp.Compare(a.key, b.key)
	}
	portA, _, _ := strings.Cut(a.key, "[")
	portB, _, _ := strings.Cut(b.key, "[")
	return cmp.Or(cmp.Compare(portA, portB), len(a.key)-len(b.key), cmp.Compare(a.key, b.key))
}

// merge walks two sorted lists together, and visits equal elements as a pair. An element that
// has no equal is visited with nil.
func merge[E any](a, b []*E, order func(a, b *E) int, visit func(a, b *E)) {
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && order(a[0], b[0]) < 0:
			visit(a[0], nil)
			a = a[1:]
		case len(a) == 0 || order(a[0], b[0]) > 0:
			visit(nil, b[0])
			b = b[1:]
		default:
			visit(a[0], b[0])
			a = a[1:]
			b = b[1:]
		}
	}
}
