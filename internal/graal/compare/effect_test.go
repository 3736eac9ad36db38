package compare

import (
	"math/rand/v2"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/testdata"
)

func checkEffects(t *testing.T, graphs []*bgv.Graph) {
	t.Helper()
	before := ir.Empty
	for _, dumped := range graphs {
		after := ir.New(dumped)
		d := Phases(before, after)
		want := Effect{len(d.Added), len(d.Removed), len(d.Changed)}
		testdata.Same(t, dumped.Title(), EffectOf(before, after), want)
		before = after
	}
}

func TestEffectsCountAsADiffDoes(t *testing.T) {
	checkEffects(t, graaltest.Load(t, testdata.Path("shop.bgv")))
	r := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		checkEffects(t, []*bgv.Graph{graaltest.Odd(t, r), graaltest.Odd(t, r)})
	}
}

func TestEffectsOfTheCorpus(t *testing.T) {
	for _, path := range graaltest.Corpus(t) {
		checkEffects(t, graaltest.Load(t, path))
	}
}
