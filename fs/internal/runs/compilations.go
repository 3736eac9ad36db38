package runs

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"bgvfs/internal/parallel"
	"bgvfs/internal/plain"
	"bgvfs/internal/row"
)

func compilationsText(ctx context.Context, all []*Compilation) ([]byte, error) {
	rows, err := parallel.MapContext(ctx, all, compilationRow)
	if err != nil {
		return nil, err
	}
	text := row.Append(nil, "run", "method", "id", "nth", "graphs", "peak", "nodes", "calls", "allocs", "boxes", "deopts", "path")
	return append(text, slices.Concat(rows...)...), nil
}

func compilationRow(ctx context.Context, c *Compilation) ([]byte, error) {
	const figures = 6
	ofIR := make([]string, figures)
	if last := c.Last; last != nil {
		totals, err := last.Contents.Totals(ctx, last.Number)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", last.Dump.Path, err)
		}
		ofIR = numbers(c.peak(), last.Nodes(), totals.Calls, totals.Allocs, totals.Boxes, totals.Deopts)
	}
	fields := slices.Concat([]string{c.Run, c.Method, c.ID}, numbers(c.Nth, len(c.Graphs)), ofIR)
	return appendWithPath(nil, fields, c.Path), nil
}

func (c *Compilation) peak() (nodes int) {
	for _, g := range c.Phases {
		nodes = max(nodes, g.Nodes())
	}
	return nodes
}

func numbers(values ...int) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = strconv.Itoa(value)
	}
	return texts
}

// appendWithPath appends a row that ends in a path, which unlike a field is never cut.
func appendWithPath(dst []byte, fields []string, path string) []byte {
	dst = row.Append(dst, fields...)
	dst[len(dst)-1] = '\t'
	dst = plain.AppendEscaped(dst, path)
	return append(dst, '\n')
}
