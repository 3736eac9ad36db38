package bgvview

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"bgvfs/cache"
	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/testdata"
)

const largeGraphs = 6

// openLarge returns a dump in which the text of each graph is larger than the whole cache.
func openLarge(t *testing.T) *Dump {
	t.Helper()
	var props, nodes []string
	for n := range 170 {
		props = append(props, fmt.Sprintf(`"%050d":%d`, n, n))
	}
	for id := range 1000 {
		nodes = append(nodes, fmt.Sprintf(`{"id":%d,"class":"ConstantNode","props":{%s}}`, id, strings.Join(props, ",")))
	}
	document := `{"graphs":[{"title":"large","nodes":[` + strings.Join(nodes, ",") + `]}]}`
	var data bytes.Buffer
	testdata.Must(t, bgv.FromJSON(&data, func() (io.Reader, error) { return strings.NewReader(document), nil }, bgv.Version{}))
	return mustOpen(t, bytes.Repeat(data.Bytes(), largeGraphs))
}

// paste reads the start of all texts by turns, and checks that each is rendered once.
func paste(t *testing.T, d *Dump, open func(n int) tree.Content) {
	t.Helper()
	c, err := d.Contents()
	testdata.Must(t, err)
	want, err := c.Text(t.Context(), 0)
	testdata.Must(t, err)
	part := make([]byte, 100_000)
	for offset := 0; offset < 3*len(part); offset += len(part) {
		for n := range largeGraphs {
			size, err := open(n).Size(t.Context())
			testdata.Must(t, err)
			_, err = open(n).ReadAt(t.Context(), part, int64(offset))
			testdata.Must(t, err)
			testdata.Same(t, "size", int(size), len(want.Bytes))
			testdata.Same(t, "the part is right", bytes.HasPrefix(want.Bytes[offset:], part), true)
			testdata.Same(t, "renderings", d.sizes.get(n).renderings, 1)
		}
	}
}

func TestLargeTextsAreRenderedOnceWhenOpenedForEachRead(t *testing.T) {
	d := openLarge(t)
	paste(t, d, func(n int) tree.Content { return &graphText{dump: d, number: n} })
}

func TestOpenTextsOutliveTheCache(t *testing.T) {
	d := openLarge(t)
	d.texts = cache.NewTable[int, *keptText](cache.New(0))
	var files [largeGraphs]tree.Content
	for n := range files {
		files[n] = &graphText{dump: d, number: n}
	}
	paste(t, d, func(n int) tree.Content { return files[n] })
}

func TestALargeTextWaitsWhileOthersAreRendered(t *testing.T) {
	d := openLarge(t)
	testdata.Must(t, rendering.Acquire(t.Context(), maxRendering-tree.MaxSmall))
	defer rendering.Release(maxRendering - tree.MaxSmall)
	// The deadline only ends the wait, and cannot pass too early for a sound reader.
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if _, err := d.keptText(ctx, 0); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the reader did not wait: %v", err)
	}
}
