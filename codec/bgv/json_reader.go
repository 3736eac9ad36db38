package bgv

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"bgvfs/codec"
	"bgvfs/codec/internal/jsonio"
)

// This file reads the outer object of a dump's JSON and its graphs; json_values.go reads
// the values in them. Each graph is encoded as soon as it has been read, which needs the
// whole outline first. If all other fields precede "graphs", as ToJSON writes them, one
// pass is enough. Otherwise the first pass skips the graphs, and a second pass reads them.

// FromJSON encodes the JSON that [ToJSON] writes, in which most fields may be
// left out. It holds one graph at a time. The zero Version means that of the
// JSON, or else 7.0.
func FromJSON(w io.Writer, open codec.Opener, version Version) error {
	w, open = metered(w, open)
	d := jsonDocument{w: w, override: version, seen: map[string]bool{}}
	d.outline.version = defaultVersion
	err := d.read(open, d.firstPass)
	if err == nil && d.assembler == nil {
		// Some of the outline followed the graphs, or was left out.
		err = d.read(open, func(r *jsonio.Reader, key string) error {
			if key == "graphs" {
				return d.graphs(r)
			}
			return r.Skip()
		})
	}
	if err != nil {
		return err
	}
	if d.assembler == nil {
		return errors.New(`the JSON has no "graphs"`)
	}
	return d.assembler.finish()
}

type jsonDocument struct {
	w         io.Writer
	override  Version
	outline   Outline
	seen      map[string]bool
	tree      jsonio.Tree
	assembler *assembler
}

var documentFields = []string{"format", "version", "document", "groups", "graphs"}

func (d *jsonDocument) read(open codec.Opener, member func(r *jsonio.Reader, key string) error) error {
	input, err := open()
	if err != nil {
		return err
	}
	r := jsonio.NewReader(input)
	if err := r.Members(func(key string) error { return member(r, key) }); err != nil {
		return err
	}
	return r.End()
}

func (d *jsonDocument) firstPass(r *jsonio.Reader, key string) error {
	if d.seen[key] {
		return r.Errorf("the field is given twice")
	}
	d.seen[key] = true
	switch key {
	case "graphs":
		if len(d.seen) == len(documentFields) {
			return d.graphs(r)
		}
		return r.Skip()
	case "groups":
		return d.eachElement(r, key, d.group)
	case "format", "version", "document":
		v, err := d.tree.Read(r, "."+key)
		if err != nil {
			return err
		}
		d.header(key, v)
		return d.tree.Err()
	}
	return r.Errorf("unknown field %.80q: expected one of %s", key, strings.Join(documentFields, ", "))
}

func (d *jsonDocument) header(key string, v jsonio.Value) {
	switch key {
	case "format":
		if v.Text() != "bgv" {
			v.Failf(`expected "bgv"`)
		}
	case "version":
		text := string(v.Raw())
		if v.Kind() != '0' {
			text = v.Text()
		}
		version, err := ParseVersion(text)
		v.Fail(err)
		d.outline.version = version
	case "document":
		fields := v.Fields(withTables("props")...)
		d.outline.props = newJSONReader(fields).props(fields.Get("props"))
	}
}

func (d *jsonDocument) eachElement(r *jsonio.Reader, key string, element func(jsonio.Value) error) error {
	n := 0
	return r.Elements(func() error {
		v, err := d.tree.Read(r, fmt.Sprintf(".%s[%d]", key, n))
		n++
		if err != nil {
			return err
		}
		return element(v)
	})
}

func (d *jsonDocument) group(v jsonio.Value) error {
	f := v.Fields(withTables("name", "short_name", "parent", "at", "method", "bci", "props")...)
	r := newJSONReader(f)
	g := &Group{Name: r.text(f.Get("name")), Method: r.method(f.Get("method")), BCI: int32(f.Get("bci").IntOr(32, -1)), Props: r.props(f.Get("props"))}
	g.ShortName = r.textOr(f.Get("short_name"), g.Name)
	parent := d.groupNumber(f.Get("parent"))
	for depth, outer := 1, parent; outer != NoGroup; outer = d.outline.groups[outer].parent {
		depth++
		if depth > maxGroupDepth {
			v.Failf("groups nest deeper than the limit of %d", maxGroupDepth)
		}
	}
	d.outline.groups = append(d.outline.groups, outlinedGroup{g, parent, int(f.Get("at").IntOr(32, unplaced))})
	return d.tree.Err()
}

func (d *jsonDocument) groupNumber(v jsonio.Value) int {
	if v.Null() {
		return NoGroup
	}
	n := int(v.Int(32))
	if n < 0 || n >= len(d.outline.groups) {
		v.Failf("there is no group %d before this in .groups", n)
		return NoGroup
	}
	return n
}

