package compare

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/row"
)

// PhasesText returns diff.txt.
func PhasesText(ctx context.Context, before, after Phase) ([]byte, error) {
	old, err := before.Load(ctx)
	if err != nil {
		return nil, err
	}
	now, err := after.Load(ctx)
	if err != nil {
		return nil, err
	}
	d := Phases(old, now)
	index := row.None
	if before.Index != Start.Index {
		index = strconv.Itoa(before.Index)
	}
	text := row.Append(nil, "before", index, before.Title)
	text = row.Append(text, "after", strconv.Itoa(after.Index), after.Title)
	text = d.appendTotals(text)
	for _, f := range Fates(d.Before, d.After) {
		if f.Outcome != Became {
			text = row.Append(text, append([]string{string(f.Outcome)}, f.facts()...)...)
		}
	}
	text = d.appendRemovedAndAdded(text)
	for _, c := range d.Changed {
		for _, difference := range c.Differences {
			text = row.Append(text, "changed", c.New.Name(), difference.Key, difference.Old(d.Before), difference.New(d.After))
		}
	}
	return text, nil
}

// RunsText returns the result of Runs, for graphs that are called a and b.
func RunsText(d *Delta, a, b string) []byte {
	text := row.Append(nil, "before", row.None, a)
	text = row.Append(text, "after", row.None, b)
	text = d.appendTotals(text)
	text = d.appendRemovedAndAdded(text)
	appendChanges := func(old, now string, differences []Difference) {
		for _, difference := range differences {
			text = row.Append(text, "changed", old, difference.Key, difference.Old(d.Before), difference.New(d.After), now)
		}
	}
	appendChanges("graph", "graph", d.OfGraph)
	for _, c := range d.Changed {
		appendChanges(c.Old.Name(), c.New.Name(), c.Differences)
	}
	return text
}

func (d *Delta) appendTotals(dst []byte) []byte {
	dst = row.Append(dst, "total", "removed", strconv.Itoa(len(d.Removed)))
	dst = row.Append(dst, "total", "added", strconv.Itoa(len(d.Added)))
	dst = row.Append(dst, "total", "changed", strconv.Itoa(len(d.Changed)))
	return row.Append(dst, "total", "ignored", strconv.Itoa(d.Ignored))
}

func (d *Delta) appendRemovedAndAdded(dst []byte) []byte {
	for _, n := range d.Removed {
		dst = row.Append(dst, "removed", n.Name(), n.Label(), n.Source())
	}
	for _, n := range d.Added {
		dst = row.Append(dst, "added", n.Name(), n.Label(), n.Source())
	}
	return dst
}

// Old shows the value in the graph before.
func (d Difference) Old(before *ir.Graph) string { return d.old.text(before) }

// New shows the value in the graph after.
func (d Difference) New(after *ir.Graph) string { return d.new.text(after) }

// text abbreviates stacks and subgraphs, with a hash to tell them apart.
func (f *field) text(g *ir.Graph) string {
	if f == nil {
		return row.None
	}
	if f.kind != property {
		return g.NameOf(f.to)
	}
	var text []byte
	switch v := f.value.(type) {
	case *bgv.Position:
		text = []byte(v.Text())
		for guest := range v.Guests() {
			text = guest.AppendText(append(text, ", "...))
			break
		}
	case *bgv.Graph:
		text = bgv.AppendText(nil, v)
	default:
		return cmp.Or(string(bgv.AppendText(nil, v)), `""`)
	}
	return fmt.Sprintf("%s #%08x", text, uint32(f.digest))
}

// TimelineText returns timeline.tsv.
func TimelineText(steps []Step) []byte {
	text := row.Append(nil, "index", "nodes", "growth", "added", "removed", "changed", "calls", "allocs", "title")
	for _, s := range steps {
		text = fmt.Appendf(text, "%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t", s.Index, s.Nodes, s.Added-s.Removed, s.Added, s.Removed, s.Changed, s.Calls, s.Allocations)
		text = row.Append(text, s.Title)
	}
	return text
}

// HistoryText returns history/ID.
func HistoryText(events []Event) (text []byte) {
	for _, e := range events {
		fields := append([]string{strconv.Itoa(e.Index), e.Title, string(e.Kind)}, e.Facts...)
		text = row.Append(text, fields...)
	}
	return text
}
