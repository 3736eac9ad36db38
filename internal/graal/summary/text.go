package summary

import (
	"strconv"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/row"
)

// maxIndent keeps the output of a long chain from growing with its square.
const maxIndent = 100

// Text returns summary.txt.
func Text(g *ir.Graph) (text []byte) {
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
			text = row.AppendDetailed(text, []string{string(kind), f.Node.Name(), f.What, f.Origin.Source()}, f.Details...)
		}
	}
	for _, c := range Classes(g) {
		text = row.Append(text, "class", c.Class, strconv.Itoa(c.Nodes))
	}
	return text
}

func appendBranch(dst []byte, b ir.Branch, kind ir.Kind) []byte {
	n := b.Node
	name := strings.Repeat("  ", min(b.Depth, maxIndent)) + n.Name()
	depth := detail("depth", strconv.Itoa(b.Depth))
	if kind == ir.CallTree {
		c := n.Callee()
		return row.AppendDetailed(dst, []string{"callee", name, c.Name, c.Source},
			depth, detail("state", c.State), detail("frequency", c.Frequency), detail("nodes", c.Size))
	}
	target := detail("callee", n.CallTarget())
	if b.Depth == 0 {
		target.Key = "function"
	}
	return row.AppendDetailed(dst, []string{"ast", name, n.Label(), n.Source()}, depth, detail("slot", b.Slot), target)
}
