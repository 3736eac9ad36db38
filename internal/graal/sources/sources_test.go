package sources

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/summary"
	"bgvfs/testdata"
)

func rows(g *bgv.Graph) []string { return graaltest.Rows(Text(ir.New(g))) }

func TestJavaMethod(t *testing.T) {
	graaltest.Want(t, rows(graaltest.Load(t, testdata.Path("shop.bgv"))[14]),
		"nodes | own | calls | allocs | deopts | guards | frame",
		"37 | 25 | 1 | 2 | 0 | 0 | Shop.checkout | own-calls=1 | own-allocs=1",
		"11 | 11 | 0 | 0 | 0 | 0 |   Shop.discounted | at=Shop.java:26",
		"1 | 1 | 0 | 1 | 0 | 0 |   Integer.valueOf | at=Shop.java:29 | own-allocs=1",
		"10 | 10 | 0 | 0 | 0 | 0 | (no position)")
}

func TestEqualPathsAreOneRowAndGuestLinesAreNot(t *testing.T) {
	g := graaltest.Placed(
		graaltest.Stack("l.Root.run 1", "l.Block.run", "l.Add.run 2"),
		graaltest.Stack("l.Root.run 1", "l.Block.run", "l.Add.run 3"),
		graaltest.Stack("l.Root.run 1", "l.Block.run 1", "l.Add.run 3", "l.Add.exact"))
	graaltest.Want(t, rows(g)[1:],
		"3 | 0 | 0 | 0 | 0 | 0 | Root.run | guest=a.rb:1",
		"3 | 0 | 0 | 0 | 0 | 0 | > Block.run | at=bci 1 | guest=a.rb:1",
		"2 | 1 | 0 | 0 | 0 | 0 |   Add.run | at=bci 1 | guest=a.rb:3",
		"1 | 1 | 0 | 0 | 0 | 0 |     Add.exact | at=bci 1",
		"1 | 1 | 0 | 0 | 0 | 0 |   Add.run | at=bci 1 | guest=a.rb:2")
}

func TestNoPositions(t *testing.T) {
	for node, want := range map[string]string{
		`{"id": 0, "class": "A"}`: noPositions,
		`{"id": 0, "class": "A", "props": {"nodeSourcePosition": "at A.b(A.java:1)"}}`: textPositions,
	} {
		if got := string(Text(ir.New(graaltest.Parse(t, node)))); got != want {
			t.Errorf("%s gives %q", node, got)
		}
	}
}

func TestDeepStackIsNotQuadratic(t *testing.T) {
	const depth = 30_000
	var positions []*bgv.Position
	for p := graaltest.Stack(slices.Repeat([]string{"A.b"}, depth)...); p != nil; p = p.Caller {
		positions = append(positions, p)
	}
	text := Text(ir.New(graaltest.Placed(positions...)))
	last := "\t[29970] " + strings.Repeat("  ", 29) + "A.b\tat=bci 1\n"
	if len(text) > 100*depth || !bytes.HasSuffix(text, []byte(last)) {
		t.Errorf("%d bytes, ending in %q", len(text), text[len(text)-100:])
	}
}

// check holds a tree to the summary's totals, and to its order.
func check(t *testing.T, dumped *bgv.Graph) {
	t.Helper()
	g := ir.New(dumped)
	tree := Of(g)
	s := summary.Of(g)
	total := Counts{len(g.Nodes), len(s[summary.Call]), len(s[summary.Alloc]), len(s[summary.Deopt]), len(s[summary.Guard])}
	for frames := []*Frame{{Own: tree.Own, Total: total, Callees: tree.Callees}}; len(frames) > 0; frames = frames[1:] {
		f := frames[0]
		sum := f.Own
		for i, callee := range f.Callees {
			sum.add(callee.Total)
			if i > 0 && callee.Total.Nodes > f.Callees[i-1].Total.Nodes {
				t.Fatalf("%s: %s is out of order", dumped.Title(), callee.Name())
			}
		}
		if sum != f.Total {
			t.Fatalf("%s: %s adds up to %v, want %v", dumped.Title(), f.Name(), sum, f.Total)
		}
		frames = append(frames, f.Callees...)
	}
	for line := range strings.Lines(string(Text(g))) {
		if !strings.HasPrefix(line, "#") && strings.Count(line, "\t") < 6 {
			t.Fatalf("%s: malformed row %q", dumped.Title(), line)
		}
	}
}

func checkAll(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		for _, g := range graaltest.Load(t, path) {
			check(t, g)
		}
	}
}

func TestSamples(t *testing.T) {
	checkAll(t, testdata.Path("shop.bgv"), testdata.Path("truffle.bgv.gz"))
}

func TestCorpus(t *testing.T) { checkAll(t, graaltest.Corpus(t)...) }

func TestCases(t *testing.T) { checkAll(t, graaltest.Cases(t)...) }

func TestOddGraphs(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		check(t, graaltest.Odd(t, r))
	}
}

func TestMegamorphicPythonCallIsFound(t *testing.T) {
	g := graaltest.Load(t, testdata.Cases(t, "graal/python/total.bgv.gz")[0])[2]
	found := slices.DeleteFunc(rows(g), func(r string) bool { return !strings.Contains(r, "callFunctionUncached") })
	if len(found) != 1 || !strings.HasPrefix(found[0], "141 | 1 | 3 | 6 |") || !strings.HasSuffix(found[0], "guest=cliff.py:17") {
		t.Errorf("got %q", found)
	}
}

func BenchmarkText(b *testing.B) {
	g := graaltest.Load(b, testdata.Path("truffle.bgv.gz"))[2]
	for b.Loop() {
		Text(ir.New(g))
	}
}
