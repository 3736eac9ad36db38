// Package lines writes graph.txt, a graph as text for grep. Each node is one line of fields
// with tabs between them: its id, short class, label and full class, then its properties
// sorted by key, then its inputs ("<x=3") and successors (">next=9"). The lines that start
// with "#" hold the title, the graph's properties, its blocks and the frames of its inlining
// stacks.
//
// A grep of a whole run renders gigabytes of this text, so work is reused. Nodes with the same
// class and keys share their sorted and escaped keys, each frame is written once,
// and a [Writer] copies the lines of unchanged nodes from the graph before
// (earlier.go).
package lines

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"sync"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/names"
	"bgvfs/internal/text/plain"
)

// writer renders one file at a time. It is reused, so that its buffers and layouts are too.
type writer struct {
	out     []byte
	scratch []byte
	layouts map[layoutKey]*lineLayout
	doubles [64]writtenDouble
	stacks
}

var writers = sync.Pool{New: func() any { return new(writer) }}

// render runs write in a reused buffer, and appends the result to dst.
func render(dst []byte, write func(*writer)) []byte {
	w := writers.Get().(*writer)
	w.out = w.out[:0]
	write(w)
	w.forget()
	dst = append(dst, w.out...)
	writers.Put(w)
	return dst
}

func (w *writer) forget() {
	w.forgetStacks()
	if len(w.layouts) > maxLayouts {
		clear(w.layouts)
	}
}

// Graph returns graph.txt.
func Graph(title string, g *ir.Graph) []byte {
	text, _ := new(Writer).AppendGraph(context.Background(), nil, title, g) // only the context can make it fail
	return text
}

// Props returns props.txt for a group, or for a document if group is nil.
func Props(group *bgv.Group, props bgv.Props) []byte {
	return render(nil, func(w *writer) {
		if group != nil {
			w.heading("title", group.Name)
			if group.Method != nil {
				w.heading("method", group.Method.Text())
			}
		}
		w.props("", props)
		w.subgraphs("", nil, props)
		w.out = w.appendStacks(w.out)
	})
}

// AppendNode appends a node's line. The prefix of its id is that of its subgraph.
func AppendNode(dst []byte, prefix string, n *bgv.Node) []byte {
	return render(dst, func(w *writer) { w.node(prefix, n) })
}

// SubgraphPrefix returns what precedes the ids in a subgraph, as in "7/ir/".
// The owner is nil for a property of the graph itself.
func SubgraphPrefix(prefix string, owner *ir.Node, key string) string {
	if owner != nil {
		prefix += strconv.Itoa(int(owner.ID)) + "/"
	}
	return prefix + names.Key(key) + "/"
}

// AppendBlock appends a block's line: its id, nodes and successors.
func AppendBlock(dst []byte, b *bgv.Block) []byte {
	dst = append(strconv.AppendInt(dst, int64(b.ID), 10), '\t')
	dst = append(appendIDs(dst, b.Nodes), '\t')
	return append(appendIDs(dst, b.Successors), '\n')
}

func appendIDs(dst []byte, ids []int32) []byte {
	for i, id := range ids {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		if id < 0 {
			dst = append(dst, "null"...)
		} else {
			dst = strconv.AppendUint(dst, uint64(id), 10)
		}
	}
	return dst
}

func (w *writer) raw(text string) { w.out = append(w.out, text...) }

func (w *writer) heading(kind, text string) {
	w.raw("#" + kind + "\t")
	w.out = append(plain.AppendEscaped(w.out, text), '\n')
}

func (w *writer) preamble(prefix string, g *ir.Graph) {
	w.props("#prop\t"+prefix, g.Dumped.Props)
	for i := range g.Dumped.Blocks {
		w.raw("#block\t")
		w.raw(prefix)
		w.out = AppendBlock(w.out, &g.Dumped.Blocks[i])
	}
}

func (w *writer) graph(prefix string, g *ir.Graph) {
	w.preamble(prefix, g)
	for _, n := range g.Nodes {
		w.nodeAndSubgraphs(prefix, n)
	}
	w.subgraphs(prefix, nil, g.Dumped.Props)
}

func (w *writer) nodeAndSubgraphs(prefix string, n *ir.Node) {
	hasSubgraph := w.node(prefix, n.Node)
	if hasSubgraph {
		w.subgraphs(prefix, n, n.Props)
	}
}

func (w *writer) subgraphs(prefix string, owner *ir.Node, props bgv.Props) {
	for _, prop := range props {
		if sub, ok := prop.Value.(*bgv.Graph); ok {
			w.graph(SubgraphPrefix(prefix, owner, prop.Key), ir.New(sub))
		}
	}
}

func (w *writer) props(start string, props bgv.Props) {
	for _, prop := range props {
		w.raw(start)
		w.out = append(plain.AppendEscaped(w.out, prop.Key), '=')
		w.value(prop.Value)
		w.raw("\n")
	}
}

