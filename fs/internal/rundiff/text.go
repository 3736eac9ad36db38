package rundiff

import (
	"fmt"
	"strconv"

	"bgvfs/fs/internal/runs"
	"bgvfs/internal/row"
)

// Namer returns what to call a graph of one run, so that diff and render take it.
type Namer func(runs.Graph) string

// Text returns the rows that docs/diff.md describes.
func (r *Result) Text(nameA, nameB Namer) []byte {
	text := row.Append(nil, "total", "same", strconv.Itoa(r.Same))
	text = row.Append(text, "total", "changed", strconv.Itoa(len(r.Changed)))
	text = row.Append(text, "total", "only-a", strconv.Itoa(len(r.OnlyA)))
	text = row.Append(text, "total", "only-b", strconv.Itoa(len(r.OnlyB)))
	for _, change := range r.Changed {
		text = change.appendRows(text, nameA, nameB)
	}
	text = appendUnpaired(text, "only-a", r.OnlyA, nameA)
	return appendUnpaired(text, "only-b", r.OnlyB, nameB)
}

func (c *Change) appendRows(text []byte, nameA, nameB Namer) []byte {
	details := []row.Detail{
		{Key: "first", Value: c.First.Title()},
		{Key: "nodes", Value: fmt.Sprintf("%d>%d", c.A.Nodes, c.B.Nodes)},
		{Key: "allocs", Value: fmt.Sprintf("%d>%d", c.A.Allocations, c.B.Allocations)},
		{Key: "calls", Value: fmt.Sprintf("%d>%d", c.A.Calls, c.B.Calls)},
		{Key: "only", Value: string(c.First.Only)},
	}
	if c.First.Only == "" && c.First.B.Title() != c.First.Title() {
		details = append(details, row.Detail{Key: "first-b", Value: c.First.B.Title()})
	}
	if c.Lasting != nil {
		details = append(details, row.Detail{Key: "lasting", Value: c.Lasting.Title()})
	}
	text = row.AppendDetailed(text, []string{"changed", c.Method, nameA(c.First.A), nameB(c.First.B)}, details...)
	for _, cause := range c.Causes {
		text = row.AppendDetailed(text, []string{"cause", c.Method, string(cause.Kind), cause.Node, cause.Label, cause.Source},
			row.Detail{Key: "key", Value: cause.Key}, row.Detail{Key: "a", Value: cause.Old}, row.Detail{Key: "b", Value: cause.New})
	}
	return text
}

func appendUnpaired(text []byte, kind string, all []*runs.Compilation, name Namer) []byte {
	for _, c := range all {
		last := lastOf(c)
		text = row.AppendDetailed(text, []string{kind, c.Method, name(last)},
			row.Detail{Key: "nth", Value: strconv.Itoa(c.Nth)}, row.Detail{Key: "nodes", Value: strconv.Itoa(last.Nodes())})
	}
	return text
}
