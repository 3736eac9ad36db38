package bgvview

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"bgvfs/fs/internal/grep"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view/viewtest"
	"bgvfs/internal/format"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/lines"
	"bgvfs/internal/graal/summary"
	"bgvfs/testdata"
)

// A fast twin is a second way to get the same bytes. These benchmarks report the gain of each twin
// as times-faster, and fail if it gives other bytes than the plain way. The gain of ahead comes from
// a second core, and shows only on an idle machine.

func BenchmarkText(b *testing.B) {
	d, err := openBytes(b, testdata.Read(b, testdata.Path("shop.bgv")))
	testdata.Must(b, err)
	for b.Loop() {
		var size int
		for n := range d.Archive.Summary().Graphs {
			text, _ := d.renderText(b.Context(), n)
			size += len(text.Bytes)
			text.Release()
		}
		b.SetBytes(int64(size))
	}
}

// reading writes what a reader gets from a dump of which nothing is cached.
type reading func(ctx context.Context, d *Dump, c *dump.Contents, w io.Writer) error

// benchmarkTwins runs two readings by turns, on a dump of several compilations. It reports the
// median of their ratios. Hashing the bytes stands for the reader's own work.
func benchmarkTwins(b *testing.B, name string, compilations int, plain, fast reading) {
	b.Run(name, func(b *testing.B) {
		data := bytes.Repeat(testdata.Read(b, testdata.Path("shop.bgv")), compilations)
		store := testdata.NewStore(data)
		scanned, err := format.Named(format.BGV).Scan(bytes.NewReader(data), store)
		testdata.Must(b, err)
		measure := func(read reading) (seconds float64, digest []byte) {
			opened, err := Open(viewtest.Source(store, scanned, 256<<20))
			testdata.Must(b, err)
			d := opened.(*Dump)
			c, err := d.Contents()
			testdata.Must(b, err)
			hash := sha256.New()
			began := time.Now()
			testdata.Must(b, read(b.Context(), d, c, hash))
			return time.Since(began).Seconds(), hash.Sum(nil)
		}
		var ratios []float64
		for b.Loop() {
			plainTime, want := measure(plain)
			fastTime, got := measure(fast)
			testdata.Same(b, "the digest", got, want)
			ratios = append(ratios, plainTime/fastTime)
		}
		slices.Sort(ratios)
		b.ReportMetric(ratios[len(ratios)/2], "times-faster")
	})
}

// each returns a reading of every graph or every group, in order.
func each(count func(*dump.Contents) int, read func(ctx context.Context, d *Dump, n int, w io.Writer) error) reading {
	return func(ctx context.Context, d *Dump, c *dump.Contents, w io.Writer) error {
		for n := range count(c) {
			if err := read(ctx, d, n, w); err != nil {
				return err
			}
		}
		return nil
	}
}

func eachFile(count func(*dump.Contents) int, entry func(d *Dump, n int) tree.Entry) reading {
	return each(count, func(ctx context.Context, d *Dump, n int, w io.Writer) error { return entry(d, n).File.Copy(ctx, w) })
}

func lending(lend func(*graphText, context.Context, func([]byte))) reading {
	return each((*dump.Contents).NumGraphs, func(ctx context.Context, d *Dump, n int, w io.Writer) (err error) {
		err = errors.New("nothing was lent")
		lend(&graphText{dump: d, number: n}, ctx, func(text []byte) { _, err = w.Write(text) })
		return err
	})
}

func BenchmarkAhead(b *testing.B) {
	const compilations = 16
	graphs := (*dump.Contents).NumGraphs
	groups := (*dump.Contents).NumGroups
	// LendAhead does not count as a read, so nothing is planned.
	benchmarkTwins(b, "texts", compilations, lending((*graphText).LendAhead), lending((*graphText).Lend))
	plainSummary := rendered(summaryName, func(g *ir.Graph) ([]byte, error) { return summary.Text(g), nil })
	benchmarkTwins(b, "summaries", compilations,
		eachFile(graphs, func(d *Dump, n int) tree.Entry { return plainSummary(d.graph(n)) }),
		eachFile(graphs, func(d *Dump, n int) tree.Entry { return d.graph(n).summaryFile() }))
	benchmarkTwins(b, "timelines", compilations,
		eachFile(groups, func(d *Dump, n int) tree.Entry {
			f := folder{d, n}
			return d.growingFile(f.key(), timelineName, f.timeline)
		}),
		eachFile(groups, func(d *Dump, n int) tree.Entry { return folder{d, n}.timelineFile() }))
}

// renderingWith decodes each graph, and writes what a new renderer makes of it.
func renderingWith(newRenderer func() func(*ir.Graph) []byte) reading {
	return func(ctx context.Context, d *Dump, c *dump.Contents, w io.Writer) error {
		render := newRenderer()
		return each((*dump.Contents).NumGraphs, func(ctx context.Context, _ *Dump, n int, w io.Writer) error {
			g, err := c.Graph(ctx, n)
			if err == nil {
				_, err = w.Write(render(g))
			}
			return err
		})(ctx, d, c, w)
	}
}

// BenchmarkReuse measures the renderers that reuse their work on the graph before.
func BenchmarkReuse(b *testing.B) {
	benchmarkTwins(b, "summaries", 4,
		renderingWith(func() func(*ir.Graph) []byte { return summary.Text }),
		renderingWith(func() func(*ir.Graph) []byte { return new(summary.Series).Text }))
	benchmarkTwins(b, "texts", 4,
		renderingWith(func() func(*ir.Graph) []byte {
			return func(g *ir.Graph) []byte { return lines.Graph(g.Dumped.Title(), g) }
		}),
		each((*dump.Contents).NumGraphs, func(ctx context.Context, d *Dump, n int, w io.Writer) error {
			text, err := d.renderText(ctx, n)
			if err != nil {
				return err
			}
			defer text.Release()
			_, err = w.Write(text.Bytes)
			return err
		}))
}

func grepping(text string, shortcut grep.Shortcut) reading {
	return func(ctx context.Context, d *Dump, _ *dump.Contents, w io.Writer) error {
		pattern, err := grep.Compile(grep.Options{Pattern: text})
		if err != nil {
			return err
		}
		search := pattern.Search("", tree.Entry{Dir: d.Dir()}, shortcut)
		for err == nil {
			var found grep.Result
			if found, err = search.Next(ctx); err == nil {
				_, err = w.Write(found.Output)
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	}
}

// withoutPool is GrepShortcut, but decodes every graph.
func withoutPool(dir tree.Dir) grep.Sift {
	whole, ok := dir.(graphDir)
	if !ok {
		return nil
	}
	return func(ctx context.Context, pattern *grep.Pattern, walk func(tree.Dir)) error {
		c, err := whole.Owner.Contents()
		if err != nil {
			return err
		}
		return whole.siftNodes(ctx, c, pattern, walk)
	}
}

// BenchmarkSift measures the sifting of nodes against a plain walk, and then what the pool adds. No
// graph has an Unbox, some have a CommitAllocation, and all have an Invoke.
func BenchmarkSift(b *testing.B) {
	for _, text := range []string{"Unbox", "CommitAllocation", "Invoke"} {
		benchmarkTwins(b, "nodes/"+text, 1, grepping(text, nil), grepping(text, withoutPool))
		benchmarkTwins(b, "pool/"+text, 4, grepping(text, withoutPool), grepping(text, GrepShortcut))
	}
}
