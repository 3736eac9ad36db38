package bgvview

import (
	"bytes"
	"sync"
	"testing"

	"bgvfs/fs/internal/view"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/lines"
	"bgvfs/testdata"
)

func openShop(t *testing.T) *Dump {
	t.Helper()
	dump, err := openBytes(t, testdata.Read(t, testdata.Path("shop.bgv")))
	testdata.Must(t, err)
	return dump
}

// renderedAhead carries out the plan, and returns the graphs of a dump that have been rendered.
func renderedAhead(from, of *Dump) (graphs []int) {
	for more := true; more; {
		more = from.renderPlanned()
	}
	for n := range of.archive.Summary().Graphs {
		if of.sizes.get(n).bytes > 0 {
			graphs = append(graphs, n)
		}
	}
	return graphs
}

func TestScatteredReadsRenderNothingAhead(t *testing.T) {
	dump := openShop(t)
	for _, n := range []int{0, 7, 3, 20} {
		dump.noteRead(n)
	}
	testdata.Same(t, "graphs", renderedAhead(dump, dump), nil)
}

func TestReadsInOrderRenderAheadWithinTheBudget(t *testing.T) {
	dump := openShop(t)
	dump.noteRead(0)
	dump.noteRead(1)
	graphs := renderedAhead(dump, dump)
	if len(graphs) < 10 || graphs[0] != 2 || graphs[len(graphs)-1] != 1+len(graphs) {
		t.Fatalf("rendered %v, want a run from graph 2", graphs)
	}
	if last := graphs[len(graphs)-1]; !dump.ahead.covers(last) || dump.ahead.covers(last+1) || last+1 == dump.archive.Summary().Graphs {
		t.Errorf("the plan should end at graph %d, before the dump does", last)
	}
}

func TestReadAheadGoesOnIntoTheFollowingDump(t *testing.T) {
	dump := openShop(t)
	following := openShop(t)
	dump.source.Following = func() view.Dump { return following }
	last := dump.archive.Summary().Graphs - 1
	dump.noteRead(last - 1)
	dump.noteRead(last)
	if graphs := renderedAhead(dump, following); len(graphs) == 0 || graphs[0] != 0 {
		t.Errorf("rendered %v of the following dump", graphs)
	}
	if !following.noteRead(0) {
		t.Error("its first graph does not count as read in order")
	}
}

func TestConcurrentReadersGetEachTextWhole(t *testing.T) {
	dump := openShop(t)
	graphs := graaltest.Load(t, testdata.Path("shop.bgv"))
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for n := range dump.archive.Summary().Graphs {
				want := lines.Graph(graphs[n].Title(), ir.New(graphs[n]))
				text := graphText{dump, n}
				text.Lend(func(lent []byte) { testdata.Same(t, "what is lent", bytes.Equal(lent, want), true) })
				got := make([]byte, len(want)+1)
				size, _ := text.ReadAt(got, 0)
				testdata.Same(t, "what is read", bytes.Equal(got[:size], want), true)
			}
		})
	}
	readers.Wait()
}
