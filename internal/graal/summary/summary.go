// Package summary writes summary.txt: what a graph calls, allocates and checks.
package summary

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/plain"
	"bgvfs/internal/row"
)

// kinds are the kinds of row for IR, in the order in which they are written.
var kinds = []string{"call", "runtime", "alloc", "virtual", "box", "loop", "branch", "guard", "deopt"}

// sheet gathers rows by kind.
type sheet struct {
	rows    map[string][]byte
	counts  map[string]int
	sources map[*bgv.Node]string
}

// Append appends the summary of g.
func Append(dst []byte, g *bgv.Graph) []byte {
	graph := ir.New(g)
	if graph.IsTree() {
		return appendTree(dst, graph)
	}
	s := sheet{map[string][]byte{}, map[string]int{}, map[*bgv.Node]string{}}
	s.addCalls(graph)
	s.addObjects(graph)
	s.addControl(graph)
	s.addDeopts(graph)

	dst = row.Append(dst, "total", "node", strconv.Itoa(len(g.Nodes)))
	for _, kind := range kinds {
		dst = row.Append(dst, "total", kind, strconv.Itoa(s.counts[kind]))
	}
	for _, kind := range kinds {
		dst = append(dst, s.rows[kind]...)
	}
	return appendClasses(dst, graph)
}

// add adds a row for n with the source of origin. Details are keys and values
// in turn, and those with no value are left out.
func (s *sheet) add(kind string, n *bgv.Node, what string, origin *bgv.Node, details ...string) {
	source, ok := s.sources[origin]
	if !ok {
		source = ir.Source(origin)
		s.sources[origin] = source
	}
	s.rows[kind] = row.Append(s.rows[kind], withDetails([]string{kind, row.Node(n), what, source}, details...)...)
	s.counts[kind]++
}

func withDetails(fields []string, details ...string) []string {
	for pair := range slices.Chunk(details, 2) {
		if pair[1] != "" {
			fields = append(fields, row.Pair(pair[0], pair[1]))
		}
	}
	return fields
}

func (s *sheet) addCalls(g *ir.Graph) {
	for _, call := range g.Calls() {
		s.add("call", call.Node, call.Target, call.Node, "kind", call.Kind, "callee", call.Callee)
		if box, ok := boxedBy(call.Target); ok {
			s.add("box", call.Node, box, call.Node)
		}
	}
	for _, n := range g.Nodes {
		if routine := ir.RuntimeCall(n); routine != "" && !ir.Allocates(n) && !ir.IsDeopt(n) {
			s.add("runtime", n, routine, n)
		}
	}
}

// boxedBy recognises methods such as java.lang.Integer.valueOf(int).
func boxedBy(method string) (box string, ok bool) {
	box, parameters, ok := strings.Cut(plain.Cut(method, 100), ".valueOf(")
	return box, ok && ir.IsBox(box) && !strings.Contains(parameters, "String")
}

func (s *sheet) addObjects(g *ir.Graph) {
	allocated := map[*bgv.Node]bool{}
	for _, a := range g.Allocations() {
		allocated[a.Object] = true
		object := ""
		if a.Object != a.Node {
			object = row.Node(a.Object)
		}
		s.add("alloc", a.Node, a.Type, a.Object, "object", object)
		if ir.IsBox(a.Type) {
			s.add("box", a.Node, a.Type, a.Object)
		}
	}
	for _, n := range g.Nodes {
		switch {
		case allocated[n]:
		case ir.IsVirtual(n):
			s.add("virtual", n, g.Type(n), n)
		case ir.IsBoxing(n):
			s.add("box", n, g.Type(n), n)
		}
	}
}

func (s *sheet) addControl(g *ir.Graph) {
	input := func(n *bgv.Node, port string) string {
		if from := g.Input(n, port); from != nil {
			return row.Node(from)
		}
		return ""
	}
	for _, n := range g.Nodes {
		switch {
		case n.ShortClass() == "LoopBegin":
			s.add("loop", n, n.Props.Text("loopType"), n, "frequency", ir.FirstText(n, "localLoopFrequency", "loopFrequency"))
		case ir.IsBranch(n):
			probability := ""
			if p, ok := ir.Probability(n); ok {
				probability = string(bgv.AppendText(nil, bgv.Double(p)))
			}
			s.add("branch", n, cmp.Or(input(n, "condition"), input(n, "value")), n, "true", probability)
		case ir.IsGuard(n):
			s.add("guard", n, n.Props.Text("reason"), n,
				"action", n.Props.Text("action"), "condition", input(n, "condition"), "negated", n.Props.Text("negated"))
		}
	}
}

func (s *sheet) addDeopts(g *ir.Graph) {
	number := func(n int32) string {
		if n == 0 {
			return ""
		}
		return strconv.Itoa(int(n))
	}
	for _, d := range g.Deopts() {
		s.add("deopt", d.Node, d.Reason, d.Node, "debugId", number(d.DebugID), "site", number(d.Site), "action", d.Action)
	}
}

// appendClasses counts the nodes of each class, most frequent first.
func appendClasses(dst []byte, g *ir.Graph) []byte {
	counts := map[string]int{}
	for _, n := range g.Nodes {
		counts[n.ShortClass()]++
	}
	byCount := func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }
	for _, class := range slices.SortedFunc(maps.Keys(counts), byCount) {
		dst = row.Append(dst, "class", class, strconv.Itoa(counts[class]))
	}
	return dst
}
