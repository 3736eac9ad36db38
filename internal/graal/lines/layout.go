package lines

import (
	"cmp"
	"slices"

	"bgvfs/codec/bgv"
	"bgvfs/internal/text/plain"
)

const maxLayouts = 4096

// lineLayout is the part of a line that nodes of one class and one list of keys
// share, sorted and escaped once.
type lineLayout struct {
	className          string
	keys               []string
	class              string
	fields             []propField
	inputs, successors []string
}

type propField struct {
	prop  int
	start string
}

type layoutKey struct {
	class, keys uint64
}

// layoutOf returns the layout for a node. The key of the cache is cheap and may collide, so a
// cached layout is checked against the node.
func (w *writer) layoutOf(n *bgv.Node) *lineLayout {
	key := layoutKey{class: n.Class.Hash()}
	for i := range n.Props {
		key.keys = key.keys*31 + uint64(len(n.Props[i].Key))
	}
	l := w.layouts[key]
	if l == nil || !l.fits(n) {
		l = newLayout(n)
		if w.layouts == nil {
			w.layouts = map[layoutKey]*lineLayout{}
		}
		w.layouts[key] = l
	}
	return l
}

func (l *lineLayout) fits(n *bgv.Node) bool {
	return l.className == n.ClassName() && slices.EqualFunc(l.keys, n.Props, func(key string, p bgv.Prop) bool { return key == p.Key })
}

func newLayout(n *bgv.Node) *lineLayout {
	l := &lineLayout{
		className: n.ClassName(), class: "\tclass=" + plain.Escape(n.ClassName()),
		inputs: portStarts("\t<", n.Class.Inputs), successors: portStarts("\t>", n.Class.Successors),
	}
	for i, prop := range n.Props {
		l.keys = append(l.keys, prop.Key)
		l.fields = append(l.fields, propField{prop: i, start: "\t" + plain.Escape(prop.Key) + "="})
	}
	slices.SortStableFunc(l.fields, func(a, b propField) int { return cmp.Compare(l.keys[a.prop], l.keys[b.prop]) })
	return l
}

func portStarts(mark string, ports []bgv.Port) []string {
	starts := make([]string, len(ports))
	for i, port := range ports {
		starts[i] = mark + plain.Escape(port.Name) + "="
	}
	return starts
}
