package bgvview

import (
	"context"
	"testing"

	"bgvfs/fs/internal/view"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/summary"
	"bgvfs/testdata"
)

func TestARoundTellsReadsInOrder(t *testing.T) {
	var r round
	var inOrder []int
	for _, n := range []int{0, 7, 3, 4, 4, 5, 20} {
		if r.note(n) {
			inOrder = append(inOrder, n)
		}
	}
	testdata.Same(t, "reads in order", inOrder, []int{4, 5})
}

// renderAhead carries out the plan for a reader at the end of one dump, and returns the following one.
func renderAhead(t *testing.T, s *series) *Contents {
	dump := openShop(t)
	following := openShop(t)
	dump.source.Following = func() view.Dump { return following }
	c, err := dump.Contents()
	testdata.Must(t, err)
	s.plan(c, s.count(c))
	for at := dump; at != nil; {
		at = s.renderPlanned(at)
	}
	c, err = following.Contents()
	testdata.Must(t, err)
	return c
}

func TestSummariesRenderedAheadAreThoseOfFreshGraphs(t *testing.T) {
	c := renderAhead(t, summaries)
	graphs := graaltest.Load(t, testdata.Path("shop.bgv"))
	planned := c.dump.summaryRound.end
	if planned < 5 {
		t.Fatalf("only %d summaries were planned", planned)
	}
	for n := range planned {
		text, _ := c.dump.files.Take(c.summaryKey(n))
		testdata.Same(t, graphs[n].Title(), string(text), string(summary.Text(ir.New(graphs[n]))))
	}
}

func TestTimelinesOfSharedNodesAreThoseOfFreshGraphs(t *testing.T) {
	c, err := openShop(t).Contents()
	testdata.Must(t, err)
	graphs := graaltest.Load(t, testdata.Path("shop.bgv"))
	group := c.Graph(0).Group
	steps, err := compare.Timeline(func(yield func(compare.Phase, error) bool) {
		for n, g := range graphs {
			if c.Graph(n).Group == group {
				yield(compare.Phase{Index: n, Title: c.Graph(n).Title, Graph: ir.New(g)}, nil)
			}
		}
	})
	testdata.Must(t, err)
	text, err := c.timeline(context.Background(), group)
	testdata.Must(t, err)
	testdata.Same(t, "timeline", string(text), string(compare.TimelineText(steps)))
}
