package compare

import (
	"math/rand/v2"
	"slices"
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

func TestPropertiesInStepDifferAsSortedOnesDo(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	keys := []string{"a", "b", "c", "nodeToBlock", "relativeFrequency"}
	some := func() (props bgv.Props) {
		for range r.IntN(4) {
			props = append(props, bgv.Prop{Key: keys[r.IntN(len(keys))], Value: bgv.Int(r.IntN(2))})
		}
		return props
	}
	texts := func(found []Difference) (all []string) {
		for _, d := range found {
			all = append(all, d.Key+" "+d.Old(nil)+" "+d.New(nil))
		}
		return all
	}
	for range 5000 {
		start := some()
		old := slices.Concat(start, some())
		now := slices.Concat(start, some())
		for _, counts := range []func(string) bool{anyKey, isNodesOwn} {
			want := differences(propFields(old, counts), propFields(now, counts))
			if got := propDifferences(old, now, counts); !slices.Equal(texts(got), texts(want)) {
				t.Fatalf("%v against %v gives %q, want %q", old, now, texts(got), texts(want))
			}
		}
	}
}
