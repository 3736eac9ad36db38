package page

import (
	"encoding/binary"
	"math"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/sourcefile"
)

// knownRows finds the row of a node, property or frame that an earlier graph had too, without
// encoding it as JSON again.
type knownRows struct {
	nodes      map[xxh3.Uint128]int
	properties map[propertyKey]int
	frames     map[uint64]int // by hash
	files      map[*sourcefile.File]int
}

// propertyKey holds a pool object by its hash, a Double by its bits, and other single values as they are.
type propertyKey struct {
	key   string
	value bgv.Value
	bits  uint64
}

func (b *builder) addNode(n *ir.Node) int {
	made := node{ID: n.ID, Frame: b.addFrame(n.Position()), Properties: make([]int, 0, len(n.Props))}
	for _, p := range n.Props {
		if _, isStack := p.Value.(*bgv.Position); !isStack || p.Key != ir.PositionKey {
			made.Properties = append(made.Properties, b.addProperty(p))
		}
	}
	key := nodeKey(n, &made)
	row, known := b.known.nodes[key]
	if !known {
		made.describe(n)
		row = b.Nodes.add(made)
		b.known.nodes[key] = row
	}
	return row
}

// nodeKey returns a hash of everything that a node's row is made from.
func nodeKey(n *ir.Node, made *node) xxh3.Uint128 {
	key := binary.AppendUvarint(make([]byte, 0, 512), n.Class.Hash())
	for _, number := range append([]int{int(n.ID), made.Frame, len(made.Properties)}, made.Properties...) {
		key = binary.AppendVarint(key, int64(number))
	}
	for e := range n.Edges() {
		key = append(key, e.Port.Name...)
		key = binary.AppendVarint(key, int64(e.Index))
		key = binary.AppendVarint(key, int64(e.To))
	}
	return xxh3.Hash128(key)
}

func (made *node) describe(n *ir.Node) {
	made.Class = shown(n.ShortClass())
	made.Label = shown(n.Label())
	made.Source = shown(n.Source())
	for e := range n.Edges() {
		if e.Successor {
			made.Successors = append(made.Successors, edge{shown(ir.Slot(e)), e.To})
		} else {
			made.Inputs = append(made.Inputs, edge{shown(ir.Slot(e)), e.To})
		}
	}
}

func (b *builder) addProperty(p bgv.Prop) int {
	key := propertyKey{key: p.Key}
	switch value := p.Value.(type) {
	case bgv.Object:
		key.bits = value.Hash()
	case bgv.Double:
		key.value = bgv.Double(0)
		key.bits = math.Float64bits(float64(value))
	case nil, bgv.Int, bgv.Long, bgv.Bool:
		key.value = value
	default:
		return b.Properties.add(propertyOf(p))
	}
	row, known := b.known.properties[key]
	if !known {
		row = b.Properties.add(propertyOf(p))
		b.known.properties[key] = row
	}
	return row
}

func propertyOf(p bgv.Prop) property {
	return property{shown(p.Key), shown(string(bgv.AppendText(nil, p.Value)))}
}

func (b *builder) addFrame(position *bgv.Position) int {
	if position == nil {
		return none
	}
	if row, known := b.known.frames[position.Hash()]; known {
		return row
	}
	made := frame{Text: shown(position.Text()), Caller: b.addFrame(position.Caller)}
	for guest := range position.Guests() {
		made.Guests = append(made.Guests, shown(string(guest.AppendText(nil))))
	}
	row := b.Frames.add(made)
	b.known.frames[position.Hash()] = row
	return row
}
