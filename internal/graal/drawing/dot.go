package drawing

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/graphviz"
	"bgvfs/internal/text/java"
	"bgvfs/internal/text/plain"
)

const (
	maxLabel     = 60
	maxLeafLabel = 24
	// Edge labels make dot many times slower. Past this many edges only the control
	// flow has any, in a form that takes no part in the layout.
	manyArrows = 400

	maxTooltipLine = 190
	quickLayout    = "graph [nslimit=1 ranksep=0.45]\n"
)

// With newrank dot ranks nodes across clusters, which keeps control flowing down.
const preamble = `digraph {
graph [fontname=Helvetica fontsize=10 nodesep=0.3 ranksep=0.25 newrank=true labeljust=l fontcolor="#777777"]
node [fontname=Helvetica fontsize=12 shape=box style=filled height=0.32 margin="0.1,0.04" color="#555555"]
edge [fontname=Helvetica fontsize=10 arrowsize=0.7]
`

// dot writes the nodes, block by block, and then the edges.
func (f *figure) dot() []byte {
	blocks := f.graph.Dumped.Blocks
	clusters := f.clusters()
	nodes := make([][]byte, len(blocks)+1)
	leaves := map[*shape][]byte{}
	for _, s := range f.shapes {
		switch cluster := clusters[s]; {
		case s.hidden:
		case s.isLeaf():
			leaves[s] = appendTooltip(appendAttributes(nil, leaf, s.leafLabel()), s.tooltip())
		default:
			nodes[cluster] = f.appendShape(nodes[cluster], s)
		}
	}
	var edges []byte
	taken := map[[2]string]bool{}
	arrows := controlFirst(visible(f.arrows))
	large := len(arrows) > manyArrows
	for i, a := range arrows {
		from := a.from.name
		if attributes, ok := leaves[a.from]; ok {
			from += "_use" + strconv.Itoa(i)
			cluster := clusters[a.to]
			nodes[cluster] = fmt.Appendf(nodes[cluster], "%s %s]\n", from, attributes)
		}
		edges = a.appendDOT(edges, from, taken)
		edges = a.appendLabel(edges, large)
	}

	dst := []byte(preamble)
	if large {
		dst = append(dst, quickLayout...)
	}
	dst = append(dst, nodes[0]...)
	for i, block := range nodes[1:] {
		if len(block) > 0 {
			dst = fmt.Appendf(dst, "subgraph cluster_%d {\nlabel=\"B%d\" style=\"filled,rounded\" color=\"#d5d9de\" fillcolor=\"#f7f8fa\"\n%s}\n", i, blocks[i].ID, block)
		}
	}
	return append(append(dst, edges...), "}\n"...)
}

// controlFirst moves the control arrows to the front. Of several arrows between two nodes, dot
// draws the first straight.
func controlFirst(arrows []*arrow) []*arrow {
	return append(lists.Where(arrows, (*arrow).isControl), lists.Without(arrows, (*arrow).isControl)...)
}

// appendAttributes starts a node's list of attributes. The caller must close it with "]".
func appendAttributes(dst []byte, r role, label string) []byte {
	look := roleLooks[r]
	dst = graphviz.AppendQuoted(append(dst, "[label="...), label)
	dst = fmt.Appendf(dst, " fillcolor=%q%s", look.fill, look.more)
	if look.text != "black" {
		dst = fmt.Appendf(dst, " fontcolor=%q", look.text)
	}
	return dst
}

func appendTooltip(dst []byte, text string) []byte {
	if text == "" {
		return dst
	}
	return graphviz.AppendTooltip(append(dst, " tooltip="...), text)
}

// tooltip returns the node's stamp and source, as far as it has any.
func (s *shape) tooltip() string {
	if s.node == nil {
		return ""
	}
	stamp := s.node.Text("stamp")
	if stamp == "void" {
		stamp = ""
	}
	return strings.Trim(plain.Cut(stamp, maxTooltipLine)+"\n"+plain.Cut(s.node.Source(), maxTooltipLine), "\n")
}

func (f *figure) describe(s *shape) (r role, label string) {
	switch {
	case s.node == nil:
		return state, fmt.Sprintf("%d (not in the graph)", s.id)
	case f.kind == ir.CallTree:
		callee := s.node.Callee()
		name := strconv.Itoa(int(s.id)) + " " + plain.Cut(callee.Name, maxLabel)
		return roleInTree(callee.State), lines(name, callee.State)
	case f.kind == ir.AST:
		return value, s.label()
	case s.node.IsCall():
		return call, lines(s.label(), s.node.Call().Callee)
	case s.node.IsInstanceOf():
		return roleOf(s.node), lines(s.label(), checkedType(s.node))
	}
	return roleOf(s.node), lines(s.label(), allocatedTypes(s.node))
}

func checkedType(instanceOf *ir.Node) string {
	checked := ir.ParseStamp(instanceOf.Text("checkedStamp"))
	if checked.Type == "" || checked.Type == "-" {
		return ""
	}
	return checked.Wording(shorten(checked.Type))
}

