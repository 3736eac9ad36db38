package summary

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/row"
)

// maxIndent keeps the output of a long chain from growing with its square.
const maxIndent = 100

// Text returns summary.txt.
func Text(g *ir.Graph) []byte { return appendText(nil, g) }

func appendText(text []byte, g *ir.Graph) []byte {
	if kind := g.Kind(); kind != ir.IR {
		for _, b := range g.Tree() {
			text = appendBranch(text, b, kind)
		}
		return text
	}
	s := Of(g)
	text = row.Append(text, "total", "node", strconv.Itoa(len(g.Nodes)))
	for _, kind := range Kinds {
		text = row.Append(text, "total", string(kind), strconv.Itoa(len(s[kind])))
	}
	for _, kind := range Kinds {
		for _, f := range s[kind] {
			text = appendFact(text, g, f, kind)
		}
	}
	for _, c := range Classes(g) {
		text = row.Append(text, "class", c.Class, strconv.Itoa(c.Nodes))
	}
	return text
}

func appendFact(dst []byte, g *ir.Graph, f Fact, kind Kind) []byte {
	freq, depth := Heat(g, f.Node)
	details := make([]row.Detail, 0, 8) // which stays on the stack
	details = append(details, f.Details...)
	details = append(details, detail("freq", freq), detail("depth", depth), detail("java", f.Origin.JavaSource()))
	return row.AppendDetailed(dst, []string{string(kind), f.Node.Name(), f.What, f.Origin.Source()}, details...)
}

// Heat returns how often a node runs and in how many loops, as its rows have it.
// What is not known is empty.
func Heat(g *ir.Graph, n *ir.Node) (freq, depth string) {
	flow := g.Flow()
	hasStart := len(flow.Blocks) > 0 && strings.HasSuffix(flow.Blocks[0].First().ShortClass(), "Start")
	// A virtual object never runs.
	if n.IsVirtual() || !hasStart || slices.Contains(flow.Faults, ir.Irreducible) {
		return "", ""
	}
	b := n.WorkBlock()
	if b == nil || !b.Reachable {
		return "", ""
	}
	return rounded(b.Frequency), strconv.Itoa(b.Depth())
}

// rounded returns three significant digits, with an exponent only for extremes.
func rounded(frequency float64) string {
	if math.IsNaN(frequency) || math.IsInf(frequency, 0) {
		return ""
	}
	short, _ := strconv.ParseFloat(strconv.FormatFloat(frequency, 'e', 2, 64), 64)
	return strconv.FormatFloat(short, 'g', -1, 64)
}

func appendBranch(dst []byte, b ir.Branch, kind ir.Kind) []byte {
	n := b.Node
	name := strings.Repeat("  ", min(b.Depth, maxIndent)) + n.Name()
	depth := detail("depth", strconv.Itoa(b.Depth))
	if kind == ir.CallTree {
		c := n.Callee()
		return row.AppendDetailed(dst, []string{string(Callee), name, c.Name, c.Source},
			depth, detail("state", c.State), detail("frequency", c.Frequency), detail("nodes", c.Size))
	}
	target := detail("callee", n.CallTarget())
	if b.Depth == 0 {
		target.Key = "function"
	}
	return row.AppendDetailed(dst, []string{string(AST), name, n.Label(), n.Source()}, depth, detail("slot", b.Slot), target, detail("cost", strings.TrimPrefix(n.Text("cost"), "NodeCost.")))
}
