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

func propField(p bgv.Prop) *field { return &field{key: p.Key, digest: digest(p.Value), value: p.Value} }

// propFields returns the properties whose keys count, as fields.
func propFields(props bgv.Props, counts func(key string) bool) (fields []*field) {
	for _, p := range props {
		if counts(p.Key) {
			fields = append(fields, propField(p))
		}
	}
	return fields
}

func anyKey(string) bool { return true }

// propDifferences returns the differences in the properties whose keys count, sorted by key. The
// keys are nearly always in the same order, so only those after the first mismatch are sorted.
func propDifferences(old, now bgv.Props, counts func(key string) bool) (all []Difference) {
	for {
		switch {
		case len(old) > 0 && len(now) > 0 && old[0].Key == now[0].Key:
			if counts(old[0].Key) && !sameValue(old[0].Value, now[0].Value) {
				all = append(all, Difference{old[0].Key, propField(old[0]), propField(now[0])})
			}
			old = old[1:]
			now = now[1:]
		case len(old) > 0 && !counts(old[0].Key):
			old = old[1:]
		case len(now) > 0 && !counts(now[0].Key):
			now = now[1:]
		default:
			all = append(all, differences(propFields(old, counts), propFields(now, counts))...)
			slices.SortStableFunc(all, func(a, b Difference) int { return cmp.Compare(a.Key, b.Key) })
			return all
		}
	}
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
