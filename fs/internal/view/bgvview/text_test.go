package bgvview

import (
	"bytes"
	"sync"
	"testing"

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

func TestConcurrentReadersGetEachTextWhole(t *testing.T) {
	dump := openShop(t)
	graphs := graaltest.Load(t, testdata.Path("shop.bgv"))
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for n := range dump.Archive.Summary().Graphs {
				want := lines.Graph(graphs[n].Title(), ir.New(graphs[n]))
				text := &graphText{dump: dump, number: n}
				text.Lend(t.Context(), func(lent []byte) { testdata.Same(t, "what is lent", bytes.Equal(lent, want), true) })
				got := make([]byte, len(want)+1)
				size, _ := text.ReadAt(t.Context(), got, 0)
				testdata.Same(t, "what is read", bytes.Equal(got[:size], want), true)
			}
		})
	}
	readers.Wait()
}
