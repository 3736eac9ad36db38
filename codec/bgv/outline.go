package bgv

import (
	"io"
	"slices"
)

// In BGV, groups and graphs are interleaved. The JSON form lists all groups first, as
// the outline, and each graph names its group by number. This file writes an outline as
// JSON, and its assembler does the reverse: it interleaves an outline with graphs to
// write BGV.

// Outline is a dump without its graphs: its version, its properties and its groups.
type Outline struct {
	version Version
	props   Props
	groups  []outlinedGroup
}

type outlinedGroup struct {
	*Group
	parent int
	// at is the number of graphs that precede the group. It is set only for a group
	// with no graph at any depth. For other groups it is unplaced, because their graphs
	// determine where they are written.
	at int
}

const unplaced = -1

// JSONEnd follows the last graph.
const JSONEnd = "\n]}\n"

// Outline returns the outline of the whole dump.
func (a *Archive) Outline(c *Catalogue) (*Outline, error) {
	props, err := a.Props(c)
	o := &Outline{version: a.Summary().Version.known(), props: props}
	for n := 0; n < len(c.groups) && err == nil; n++ {
		var group *Group
		group, err = a.Group(c, n)
		o.groups = append(o.groups, outlinedGroup{group, c.groups[n].Group, c.graphsBefore[n]})
	}
	for n := 0; n < len(c.graphs) && err == nil; n++ {
		o.placeByGraphs(c.graphs[n].Group)
	}
	return o, err
}

// placeByGraphs notes that a group holds a graph, by marking it and its ancestors as
// unplaced.
func (o *Outline) placeByGraphs(group int) {
	for ; group != NoGroup && o.groups[group].at != unplaced; group = o.groups[group].parent {
		o.groups[group].at = unplaced
	}
}

// OutlineOf returns the outline of a dump of graph n alone, within its groups.
func (a *Archive) OutlineOf(c *Catalogue, n int) (*Outline, error) {
	o := &Outline{version: c.graphs[n].version}
	var err error
	if o.version.Major >= sinceDocuments {
		o.props, err = a.Props(c)
	}
	for number := c.graphs[n].Group; number != NoGroup && err == nil; number = c.groups[number].Group {
		var group *Group
		group, err = a.Group(c, number)
		o.groups = append(o.groups, outlinedGroup{Group: group, at: unplaced})
	}
	slices.Reverse(o.groups)
	for i := range o.groups {
		o.groups[i].parent = i - 1
	}
	return o, err
}

// ReplaceProps replaces the properties of the document and of each group by what change
// returns for them. change must leave its argument as it is.
func (o *Outline) ReplaceProps(change func(Props) Props) {
	o.props = change(o.props)
	for i := range o.groups {
		group := *o.groups[i].Group
		group.Props = change(group.Props)
		o.groups[i].Group = &group
	}
}

// AppendJSON appends the start of the dump's JSON. The graphs follow, from
// [Graph.AppendJSON], and then [JSONEnd].
func (o *Outline) AppendJSON(dst []byte) []byte {
	w := jsonWriter{out: dst}
	w.raw(`{"format":"bgv","version":"` + o.version.String() + `","document":{"props":`)
	w.props(o.props)
	w.endWithTables()
	w.raw(`,"groups":`)
	writeJSONArray(&w, o.groups, func(g outlinedGroup) {
		w.raw("\n{\"name\":")
		w.text(g.Name)
		w.raw(`,"short_name":`)
		w.text(g.ShortName)
		w.raw(`,"parent":`)
		w.id(int32(g.parent))
		if g.at != unplaced {
			w.raw(`,"at":`)
			w.int(g.at)
		}
		w.raw(`,"method":`)
		w.method(g.Method)
		w.raw(`,"bci":`)
		w.int32(g.BCI)
		w.raw(`,"props":`)
		w.props(g.Props)
		w.endWithTables()
	})
	w.raw(`,"graphs":[`)
	return w.out
}

// AppendJSON appends the graph as the n-th of a dump's JSON, in the given
// group of its outline.
func (g *Graph) AppendJSON(dst []byte, n, group int) []byte {
	w := jsonWriter{out: dst}
	w.comma(n)
	w.raw("\n")
	w.graph(g, group)
	return w.out
}

// JSON returns a whole dump of one graph, in the outline's last group.
func (o *Outline) JSON(g *Graph) []byte {
	out := o.AppendJSON(nil)
	out = g.AppendJSON(out, 0, len(o.groups)-1)
	return append(out, JSONEnd...)
}

// Encode writes a whole dump of one graph, in the outline's last group.
func (o *Outline) Encode(w io.Writer, g *Graph) error {
	a := newAssembler(w, o)
	a.graph(g, len(o.groups)-1)
	return a.finish()
}

// assembler puts graphs and the groups of an outline back into one order.
type assembler struct {
	*Outline
	encoder *encoder
	open    []int
	pending int // the first group that has not been written
}

func newAssembler(w io.Writer, o *Outline) *assembler {
	a := &assembler{Outline: o, encoder: newEncoder(w, o.version)}
	a.encoder.document(o.props)
	return a
}

// graph writes a graph in its group, after any unwritten groups that must precede it.
func (a *assembler) graph(g *Graph, group int) {
	for ; a.pending < len(a.groups); a.pending++ {
		at := a.groups[a.pending].at
		if a.pending > group && (at == unplaced || at > a.encoder.graphs) {
			break
		}
		a.enter(a.pending)
	}
	a.enter(group)
	a.encoder.graph(g)
}

// enter closes and opens groups until the given one is innermost.
func (a *assembler) enter(group int) {
	if depth := slices.Index(a.open, group); depth >= 0 || group == NoGroup {
		a.open = a.open[:depth+1]
		a.encoder.closeGroups(depth + 1)
		return
	}
	a.enter(a.groups[group].parent)
	a.open = append(a.open, group)
	a.encoder.group(a.groups[group].Group)
}

func (a *assembler) finish() error {
	for ; a.pending < len(a.groups); a.pending++ {
		a.enter(a.pending)
	}
	return a.encoder.finish()
}
