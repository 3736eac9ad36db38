package ir

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/text/java"
	"bgvfs/internal/text/names"
	"bgvfs/internal/text/plain"
)

// Any number of nodes may share a text, so the work on one is bounded.
const (
	maxText = 1000
	maxName = 200
)

// Node is a node of a Graph. An edge may be null or lead out of the graph, so
// the methods that follow edges and read text also take a nil Node.
type Node struct {
	*bgv.Node
	Place int // in Graph.Nodes
	graph *Graph
}

// Is reports whether the node's short class is one of those given.
func (n *Node) Is(classes ...string) bool {
	return n != nil && slices.Contains(classes, n.ShortClass())
}

// IsSharedWith reports whether the decoder reused other's memory for n, which it does for a
// node that is unchanged from the graph before: see [bgv.Archive.Follow]. Equal nodes that
// were decoded separately are not shared.
func (n *Node) IsSharedWith(other *Node) bool {
	return len(n.Props) > 0 && len(other.Props) > 0 && &n.Props[0] == &other.Props[0]
}

// Name returns a name that no other node of the graph has, such as "12-NewInstance".
func (n *Node) Name() string {
	if n == nil {
		return ""
	}
	if n.Place > 0 && n.graph.Nodes[n.Place-1].ID == n.ID {
		return n.graph.Names()[n.Place]
	}
	return n.idAndClass()
}

func (n *Node) idAndClass() string {
	return strconv.Itoa(int(n.ID)) + "-" + names.Slug(plain.Prefix(n.ShortClass(), maxName))
}

// Names returns the Name of each node.
func (g *Graph) Names() []string { return g.names.get(g.nameNodes) }

func (g *Graph) nameNodes() []string {
	all := make([]string, len(g.Nodes))
	var repeats names.Set
	for i, n := range g.Nodes {
		all[i] = n.idAndClass()
		if i > 0 && g.Nodes[i-1].ID == n.ID || i+1 < len(all) && g.Nodes[i+1].ID == n.ID {
			all[i] = repeats.Claim(all[i])
		}
	}
	return all
}

// NameOf returns the Name of the node with an id, or the bare id if the graph lacks it.
func (g *Graph) NameOf(id int32) string {
	if n := g.Node(id); n != nil {
		return n.Name()
	}
	return strconv.Itoa(int(id))
}

// Label returns the node's name template, expanded.
func (n *Node) Label() string { return string(n.AppendLabel(nil)) }

// Text returns the text of the first of the properties that is not empty. The text of an array
// or a stack is cut once it is longer than a row could show.
func (n *Node) Text(keys ...string) string {
	if n == nil {
		return ""
	}
	for _, key := range keys {
		if text := textOf(n.Props.Get(key)); text != "" {
			return text
		}
	}
	return ""
}

func textOf(v bgv.Value) string {
	switch v := v.(type) {
	case nil:
		return ""
	case *bgv.Position:
	case bgv.Object:
		return v.Text()
	}
	var text []byte
	separator := ""
	for item := range bgv.Items(v, nil) {
		text = append(text, separator...)
		text = append(text, item...)
		separator = ", "
		if len(text) > maxText {
			break
		}
	}
	return string(text)
}

// Number returns a property that is a number, or else NaN.
func (n *Node) Number(key string) float64 {
	switch v := n.Props.Get(key).(type) {
	case bgv.Int:
		return float64(v)
	case bgv.Long:
		return float64(v)
	case bgv.Double:
		return float64(v)
	}
	return math.NaN()
}

// numbersIn reads numbers that are dumped as text, such as "0, 0, 1". It returns nil if any is malformed.
func numbersIn[N int | float64](list string, parse func(string) (N, error)) (numbers []N) {
	for text := range strings.SplitSeq(list, ", ") {
		number, err := parse(text)
		if err != nil {
			return nil
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// shortItems returns the items of a property, each without its package.
func (n *Node) shortItems(key string) (items []string) {
	for item := range bgv.Items(n.Props.Get(key), nil) {
		items = append(items, java.Brief(head(string(item))))
	}
	return items
}

// InputList returns the nodes of an input port. A null or missing one is nil.
func (n *Node) InputList(port string) []*Node {
	ids := n.InputIDs(port)
	nodes := make([]*Node, len(ids))
	for i, id := range ids {
		if id >= 0 {
			nodes[i] = n.graph.Node(id)
		}
	}
	return nodes
}

// Input returns the first node of an input port.
func (n *Node) Input(port string) *Node {
	ids := n.InputIDs(port)
	if len(ids) == 0 || ids[0] < 0 {
		return nil
	}
	return n.graph.Node(ids[0])
}

// InputIDs returns the ids at an input port, without copying them. A null edge is negative.
func (n *Node) InputIDs(port string) []int32 {
	if n == nil {
		return nil
	}
	for i := range n.Class.Inputs {
		if n.Class.Inputs[i].Name == port {
			return n.Inputs[i]
		}
	}
	return nil
}

// Usages returns the edges that lead to the node: its users' inputs, and its
// predecessors' successors.
func (n *Node) Usages() []Usage { return n.graph.usages.get(n.graph.findUsages)[n.Place] }

// Direction says how an edge relates to a node. Its value is the word that files and queries use.
type Direction string

// The directions.
const (
	ToInput       Direction = "input"
	ToSuccessor   Direction = "successor"
	ToUsage       Direction = "usage"
	ToPredecessor Direction = "predecessor"
)

// Neighbours yields the node's edges of one direction, each with the node at its other end. That
// node is nil if the graph lacks it.
func (n *Node) Neighbours(way Direction) iter.Seq2[bgv.Edge, *Node] {
	return func(yield func(bgv.Edge, *Node) bool) {
		if way == ToInput || way == ToSuccessor {
			for edge := range n.Edges() {
				if edge.Successor == (way == ToSuccessor) && !yield(edge, n.graph.Node(edge.To)) {
					return
				}
			}
			return
		}
		for _, usage := range n.Usages() {
			if usage.Successor == (way == ToPredecessor) && !yield(usage.Edge, usage.By) {
				return
			}
		}
	}
}

// Slot returns the name of an edge within its node, such as "x" or "values[2]".
func Slot(edge bgv.Edge) string {
	port := plain.Cut(edge.Port.Name, maxName)
	if edge.Index < 0 {
		return port
	}
	return port + "[" + strconv.Itoa(edge.Index) + "]"
}