func (w *writer) node(prefix string, n *bgv.Node) (hasSubgraph bool) {
	w.raw(prefix)
	l := w.layoutOf(n)
	w.out = append(strconv.AppendInt(w.out, int64(n.ID), 10), '\t')
	w.out = append(plain.AppendEscaped(w.out, n.ShortClass()), '\t')
	w.scratch = n.AppendLabel(w.scratch[:0])
	w.out = plain.AppendEscaped(w.out, w.scratch)
	w.raw(l.class)
	for _, propField := range l.fields {
		w.raw(propField.start)
		hasSubgraph = w.value(n.Props[propField.prop].Value) || hasSubgraph
	}
	w.edges(l.inputs, n.Inputs)
	w.edges(l.successors, n.Successors)
	w.raw("\n")
	return hasSubgraph
}

func (w *writer) edges(starts []string, ports [][]int32) {
	for i, ids := range ports {
		if len(ids) > 1 || len(ids) == 1 && ids[0] >= 0 {
			w.raw(starts[i])
			w.out = appendIDs(w.out, ids)
		}
	}
}

func (w *writer) value(v bgv.Value) (isSubgraph bool) {
	switch v := v.(type) {
	case *bgv.String:
		w.out = plain.AppendEscaped(w.out, v.Text())
	case *bgv.Enum:
		w.out = plain.AppendEscaped(w.out, v.Text())
	case *bgv.Position:
		w.out = w.appendPosition(w.out, v)
	case bgv.Double:
		w.double(v)
	case nil, bgv.Int, bgv.Long, bgv.Float, bgv.Bool, bgv.Ints, bgv.Doubles:
		w.out = bgv.AppendText(w.out, v)
	case bgv.List:
		w.list(v)
	case *bgv.Graph:
		w.out = bgv.AppendText(w.out, v)
		return true
	case bgv.Object:
		w.out = plain.AppendEscaped(w.out, v.Text())
	}
	return false
}

type writtenDouble struct {
	bits uint64
	text []byte
}

// double writes a number, and remembers its text, because all nodes of a block have the same
// frequency.
func (w *writer) double(v bgv.Double) {
	bits := math.Float64bits(float64(v))
	recent := &w.doubles[bits*0x9E3779B97F4A7C15>>58]
	if recent.text == nil || recent.bits != bits {
		*recent = writtenDouble{bits, bgv.AppendText(recent.text[:0], v)}
	}
	w.out = append(w.out, recent.text...)
}

func (w *writer) list(elements bgv.List) {
	if elements == nil {
		w.value(nil)
	}
	for i, element := range elements {
		if i > 0 {
			w.raw(", ")
		}
		w.value(element)
	}
}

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

// stacks collects the positions of one file. Whole inlining stacks would make
// Truffle text many times its source, so a node's line has only a tag for its
// stack, and each frame is given once, at the end.
type stacks struct {
	used   []*bgv.Position
	frames map[uint64]struct{}
	guests map[bgv.Location]struct{}
	text   []byte
}

func (s *stacks) appendPosition(dst []byte, p *bgv.Position) []byte {
	s.used = append(s.used, p)
	dst = plain.AppendEscaped(dst, p.Text())
	for guest := range p.Guests() {
		dst = s.appendGuest(append(dst, ", "...), guest)
		break
	}
	return appendTag(append(dst, ' '), p)
}

func (s *stacks) appendGuest(dst []byte, guest *bgv.Location) []byte {
	s.text = guest.AppendText(s.text[:0])
	return plain.AppendEscaped(dst, s.text)
}

func appendTag(dst []byte, p *bgv.Position) []byte {
	tag := [13]byte{'@'}
	for i := range len(tag) - 1 {
		tag[i+1] = "0123456789abcdef"[p.Hash()>>(4*i)&15]
	}
	return append(dst, tag[:]...)
}

func (s *stacks) appendStacks(dst []byte) []byte {
	if s.frames == nil {
		s.frames = map[uint64]struct{}{}
		s.guests = map[bgv.Location]struct{}{}
	}
	for _, p := range s.used {
		for ; p != nil && addNew(s.frames, p.Hash()); p = p.Caller {
			dst = appendTag(append(dst, '#'), p)
			dst = plain.AppendEscaped(append(dst, '\t'), p.Text())
			if p.Caller != nil {
				dst = appendTag(append(dst, '\t'), p.Caller)
			}
			dst = append(dst, '\n')
		}
	}
	for _, p := range s.used {
		for guest := range p.Guests() {
			if addNew(s.guests, bgv.Location{URI: guest.URI, Language: guest.Language, Line: guest.Line}) {
				dst = append(s.appendGuest(append(dst, "#guest\t"...), guest), '\n')
			}
		}
	}
	return dst
}

func addNew[K comparable](set map[K]struct{}, key K) bool {
	before := len(set)
	set[key] = struct{}{}
	return len(set) > before
}

func (s *stacks) forgetStacks() {
	clear(s.used)
	s.used = s.used[:0]
	// Clearing a map costs its largest size so far.
	if len(s.frames) > 1<<10 {
		s.frames = nil
		s.guests = nil
	}
	clear(s.frames)
	clear(s.guests)
}
