package summary

import (
	"slices"
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/testdata"
)

// checkIndex wants a search by kind to find each fact, and never to pass over its graph.
func checkIndex(t *testing.T, paths []string) {
	t.Helper()
	for _, path := range paths {
		for _, dumped := range graaltest.Load(t, path) {
			g := ir.New(dumped)
			if g.Kind() != ir.IR {
				continue
			}
			index := NewIndex(g)
			for kind, facts := range Of(g) {
				for _, f := range facts {
					hasKey := slices.ContainsFunc(kind.Keys(), func(key string) bool { return f.Node.Props.Get(key) != nil })
					if !hasKey && !kind.MayHaveClass(f.Node.ShortClass()) {
						t.Fatalf("%s: the postings would not show the %s %s", path, kind, f.Node.Name())
					}
					source := f.Origin.Source()
					if !index.Is(f.Node, kind) || source != "" && !slices.Contains(index.Sources(f.Node), source) {
						t.Fatalf("%s: the index lacks the %s %s at %q", path, kind, f.Node.Name(), source)
					}
				}
			}
		}
	}
}

func TestIndexHasEveryFact(t *testing.T) {
	checkIndex(t, []string{testdata.Path("shop.bgv"), testdata.Path("shop-slow.bgv.gz"), testdata.Path("truffle.bgv.gz")})
}

func TestCorpusIndexHasEveryFact(t *testing.T) {
	t.Parallel()
	checkIndex(t, slices.Concat(graaltest.Corpus(t), graaltest.Cases(t)))
}
