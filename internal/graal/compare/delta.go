// Package compare finds what changed between two graphs.
//
// Within one compilation a node keeps its id, so [Phases] walks both graphs by id and compares
// the properties and edges of each pair. [Timeline] counts those changes for every phase, and
// [History] follows one node through them. Allocations need more, because phases replace their
// nodes: [Fates] says which were eliminated and which only changed form.
//
// Between two runs the ids are unrelated. [Runs] first masks what differs between any two
// runs, such as addresses (runs.go), hashes each node with its surroundings, and
// pairs the nodes by those hashes (match.go).
//
// Both comparisons give a [Delta], and text.go renders the results.
package compare

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
)

// Delta is the result of a comparison.
type Delta struct {
	Before, After  *ir.Graph
	Added, Removed []*ir.Node
	Changed        []Change
	OfGraph        []Difference // in the graphs' own properties, if those were compared
	Ignored        int          // differences that were passed over
}

// Change is a node that is on both sides, but not the same.
type Change struct {
	Old, New    *ir.Node
	Differences []Difference
}

// Differs reports whether there is any difference that counts.
func (d *Delta) Differs() bool { return len(d.Added)+len(d.Removed)+len(d.Changed)+len(d.OfGraph) > 0 }

// Phases compares two graphs of one compilation, where nodes keep their ids.
func Phases(before, after *ir.Graph) *Delta {
	d := &Delta{Before: before, After: after}
	d.Added, d.Removed = pairByID(before, after, func(old, now *ir.Node) {
		found, ignored := nodeDifferences(old, now)
		d.Ignored += ignored
		if len(found) > 0 {
			d.Changed = append(d.Changed, Change{old, now, found})
		}
	})
	return d
}

// Effect is how many nodes a phase added, removed and changed.
type Effect struct{ Added, Removed, Changed int }

// EffectOf gives the totals of [Phases], without keeping the differences.
func EffectOf(before, after *ir.Graph) Effect {
	if after.SharesNodesWith(before) {
		return Effect{}
	}
	changed := 0
	added, removed := pairByID(before, after, func(old, now *ir.Node) {
		if len(propDifferences(old.Props, now.Props, isNodesOwn)) > 0 || len(edgeDifferences(old, now)) > 0 {
			changed++
		}
	})
	return Effect{len(added), len(removed), changed}
}

// pairByID returns the nodes that only one of two graphs has. It calls compare for each node of
// both, unless the graphs share that node's memory.
func pairByID(before, after *ir.Graph, compare func(old, now *ir.Node)) (added, removed []*ir.Node) {
	merge(before.Nodes, after.Nodes, ir.ByID, func(old, now *ir.Node) {
		if sameNode(old, now) {
			if !now.IsSharedWith(old) {
				compare(old, now)
			}
			return
		}
		if old != nil {
			removed = append(removed, old)
		}
		if now != nil {
			added = append(added, now)
		}
	})
	return added, removed
}

// sameNode reports whether two nodes with the same id are the same node. Graal can reuse an
// id, so their classes must agree.
func sameNode(old, now *ir.Node) bool {
	return old != nil && now != nil && old.ClassName() == now.ClassName()
}

// nodeDifferences compares a node with itself in a later phase.
func nodeDifferences(old, now *ir.Node) (found []Difference, ignored int) {
	all := propDifferences(old.Props, now.Props, anyKey)
	found = slices.DeleteFunc(all, func(d Difference) bool { return ir.IsBookkeeping(d.Key) })
	return append(found, edgeDifferences(old, now)...), len(all) - len(found)
}

func isNodesOwn(key string) bool { return !ir.IsBookkeeping(key) }

func edgeDifferences(old, now *ir.Node) []Difference {
	if old.Class.Hash() == now.Class.Hash() && sameIDs(old.Inputs, now.Inputs) && sameIDs(old.Successors, now.Successors) {
		return nil
	}
	return differences(edgeFields(old.Node, byID), edgeFields(now.Node, byID))
}

func sameIDs(a, b [][]int32) bool { return slices.EqualFunc(a, b, slices.Equal) }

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
			if !sameValue(old[0].Value, now[0].Value) && counts(old[0].Key) {
				all = append(all, Difference{old[0].Key, propField(old[0]), propField(now[0])})
			}
			old = old[1:]
			now = now[1:]
		case len(old) > 0 && !counts(old[0].Key):
			old = old[1:]
		case len(now) > 0 && !counts(now[0].Key):
			now = now[1:]
		case len(old)+len(now)+len(all) == 0:
			return nil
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
		return listDigest(v, digest)
	case *bgv.Graph:
		return graphDigest(v)
	}
	return xxh3.Hash(bgv.AppendText(make([]byte, 0, 32), v))
}

func listDigest(list bgv.List, digest func(bgv.Value) uint64) uint64 {
	sum := uint64(3)
	for _, element := range list {
		sum = mix(sum, digest(element))
	}
	return sum
}

// fieldsDigest returns a hash that does not depend on the order of the fields.
func fieldsDigest(fields []*field) uint64 {
	return lists.Sum(fields, func(f *field) uint64 { return mix(xxh3.HashString(f.key), f.digest) })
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
		own += fieldsDigest(propFields(n.Props, isNodesOwn)) + fieldsDigest(edgeFields(n, byID))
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
