package run

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"bgvfs/internal/graal/compare"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/row"
)

// Namer returns a name for a graph of one run, which the diff and render commands
// accept as an argument.
type Namer func(Graph) string

// Text returns the rows that docs/reference/diff.md describes.
func (r *Result) Text(nameA, nameB Namer) []byte {
	text := row.Append(nil, "total", "same", strconv.Itoa(r.Same))
	text = row.Append(text, "total", "changed", strconv.Itoa(len(r.Changed)))
	text = row.Append(text, "total", "only-a", strconv.Itoa(len(r.OnlyA)))
	text = row.Append(text, "total", "only-b", strconv.Itoa(len(r.OnlyB)))
	if unfinished := len(r.UnfinishedA) + len(r.UnfinishedB); unfinished > 0 {
		text = row.Append(text, "total", "unfinished", strconv.Itoa(unfinished))
	}
	if r.IsProfiled && !slices.ContainsFunc(r.Changed, func(c Change) bool { return c.Cost.Trend == Unknown }) {
		slower := lists.Count(r.Changed, func(c Change) bool { return c.Cost.Trend == More })
		text = row.Append(text, "total", "slower", strconv.Itoa(slower))
	}
	text = appendFlags(text, A, r.FlagsA)
	text = appendFlags(text, B, r.FlagsB)
	for _, common := range r.Common {
		text = common.appendRow(text)
	}
	for _, change := range r.Changed {
		text = change.appendRows(text, nameA, nameB)
	}
	text = appendUnpaired(text, "only-a", r.OnlyA, nameA)
	text = appendUnpaired(text, "only-b", r.OnlyB, nameB)
	text = appendUnfinished(text, A, r.UnfinishedA, nameA)
	return appendUnfinished(text, B, r.UnfinishedB, nameB)
}

func appendFlags(text []byte, side Side, flags []string) []byte {
	for _, flag := range flags {
		text = row.Append(text, "flag", string(side), flag)
	}
	return text
}

func (c *Common) appendRow(text []byte) []byte {
	fields := []string{"common", strconv.Itoa(len(c.Methods)), string(c.Kind), c.Label, c.Source}
	details := []row.Detail{
		{Key: "key", Value: c.Key}, {Key: "b", Value: c.New}, {Key: "type", Value: c.Type}, {Key: "in", Value: c.Methods[0].Method},
		{Key: "time", Value: string(c.trend())}, {Key: "reason", Value: c.Refusal.Reason},
	}
	return row.AppendDetailed(text, fields, details...)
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
	details = append(details, tierDetail(c.Tier))
	details = append(details, c.Cost.details()...)
	text = row.AppendDetailed(text, []string{"changed", c.Method, nameA(c.First.A), nameB(c.First.B)}, details...)
	for _, cause := range c.Causes {
		fields := []string{"cause", c.Method, string(cause.Kind), cause.Node, cause.Label, cause.Source}
		graph := row.Detail{Key: "graph", Value: c.otherGraphOf(cause, nameA, nameB)}
		text = row.AppendDetailed(text, fields, append(cause.Details(), graph)...)
	}
	return text
}

// otherGraphOf names the graph that has the node of a cause. It returns "" if the row of the
// change names that graph already.
func (c *Change) otherGraphOf(cause compare.Cause, nameA, nameB Namer) string {
	step := c.Last
	if cause.IsEarly {
		step = *cmp.Or(c.Lasting, &c.First)
	}
	switch {
	case cause.Kind == compare.Added && step.B != c.First.B:
		return nameB(step.B)
	case cause.Kind != compare.Added && step.A != c.First.A:
		return nameA(step.A)
	}
	return ""
}

func appendUnpaired(text []byte, kind string, all []*Compilation, name Namer) []byte {
	for _, c := range all {
		details := detailsOf(c)
		if c.Outcome == Failed {
			details = append(details, row.Detail{Key: "outcome", Value: string(c.Outcome)})
		}
		text = row.AppendDetailed(text, []string{kind, c.Method, name(lastOf(c))}, details...)
	}
	return text
}

func appendUnfinished(text []byte, side Side, all []*Compilation, name Namer) []byte {
	for _, c := range all {
		details := append(detailsOf(c), row.Detail{Key: "side", Value: string(side)}, row.Detail{Key: "last", Value: lastOf(c).Title()})
		text = row.AppendDetailed(text, []string{"unfinished", c.Method, name(lastOf(c))}, details...)
	}
	return text
}

func detailsOf(c *Compilation) []row.Detail {
	return []row.Detail{{Key: "nth", Value: strconv.Itoa(c.Nth)}, {Key: "nodes", Value: strconv.Itoa(lastOf(c).Nodes())}, tierDetail(c.Tier)}
}

func tierDetail(tier int) row.Detail { return row.Detail{Key: "tier", Value: row.UnlessZero(tier)} }
