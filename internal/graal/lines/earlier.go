package lines

import (
	"math"
	"slices"

	"bgvfs/codec/bgv"
)

const (
	rememberedLines = 4096
	maxRemembered   = 2048 // bytes of a line
)

// line is a node as it was in an earlier graph. A phase leaves most nodes as
// they are, and comparing one is much cheaper than rendering it.
type line struct {
	class     *bgv.NodeClass
	id        int32
	props     bgv.Props
	edges     []int32 // of each port, the count and the ids
	text      []byte
	positions []*bgv.Position
}

func (l *line) remember(n *bgv.Node, text []byte, positions []*bgv.Position) {
	if len(text) > maxRemembered {
		return
	}
	l.class = n.Class
	l.id = n.ID
	l.props = append(l.props[:0], n.Props...)
	l.edges = l.edges[:0]
	l.text = append(l.text[:0], text...)
	l.positions = append(l.positions[:0], positions...)
	for _, ports := range [...][][]int32{n.Inputs, n.Successors} {
		for _, ids := range ports {
			l.edges = append(append(l.edges, int32(len(ids))), ids...)
		}
	}
}

func (l *line) isOf(n *bgv.Node) bool {
	if l.class != n.Class || l.id != n.ID || len(l.props) != len(n.Props) {
		return false
	}
	rest := l.edges
	for _, ports := range [...][][]int32{n.Inputs, n.Successors} {
		for _, ids := range ports {
			if int(rest[0]) != len(ids) || !slices.Equal(rest[1:1+len(ids)], ids) {
				return false
			}
			rest = rest[1+len(ids):]
		}
	}
	for i := range l.props {
		if a, b := &l.props[i], &n.Props[i]; a.Key != b.Key || !surelySame(a.Value, b.Value) {
			return false
		}
	}
	return true
}

// surelySame does not look into arrays and subgraphs, whose memory may have been reused.
func surelySame(a, b bgv.Value) bool {
	switch a := a.(type) {
	case *bgv.String:
		b, ok := b.(*bgv.String)
		return ok && a == b
	case *bgv.Enum:
		b, ok := b.(*bgv.Enum)
		return ok && a == b
	case bgv.Double: // 0.0 == -0.0
		b, ok := b.(bgv.Double)
		return ok && math.Float64bits(float64(a)) == math.Float64bits(float64(b))
	case bgv.Float, bgv.Ints, bgv.Doubles, bgv.List, *bgv.Graph:
		return false
	}
	return a == b
}