func (d *jsonDocument) graphs(r *jsonio.Reader) error {
	if !d.seen["groups"] { // IGV shows no graph outside a group
		d.outline.groups = []outlinedGroup{{&Group{Name: "Graphs", ShortName: "Graphs", BCI: -1}, NoGroup, unplaced}}
	}
	if d.override != (Version{}) {
		d.outline.version = d.override
	}
	d.assembler = newAssembler(d.w, &d.outline)
	group := min(len(d.outline.groups), 1) - 1
	return d.eachElement(r, "graphs", func(v jsonio.Value) error {
		f := v.Fields(withTables("title", "title_format", "title_args", "id", "group", "props", "nodes", "blocks")...)
		g := newJSONReader(f).graph(f, d.assembler.encoder.graphs)
		// A graph that names no group goes into the same group as the previous graph.
		if named := f.Get("group"); named.Kind() != 0 && d.seen["groups"] {
			group = d.groupNumber(named)
		}
		if v.Failed() {
			return d.tree.Err()
		}
		d.assembler.graph(g, group)
		return d.assembler.encoder.err
	})
}

// IsJSON reports whether r holds a JSON object with "format": "bgv".
func IsJSON(input io.Reader) bool {
	r := jsonio.NewLenientReader(input)
	found := errors.New("found")
	return errors.Is(r.Members(func(key string) error {
		if key != "format" || r.Peek() != '"' {
			return r.Skip()
		}
		t, err := r.Next()
		if err == nil && string(jsonio.Unquote(t.Raw)) == "bgv" {
			return found
		}
		return err
	}), found)
}

// graph reads one graph from JSON that may have been edited or written by hand, so it
// supplies what is left out. A missing id is the position in the array. A missing
// has_predecessor is true if another node has the node as a successor. A class that is
// not in the graph's table is inferred from the ports that its nodes use.
func (r *jsonReader) graph(f jsonio.Fields, number int) *Graph {
	g := &Graph{ID: int32(f.Get("id").IntOr(32, int64(number)))}
	title := r.textOr(f.Get("title"), "")
	g.Format = r.textOr(f.Get("title_format"), title)
	for _, arg := range f.Get("title_args").Elements() {
		g.Args = append(g.Args, r.value(arg))
	}
	if !f.Failed() && f.Get("title").Kind() != 0 && g.Title() != title { // the title was edited
		g.Format, g.Args = title, nil
	}
	r.body(f, g)
	return g
}

var nodeFields = []string{"id", "class", "shape", "has_predecessor", "props", "inputs", "successors"}

func (r *jsonReader) body(f jsonio.Fields, g *Graph) {
	g.Props = r.props(f.Get("props"))
	var nodes []jsonio.Fields
	for _, v := range f.Get("nodes").Elements() {
		nodes = append(nodes, v.Fields(nodeFields...))
	}
	r.inferClasses(nodes)
	g.Nodes = make([]Node, len(nodes))
	ids := make(map[int32]bool, len(nodes))
	for i := 0; i < len(nodes) && !f.Failed(); i++ {
		n := &g.Nodes[i]
		r.node(nodes[i], n, i)
		if ids[n.ID] {
			nodes[i].Get("id").Failf("node id %d is repeated", n.ID)
		}
		ids[n.ID] = true
	}
	if !f.Failed() {
		inferPredecessors(g, nodes)
	}
	for i, v := range f.Get("blocks").Elements() {
		block := v.Fields("id", "nodes", "successors")
		g.Blocks = append(g.Blocks, Block{int32(block.Get("id").IntOr(32, int64(i))), nodeIDs(block.Get("nodes")), nodeIDs(block.Get("successors"))})
	}
}

func (r *jsonReader) node(f jsonio.Fields, n *Node, index int) {
	n.ID = int32(f.Get("id").IntOr(32, int64(index)))
	if n.ID < 0 {
		f.Get("id").Failf("%d is out of range: a negative id means null", n.ID)
	}
	class := r.classOfNode(f)
	if f.Failed() {
		return
	}
	n.Class = class.NodeClass
	n.HasPredecessor = f.Get("has_predecessor").Bool()
	n.Props = r.props(f.Get("props"))
	n.Inputs = readEdges(f.Get("inputs"), class.Inputs, class.inputs)
	n.Successors = readEdges(f.Get("successors"), class.Successors, class.successors)
	r.charge(f.Value, &class.entry)
}

