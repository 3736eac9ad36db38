// Package bgv reads and writes the binary graph dumps of the Graal compiler, versions
// 1.0 to 8.0.
//
// [Decoder] reads a stream from start to end. [Scan] and [Archive] together decode any
// graph without reading those before it. [ToJSON], [FromJSON] and [Transcode] convert
// whole dumps, and [Rewrite] changes a dump while it copies it.
//
// Values are shared between nodes and graphs. Only this package makes them, and callers
// must not change them.
//
// # The format
//
// A dump is a header followed by records. A record opens a group, closes a group, or
// holds a graph or the document's properties. Records carry no length, so the end of
// one is found only by parsing it.
//
// Strings, classes, methods, source positions and the like are entries of a constant
// pool. The first use of an entry defines it in a numbered slot, and later uses give
// only the slot. The writer reuses slots, so the meaning of a reference depends on all
// the records before it.
//
// # Random access
//
// Scan removes that dependence. It stores three things, and no nodes, because a key for
// each property would cost far more than reading the dump again:
//
//   - a catalogue, with the title, offset and length of each record (catalogue.go);
//   - a log of every pool entry, under an id that is never reused (deflog.go);
//   - for each batch of up to 64 records, the entries that each record uses, and the
//     texts that it may hold (batch.go).
//
// To decode a graph, an Archive fills a pool with only the entries that the graph uses,
// and parses the graph's bytes with the same parser as a Decoder. A search consults the
// texts, to pass over graphs without decoding them.
package bgv

import (
	"iter"
	"strings"
)

// Group is a folder of graphs, usually one compilation.
type Group struct {
	Name, ShortName string
	Method          *Method // may be nil
	BCI             int32
	Props           Props
}

// Graph is one dumped graph. As a property's value it is a subgraph, and has
// no ID, Format or Args.
type Graph struct {
	ID     int32
	Format string
	Args   []Value
	Props  Props
	Nodes  []Node
	Blocks []Block
}

// Node is a node of a graph. Inputs[i] holds the ids of the nodes at the port
// Class.Inputs[i], and Successors likewise. A port that is not a list has exactly one
// id. A negative id means null.
type Node struct {
	ID             int32
	HasPredecessor bool
	Class          *NodeClass
	Props          Props
	Inputs         [][]int32
	Successors     [][]int32
}

// Block is a basic block of a scheduled graph.
type Block struct {
	ID         int32
	Nodes      []int32
	Successors []int32
}

// Prop is a named value. A nil Value is null.
type Prop struct {
	Key   string
	Value Value
}

// Props are properties in the order of the dump. Keys may repeat.
type Props []Prop

// Get returns the value of the first property with the key, or nil.
func (props Props) Get(key string) Value {
	for i := range props {
		if props[i].Key == key {
			return props[i].Value
		}
	}
	return nil
}

// Text returns the text of the first property with the key, or "" if it is
// absent or null.
func (props Props) Text(key string) string {
	switch v := props.Get(key).(type) {
	case nil:
		return ""
	case *String:
		return v.text
	default:
		return string(v.appendText(nil))
	}
}

// Edge is a reference from a node to another, which need not be in the graph.
type Edge struct {
	Port      *Port
	Index     int // within a list port; -1 for a direct one
	Successor bool
	To        int32
}

// Edges yields the node's inputs and then its successors, leaving out nulls.
func (n *Node) Edges() iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		if yieldEdges(n.Class.Inputs, n.Inputs, false, yield) {
			yieldEdges(n.Class.Successors, n.Successors, true, yield)
		}
	}
}

func yieldEdges(ports []Port, ids [][]int32, successor bool, yield func(Edge) bool) bool {
	for p := range ports {
		for i, id := range ids[p] {
			if !ports[p].List {
				i = -1
			}
			if id >= 0 && !yield(Edge{&ports[p], i, successor, id}) {
				return false
			}
		}
	}
	return true
}

// ClassName returns the full name of the node's class. All nodes of a Truffle AST are
// dumped with the same class, so for them it returns the property nodeClassName.
func (n *Node) ClassName() string {
	if n.Class.ast {
		if name := n.Props.Text("nodeClassName"); name != "" {
			return name
		}
	}
	return n.Class.Name
}

// ShortClass returns ShortName(n.ClassName()).
func (n *Node) ShortClass() string {
	if n.Class.ast {
		return ShortName(n.ClassName())
	}
	return n.Class.short
}

// ShortName returns what follows the last '.' or '$' of a class name, less a
// trailing "Node".
func ShortName(class string) string {
	simple := class[strings.LastIndexAny(class, ".$")+1:]
	if simple == "Node" {
		return simple
	}
	return strings.TrimSuffix(simple, "Node")
}
