package summary

import (
	"strconv"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/row"
)

// maxIndent keeps the output of a long chain from growing with its square.
const maxIndent = 100

// Text returns summary.txt.
func Text(g *ir.Graph) []byte { return appendText(nil, g, nil) }

// MeasuredText is [Text] with further details at the end of each fact's row.
func MeasuredText(g *ir.Graph, measure func(Kind, Fact) []row.Detail) []byte {
	return appendText(nil, g, measure)
}

func appendText(text []byte, g *ir.Graph, measure func(Kind, Fact) []row.Detail) []byte {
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
			var measured []row.Detail
			if measure != nil {
				measured = measure(kind, f)
			}
			text = appendFact(text, f, kind, measured)
		}
	}
	for _, c := range Classes(g) {
		text = row.Append(text, "class", c.Class, strconv.Itoa(c.Nodes))
	}
	return text
}

// Row is a fact as summary.txt has it.
type Row struct {
	Kind         Kind
	What, Source string
	Details      []row.Detail
}

// RowsByNode returns the rows of a graph's nodes. A tree has none.
func RowsByNode(g *ir.Graph) map[*ir.Node][]Row {
	if g.Kind() != ir.IR {
		return nil
	}
	rows := map[*ir.Node][]Row{}
	s := Of(g)
	for _, kind := range Kinds {
		for _, f := range s[kind] {
			rows[f.Node] = append(rows[f.Node], Row{kind, f.What, f.Origin.Source(), f.appendDetails(nil, kind)})
		}
	}
	return rows
}

func appendFact(dst []byte, f Fact, kind Kind, measured []row.Detail) []byte {
	details := make([]row.Detail, 0, 8) // which stays on the stack
	details = f.appendDetails(details, kind)
	details = append(details, measured...)
	return row.AppendDetailed(dst, []string{string(kind), f.Node.Name(), f.What, f.Origin.Source()}, details...)
}

func (f Fact) appendDetails(details []row.Detail, kind Kind) []row.Detail {
	heat := f.Node.Heat()
	details = append(details, f.Details...)
	details = append(details, detail("freq", row.Figure(heat.Frequency)), detail("depth", row.Figure(heat.Depth)), detail("java", f.Origin.JavaSource()))
	if heat.IsGuess {
		details = append(details, detail("measured", "no"))
	}
	details = append(details, detail("via", f.Origin.Via()))
	details = append(details, f.Last...)
	if kind == Call {
		details = append(details, detail("receivers", f.Node.Receivers().Text()))
	}
	return details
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

// Series writes the summaries of successive graphs, and reuses the last text when a phase
// changed nothing. The zero Series is ready for use. It is not safe for concurrent use.
type Series struct {
	latest  *ir.Graph
	text    []byte // of latest
	scratch []byte
}

// Text returns the same bytes as [Text]. Several graphs may share the result, so the caller
// must not change it.
func (s *Series) Text(g *ir.Graph) []byte {
	if s.latest != nil && g.Repeats(s.latest) {
		return s.text
	}
	s.scratch = appendText(s.scratch[:0], g, nil)
	s.latest = g
	s.text = append([]byte(nil), s.scratch...)
	return s.text
}