func (f *figure) appendShape(dst []byte, s *shape) []byte {
	r, label := f.describe(s)
	dst = appendAttributes(append(dst, s.name+" "...), r, label)
	dst = appendTooltip(dst, s.tooltip())
	if s.focus {
		dst = append(dst, ` penwidth=3.5 color="#1246c9"`...)
	} else if s.fringe {
		dst = append(dst, ` style="filled,dashed"`...)
	}
	return append(dst, "]\n"...)
}

func allocatedTypes(n *ir.Node) string {
	switch all := n.Allocations(); len(all) {
	case 0:
		return ""
	case 1:
		return shorten(all[0].Type)
	default:
		return fmt.Sprintf("%s and %d more", shorten(all[0].Type), len(all)-1)
	}
}

var wrapping = regexp.MustCompile(`Object\[(?:Instance<(.*)>|(null))\]`)

// shorten turns "Object[Instance<java.lang.Thread>]" into "Thread".
func shorten(text string) string {
	if !strings.ContainsAny(text, ".[") {
		return text
	}
	return java.WithoutPackages(wrapping.ReplaceAllString(text, "$1$2"))
}

func lines(first, second string) string { return plain.Join("\n", first, plain.Cut(second, maxLabel)) }

func (s *shape) label() string {
	label := s.node.Label()
	// The edges show the inputs, which a phi's own label lists by id.
	if s.node.IsPhi() {
		label = strings.TrimPrefix(s.node.ShortClass(), "Value")
	}
	return strconv.Itoa(int(s.id)) + " " + plain.Cut(label, maxLabel)
}

// leafLabel returns the label of a constant or a parameter without its stamp, so "C(2) i32"
// becomes "C(2)".
func (s *shape) leafLabel() string {
	if s.argument != "" {
		return fmt.Sprintf("%d T(%s)", s.id, plain.Cut(s.argument, maxLeafLabel))
	}
	label := s.node.Label()
	if end := strings.LastIndex(label, ") "); end >= 0 {
		label = label[:end+1]
	}
	return strconv.Itoa(int(s.id)) + " " + plain.Cut(shorten(label), maxLeafLabel)
}

// appendDOT starts an edge and its list of attributes, which appendLabel closes.
func (a *arrow) appendDOT(dst []byte, from string, taken map[[2]string]bool) []byte {
	ends := [2]string{from, a.to.name}
	direction := ""
	// An edge around a loop is given reversed, so that the loop's head stays on top.
	if a.back && !a.from.isLeaf() {
		ends = [2]string{a.to.name, from}
		direction = " dir=back weight=1"
	}
	dst = fmt.Appendf(dst, "%s -> %s [%s%s", ends[0], ends[1], meaningLooks[a.meaning].attributes, direction)
	// Within a cluster dot draws edges with the same ends on top of each other.
	if taken[ends] {
		dst = append(dst, " tailport=e headport=e"...)
	}
	taken[ends] = true
	return dst
}

// appendLabel ends the list that appendDOT leaves open.
func (a *arrow) appendLabel(dst []byte, large bool) []byte {
	switch {
	case a.label == "":
	case !large:
		dst = graphviz.AppendQuoted(append(dst, " label="...), " "+a.label)
	case a.isControl() || a.meaning == child:
		dst = graphviz.AppendQuoted(append(dst, " taillabel="...), a.label)
	}
	return append(dst, "]\n"...)
}

// clusters returns for each shape the number of the dumped block to draw it in, counting from 1,
// or 0 for none. A node that is in several blocks is drawn in the first.
func (f *figure) clusters() map[*shape]int {
	if f.kind != ir.IR {
		return nil
	}
	scheduled := map[int32]int{}
	for i, block := range slices.Backward(f.graph.Dumped.Blocks) {
		for _, id := range block.Nodes {
			scheduled[id] = i + 1
		}
	}
	clusters := map[*shape]int{}
	var placed []*shape
	for _, s := range f.shapes {
		if cluster := scheduled[s.id]; cluster > 0 {
			clusters[s] = cluster
			placed = append(placed, s)
		}
	}
	// A dump's schedule may be older than some nodes. They join the node that they
	// follow or are pinned to, so that the control flow does not leave its block.
	for ; len(placed) > 0; placed = placed[1:] {
		for _, a := range placed[0].out {
			if clusters[a.to] == 0 && a.staysInBlock() {
				clusters[a.to] = clusters[a.from]
				placed = append(placed, a.to)
			}
		}
	}
	// A virtual object is scheduled first of all, and would stretch that block.
	for _, s := range f.shapes {
		if s.node != nil && s.node.IsVirtual() {
			if uses := visible(s.out); len(uses) > 0 {
				clusters[s] = clusters[uses[0].to]
			}
		}
	}
	return clusters
}

func (a *arrow) staysInBlock() bool {
	if a.to.node == nil || a.from.node == nil {
		return false
	}
	switch a.to.node.Text("category") {
	case "phi", "proxy":
		return a.port == "merge" || a.port == "loopExit"
	case "floating":
		return a.port == "commit"
	case "fixed", "end", "controlSplit", "controlSink":
		return a.port == "next" && len(a.from.node.Class.Successors) == 1
	}
	return false
}
