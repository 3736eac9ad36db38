package bgvview

import (
	"context"
	"math"
	"strconv"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/ahead"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/summary"
	"bgvfs/internal/lists"
)

// This file describes to package ahead the three kinds of file that people read in
// order through a whole run: the text and the summary of each graph, and the timeline
// of each group.

var texts = &ahead.Series[*Dump]{
	Progress:  func(d *Dump) *ahead.Progress { return &d.textProgress },
	Following: (*Dump).following,
	Costs:     costs((*dump.Contents).NumGraphs, textCost),
	// Dumps differ so much in size that the window must span several dumps. Otherwise
	// the reader and the worker take turns waiting for each other.
	Window: window(4, 24<<20),
	Render: (*Dump).renderDraftAhead,
	Batch:  1,
}

var summaries = &ahead.Series[*Dump]{
	Progress:  func(d *Dump) *ahead.Progress { return &d.summaryProgress },
	Following: (*Dump).following,
	Costs:     costs((*dump.Contents).NumGraphs, graphCost),
	Window:    window(32, maxPropsAhead),
	Render:    (*Dump).renderSummaries,
	Batch:     32,
}

var timelines = &ahead.Series[*Dump]{
	Progress:  func(d *Dump) *ahead.Progress { return &d.timelineProgress },
	Following: (*Dump).following,
	Costs:     costs((*dump.Contents).NumGroups, groupCost),
	Window:    window(32, maxPropsAhead),
	Render:    (*Dump).renderTimelineAhead,
	Batch:     1,
}

const maxPropsAhead = 1_500_000

func (d *Dump) following() *Dump {
	if d.next == nil {
		return nil
	}
	following, _ := d.next().(*Dump)
	return following
}

func costs(count func(*dump.Contents) int, cost func(*dump.Contents, int) int) func(*Dump) (int, func(int) int) {
	return func(d *Dump) (int, func(int) int) {
		c, err := d.Contents()
		if err != nil {
			return 0, nil
		}
		return count(c), func(n int) int { return cost(c, n) }
	}
}

// window returns a function for ahead.Series.Window, which gives the cache's budget
// divided by divisor, but at most limit.
func window(divisor, limit int64) func(*Dump) int {
	return func(d *Dump) int {
		_, budget := d.cache.Usage()
		return int(min(budget/divisor, limit))
	}
}

// textCost estimates the size of a graph's text in bytes. A text that is too large to
// give to the kernel whole gets a cost above any window, so that planning stops there.
func textCost(c *dump.Contents, n int) int {
	if c.TextSize(n) > tree.MaxSmall {
		return math.MaxInt32
	}
	return c.TextSize(n)
}

// graphCost counts nodes and their properties.
func graphCost(c *dump.Contents, n int) int { return c.Entry(n).Nodes + c.Entry(n).NodeProps }

func groupCost(c *dump.Contents, group int) int {
	return lists.Sum(c.GraphsIn(group), func(n int) int { return graphCost(c, n) })
}

// readInOrder notes that file n of a series is about to be read, and works ahead
// for as long as another goroutine is rendering that file.
func (d *Dump) readInOrder(ctx context.Context, s *ahead.Series[*Dump], n int, isLoading func() bool) {
	s.Read(d, n)
	s.Help(d, func() bool { return ctx.Err() == nil && isLoading() })
}

const summaryName = "summary.txt"

func (g *graph) summaryFile() tree.Entry {
	entry := rendered(summaryName, func(g *ir.Graph) ([]byte, error) { return summary.Text(g), nil })(g)
	if g.isSubgraph() {
		return entry
	}
	return tree.Entry{File: func(ctx context.Context) (tree.Content, error) {
		g.readInOrder(ctx, summaries, g.number, func() bool { return g.files.In(g.path).IsLoading(summaryName, 0) })
		return entry.File(ctx)
	}}
}

// renderSummaries caches the summaries of the graphs from first up to end. It does not
// cache the graphs themselves, because they would evict the summaries.
func (d *Dump) renderSummaries(first, end int) {
	c, err := d.Contents()
	if err != nil {
		return
	}
	var series summary.Series
	for n := first; n < end; n++ {
		_, _ = d.files.In(strconv.Itoa(n)).Get(context.Background(), summaryName, 0, func(ctx context.Context) ([]byte, error) {
			g, err := c.Graph(ctx, n)
			if err != nil {
				return nil, err
			}
			return series.Text(g), nil
		})
	}
}

const timelineName = "timeline.tsv"

func (f folder) timelineFile() tree.Entry {
	entry := f.growingFile(f.key(), timelineName, f.timeline)
	if f.group == bgv.NoGroup {
		return entry
	}
	return tree.Entry{Changing: entry.Changing, File: func(ctx context.Context) (tree.Content, error) {
		c, err := f.Contents()
		if err != nil {
			return nil, err
		}
		f.readInOrder(ctx, timelines, f.group, func() bool { return f.files.In(f.key()).IsLoading(timelineName, c.Generation) })
		return entry.File(ctx)
	}}
}

func (d *Dump) renderTimelineAhead(group, _ int) {
	f := folder{d, group}
	_, _ = f.growingFile(f.key(), timelineName, f.timeline).File(context.Background())
}
