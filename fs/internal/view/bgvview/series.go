package bgvview

import (
	"context"
	"strconv"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/summary"
)

const summaryName = "summary.txt"

var summaries = &series{
	round:  func(d *Dump) *round { return &d.summaryRound },
	count:  (*Contents).NumGraphs,
	cost:   (*Contents).graphCost,
	key:    (*Contents).summaryKey,
	render: (*Contents).renderSummaries,
	batch:  32,
}

var timelines = &series{
	round:  func(d *Dump) *round { return &d.timelineRound },
	count:  (*Contents).NumGroups,
	cost:   (*Contents).groupCost,
	key:    (*Contents).timelineKey,
	render: (*Contents).renderTimelines,
	batch:  1,
}

func (c *Contents) graphCost(n int) int { return c.Graph(n).Nodes + c.Graph(n).NodeProps }

func (c *Contents) groupCost(group int) (cost int) {
	for _, member := range c.Members(group) {
		if !member.IsGroup {
			cost += c.graphCost(member.Number)
		}
	}
	return cost
}

func (*Contents) summaryKey(n int) fileKey { return fileKey{owner: strconv.Itoa(n), name: summaryName} }

func (g *graph) summaryFile() tree.Entry {
	entry := rendered(summaryName, func(g *ir.Graph) ([]byte, error) { return summary.Text(g), nil })(g)
	if g.isSubgraph() {
		return entry
	}
	slow := tree.Slow(func(ctx context.Context) (tree.Content, error) {
		c, err := g.Contents()
		if err != nil {
			return nil, err
		}
		summaries.read(ctx, c, g.number)
		return entry.File.Open(ctx)
	})
	return tree.Entry{File: func() (tree.Content, error) { return slow, nil }}
}

// renderSummaries keeps the graphs out of the cache, where they would only push out the summaries.
func (c *Contents) renderSummaries(first, end int) {
	var texts summary.Series
	for n := first; n < end; n++ {
		_, _ = c.dump.cached(context.Background(), c.summaryKey(n), func(ctx context.Context) (text []byte, err error) {
			err = c.Visit(ctx, n, func(g *ir.Graph) { text = texts.Text(g) })
			return text, err
		})
	}
}

func (c *Contents) timelineKey(group int) fileKey {
	return fileKey{folder{c.dump, group}.key(), "timeline.tsv", c.generation}
}

func (f folder) timeline() tree.Entry {
	return tree.Entry{Changing: f.source.Growing, File: tree.RenderedSlowly(func(ctx context.Context) ([]byte, error) {
		c, err := f.Contents()
		if err != nil {
			return nil, err
		}
		if f.group != bgv.NoGroup {
			timelines.read(ctx, c, f.group)
		}
		return c.timeline(ctx, f.group)
	})}
}

func (c *Contents) renderTimelines(first, end int) {
	for group := first; group < end; group++ {
		_, _ = c.timeline(context.Background(), group)
	}
}

// timeline needs each graph only once, and so keeps them out of the cache.
func (c *Contents) timeline(ctx context.Context, group int) ([]byte, error) {
	return c.dump.cached(ctx, c.timelineKey(group), func(ctx context.Context) ([]byte, error) {
		steps, err := compare.Timeline(func(yield func(compare.Phase, error) bool) {
			for _, member := range c.Members(group) {
				if member.IsGroup {
					continue
				}
				phase := compare.Phase{Index: member.Number, Title: c.Graph(member.Number).Title}
				err := c.Visit(ctx, member.Number, func(g *ir.Graph) { phase.Graph = g })
				if !yield(phase, err) {
					return
				}
			}
		})
		return compare.TimelineText(steps), err
	})
}