func inferPredecessors(g *Graph, nodes []jsonio.Fields) {
	var follows map[int32]bool
	for i, f := range nodes {
		if f.Get("has_predecessor").Kind() != 0 {
			continue
		}
		if follows == nil {
			follows = map[int32]bool{}
			for _, n := range g.Nodes {
				for edge := range n.Edges() {
					follows[edge.To] = follows[edge.To] || edge.Successor
				}
			}
		}
		g.Nodes[i].HasPredecessor = follows[g.Nodes[i].ID]
	}
}

var nullEdge = []int32{-1}

func readEdges(v jsonio.Value, ports []Port, portIndexes map[string]int) [][]int32 {
	edges := make([][]int32, len(ports))
	for key, member := range v.Members() {
		i, known := portIndexes[string(key)]
		switch {
		case !known:
			member.Failf("the node's class has no such port: it has %q; add one in the graph's .classes", portKeys(ports))
		case edges[i] != nil:
			member.Failf("the port is given twice")
		case ports[i].List && member.Kind() != '0':
			edges[i] = nodeIDs(member)
		default:
			edges[i] = []int32{nodeID(member)}
		}
	}
	for i, port := range ports {
		if !port.List && edges[i] == nil {
			edges[i] = nullEdge
		}
	}
	return edges
}

func nodeID(v jsonio.Value) int32 {
	if v.Null() {
		return -1
	}
	return int32(v.Int(32))
}

func nodeIDs(v jsonio.Value) []int32 { return readElements(v, nodeID) }

// readClass is a node class, with maps from the JSON keys of its ports to their
// indexes.
type readClass struct {
	*NodeClass
	inputs, successors map[string]int
}

func newReadClass(c *NodeClass) *readClass {
	portIndexes := func(ports []Port) map[string]int {
		byKey := map[string]int{}
		for i, key := range portKeys(ports) {
			byKey[key] = i
		}
		return byKey
	}
	return &readClass{c, portIndexes(c.Inputs), portIndexes(c.Successors)}
}

func (r *jsonReader) classOfNode(f jsonio.Fields) *readClass {
	name := r.shared(f.Get("class")).text
	if shape := f.Get("shape"); shape.Kind() != 0 {
		// If the node's class name differs from the name in the table row that shape
		// selects, the name was edited, and that row is ignored.
		if class := tableRow(shape, r.classes, "classes"); class == nil || class.Name == name {
			return class
		}
	}
	if class := r.classByName[name]; class != nil {
		return class
	}
	if class := r.inferred[name]; class != nil {
		return class
	}
	return newReadClass(sealed(r, f.Value, &NodeClass{Name: name}))
}

// inferClasses makes each class that the table lacks. The class gets every port that
// any of its nodes uses.
func (r *jsonReader) inferClasses(nodes []jsonio.Fields) {
	made := map[string]*readClass{}
	for _, f := range nodes {
		name := r.shared(f.Get("class")).text
		if r.classByName[name] != nil {
			continue
		}
		if made[name] == nil {
			made[name] = newReadClass(&NodeClass{Name: name})
		}
		class := made[name]
		inferPorts(f.Get("inputs"), &class.Inputs, class.inputs)
		inferPorts(f.Get("successors"), &class.Successors, class.successors)
	}
	for _, class := range made {
		for i := range class.Inputs {
			class.Inputs[i].Type = r.valueInputType(nodes[0].Value)
		}
		sealed(r, nodes[0].Value, class.NodeClass)
	}
	r.inferred = made
}

func inferPorts(edges jsonio.Value, ports *[]Port, portIndexes map[string]int) {
	for key, member := range edges.Members() {
		i, known := portIndexes[string(key)]
		if !known {
			i = len(*ports)
			*ports = append(*ports, Port{Name: string(key)})
			portIndexes[string(key)] = i
		}
		(*ports)[i].List = (*ports)[i].List || member.Kind() == '['
	}
}

// valueInputType returns the input type that IGV and Seafoam draw as a data edge.
func (r *jsonReader) valueInputType(at jsonio.Value) *Enum {
	class := sealed(r, at, &Class{Name: "jdk.graal.compiler.nodeinfo.InputType", IsEnum: true, Constants: []string{"Value"}})
	return sealed(r, at, &Enum{Class: class})
}

func (r *jsonReader) subgraph(v jsonio.Value) *Graph {
	r.depth++
	if r.depth > maxSubgraphDepth {
		v.Failf("subgraphs nest deeper than the limit of %d", maxSubgraphDepth)
	}
	g := &Graph{}
	outer := r.inferred
	r.body(v.Fields("props", "nodes", "blocks"), g)
	r.inferred = outer
	r.depth--
	return g
}

func withTables(fields ...string) []string {
	return slices.Concat(fields, []string{"classes", "positions", "methods", "enums"})
}
