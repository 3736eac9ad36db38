package bgvview

import (
	"context"
	"errors"
	"strconv"
	"testing"

	"bgvfs/fs/internal/grep"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view/viewtest"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/summary"
	"bgvfs/testdata"
)

func TestSummariesRenderedAheadAreThoseOfFreshGraphs(t *testing.T) {
	d := openShop(t)
	graphs := graaltest.Load(t, testdata.Path("shop.bgv"))
	d.renderSummaries(0, len(graphs))
	other, err := openShop(t).Contents()
	testdata.Must(t, err)
	for n, g := range graphs {
		text, err := d.files.In(strconv.Itoa(n)).Get(t.Context(), summaryName, 0, func(context.Context) ([]byte, error) {
			return nil, errors.New("it was not rendered ahead")
		})
		testdata.Must(t, err)
		inOtherDump, err := other.Graph(t.Context(), n)
		testdata.Must(t, err)
		fresh := ir.New(g)
		fresh.Earlier = inOtherDump.Earlier
		testdata.Same(t, g.Title(), string(text), string(summary.Text(fresh)))
	}
}

func TestTimelinesOfSharedNodesAreThoseOfFreshGraphs(t *testing.T) {
	d := openShop(t)
	c, err := d.Contents()
	testdata.Must(t, err)
	graphs := graaltest.Load(t, testdata.Path("shop.bgv"))
	group := c.Entry(0).Group
	fresh := func(_ context.Context, n int) (*ir.Graph, error) { return ir.New(graphs[n]), nil }
	var phases []compare.Phase
	for _, n := range c.GraphsIn(group) {
		phases = append(phases, phase(c, n, fresh))
	}
	steps, err := compare.Timeline(t.Context(), phases, nil)
	testdata.Must(t, err)
	text, err := folder{d, group}.timeline(t.Context(), c)
	testdata.Must(t, err)
	testdata.Same(t, "timeline", string(text), string(compare.TimelineText(steps)))
}

// An interrupted grep leaves a goroutine behind that still renders from the sifted graph.
func TestASiftedGraphOutlivesItsSearch(t *testing.T) {
	d := openShop(t)
	pattern, err := grep.Compile(grep.Options{Pattern: "e"})
	testdata.Must(t, err)
	var kept []tree.Dir
	for n := range d.Archive.Summary().Graphs {
		sift := GrepShortcut(viewtest.Find(t, d, strconv.Itoa(n)).Dir)
		testdata.Must(t, sift(t.Context(), pattern, func(dir tree.Dir) { kept = append(kept, dir) }))
	}
	fresh := openShop(t)
	for n, dir := range kept {
		text, err := dir.Lookup(t.Context(), ".graph.json")
		testdata.Must(t, err)
		testdata.Same(t, "graph.json", viewtest.Content(t, text.File), viewtest.Cat(t, fresh, strconv.Itoa(n)+"/graph.json"))
	}
}
