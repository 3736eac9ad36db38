package page

import (
	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
)

type propertyKey struct {
	key  string
	hash uint64
}

func (b *builder) addNode(n *ir.Node) int {
	made := node{ID: n.ID, Class: shown(n.ShortClass()), Label: shown(n.Label()), Source: shown(n.Source()), Frame: b.addFrame(n.Position())}
	for _, p := range n.Props {
		if _, isStack := p.Value.(*bgv.Position); !isStack || p.Key != ir.PositionKey {
			made.Properties = append(made.Properties, b.addProperty(p))
		}
	}
	for e := range n.Edges() {
		if e.Successor {
			made.Successors = append(made.Successors, edge{shown(ir.Slot(e)), e.To})
		} else {
			made.Inputs = append(made.Inputs, edge{shown(ir.Slot(e)), e.To})
		}
	}
	return b.Nodes.add(made)
}

func (b *builder) addProperty(p bgv.Prop) int {
	object, isPooled := p.Value.(bgv.Object)
	if !isPooled {
		return b.Properties.add(propertyOf(p))
	}
	key := propertyKey{p.Key, object.Hash()}
	row, known := b.propertyRows[key]
	if !known {
		row = b.Properties.add(propertyOf(p))
		b.propertyRows[key] = row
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
	if row, known := b.frameRows[position.Hash()]; known {
		return row
	}
	made := frame{Text: shown(position.Text()), Caller: b.addFrame(position.Caller)}
	for guest := range position.Guests() {
		made.Guests = append(made.Guests, shown(string(guest.AppendText(nil))))
	}
	row := b.Frames.add(made)
	b.frameRows[position.Hash()] = row
	return row
}
