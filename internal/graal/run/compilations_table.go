package run

import (
	"context"
	"slices"
	"strconv"

	"bgvfs/internal/parallel"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/text/row"
)

// CompilationsTable returns compilations.tsv, which has a row for each compilation.
func CompilationsTable(ctx context.Context, all []*Compilation) ([]byte, error) {
	rows, err := parallel.Map(ctx, all, compilationRow)
	if err != nil {
		return nil, err
	}
	text := row.Append(nil, "run", "method", "id", "nth", "graphs", "peak", "nodes", "calls", "allocs", "boxes", "deopts", "path",
		"tier", "outcome", "bytes", "traps")
	return append(text, slices.Concat(rows...)...), nil
}

func compilationRow(ctx context.Context, c *Compilation) ([]byte, error) {
	const figures = 6
	ofIR := make([]string, figures)
	if last := c.Last(); last != nil {
		totals, err := last.totals(ctx)
		if err != nil {
			return nil, err
		}
		ofIR = numbers(c.peak(), last.Nodes(), totals.Calls, totals.Allocs, totals.Boxes, totals.Deopts)
	}
	fields := slices.Concat([]string{c.Run, c.Method, c.ID}, numbers(c.Nth, len(c.Graphs)), ofIR)
	size, err := c.CodeBytes(ctx)
	if err != nil {
		return nil, err
	}
	traps := ""
	if count, ok := c.Traps(); ok {
		traps = strconv.Itoa(count)
	}
	return appendWithPath(nil, fields, c.Path, c.TierText(), c.Outcome.Text(), unlessZero(size), traps), nil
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

// appendWithPath appends a row of some fields, a path and any further fields. Unlike a field,
// the path is never cut.
func appendWithPath(dst []byte, fields []string, path string, further ...string) []byte {
	dst = row.Append(dst, fields...)
	dst[len(dst)-1] = '\t'
	dst = plain.AppendEscaped(dst, path)
	if len(further) > 0 {
		dst = append(dst, '\t')
	}
	return row.Append(dst, further...)
}
