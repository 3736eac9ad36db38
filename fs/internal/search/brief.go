// This file writes the rows of query --brief.

package search

import (
	"context"
	"regexp"
	"slices"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/summary"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/java"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/text/row"
)

// briefer writes the matches in one graph of a dump, and in its subgraphs.
type briefer struct {
	method string
	// where tells the graph from the others of its method.
	where []row.Detail
	// rows has those of the graph of the latest match.
	rows    map[*ir.Node][]summary.Row
	ofGraph *ir.Graph
}

func newBriefer(ctx context.Context, p graphRef, title string) (*briefer, error) {
	compilations, err := p.dump.Graphs.Compilations(ctx)
	isThis := func(g run.Graph) bool { return g.Number == p.graph }
	c := lists.Find(compilations, func(c run.Compilation) bool { return slices.ContainsFunc(c.Graphs, isThis) })
	b := &briefer{method: briefly(c.Method), where: []row.Detail{{Key: "id", Value: c.ID}}}
	if last := c.Last(); last == nil || !isThis(*last) {
		b.where = append(b.where, row.Detail{Key: "title", Value: briefly(title)})
	}
	return b, err
}

// appendRows appends a row for each that the node has in summary.txt, or else one with its label.
func (b *briefer) appendRows(dst []byte, n *graphNode) []byte {
	if b.ofGraph != n.graph {
		b.ofGraph = n.graph
		b.rows = summary.RowsByNode(n.graph)
	}
	rows := b.rows[n.Node]
	if len(rows) == 0 {
		rows = []summary.Row{{What: n.Label(), Source: n.SourceNode().Source()}}
	}
	for _, r := range rows {
		details := lists.Without(r.Details, func(d row.Detail) bool { return slices.Contains(leftOut, d.Key) })
		details = lists.Map(details, func(d row.Detail) row.Detail { return row.Detail{Key: d.Key, Value: briefly(d.Value)} })
		fields := []string{b.method, n.prefix + n.Name(), string(r.Kind), briefly(r.What), briefly(r.Source)}
		dst = row.AppendDetailed(dst, fields, slices.Concat(details, b.where)...)
	}
	return dst
}

// leftOut has the details that only name other nodes, or repeat another detail.
var leftOut = []string{"debugId", "site", "object", "condition", "negated", "java"}

var bytecodeIndex = regexp.MustCompile(` bci=-?\d+$`)

func briefly(text string) string {
	const longest = 80
	return plain.Cut(java.WithoutPackages(bytecodeIndex.ReplaceAllString(text, "")), longest)
}
