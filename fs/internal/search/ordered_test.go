package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"bgvfs/testdata"
)

// countTo returns the graphs from 0 up to end, and then last.
func countTo(end int, last error) func(context.Context) (graphRef, error) {
	n := -1
	return func(context.Context) (graphRef, error) {
		if n++; n < end {
			return graphRef{graph: n}, nil
		}
		return graphRef{}, last
	}
}

func TestLinesArePrintedInOrderUpToAnError(t *testing.T) {
	broken := errors.New("broken")
	lines := func(_ context.Context, p graphRef, emit func([]byte)) error {
		if p.graph == 9 {
			return broken
		}
		for n := range p.graph % 3 * 1000 {
			emit(fmt.Appendf(nil, "%d %999d\n", p.graph, n))
		}
		return nil
	}
	var want bytes.Buffer
	for graph := range 9 {
		testdata.Must(t, lines(t.Context(), graphRef{graph: graph}, func(line []byte) { want.Write(line) }))
	}
	for _, c := range []struct {
		graphs     int
		last, want error
	}{{9, io.EOF, nil}, {9, broken, broken}, {100, io.EOF, broken}} {
		var got bytes.Buffer
		found, err := printInOrder(&got, countTo(c.graphs, c.last), lines)
		if !found || !errors.Is(err, c.want) || !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Errorf("%+v: printed %d bytes of %d (%v)", c, got.Len(), want.Len(), err)
		}
	}
}

func TestAStalledReaderHoldsUpTheQueryAndAClosedOneEndsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rendered atomic.Int64
		reader, writer := io.Pipe()
		go func() {
			synctest.Wait()
			if held, most := rendered.Load(), int64(runtime.GOMAXPROCS(0))*2<<20; held == 0 || held > most {
				t.Errorf("%d bytes are held, want at most %d", held, most)
			}
			reader.Close()
		}()
		_, err := printInOrder(writer, countTo(1000, io.EOF), func(ctx context.Context, _ graphRef, emit func([]byte)) error {
			line := make([]byte, 1000)
			for n := 0; n < 10_000 && ctx.Err() == nil; n++ {
				rendered.Add(int64(len(line)))
				emit(line)
			}
			return ctx.Err()
		})
		testdata.WantError(t, err, "closed pipe")
	})
}
