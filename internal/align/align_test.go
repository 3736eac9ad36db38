package align

import (
	"math/rand/v2"
	"strings"
	"testing"

	"bgvfs/testdata"
)

// show writes each pair as its two letters, with a dash for a missing side.
func show(a, b string, pairs []Pair) string {
	var shown []string
	for _, p := range pairs {
		shown = append(shown, string([]byte{("-" + a)[p.A+1], ("-" + b)[p.B+1]}))
	}
	return strings.Join(shown, " ")
}

func TestMatchers(t *testing.T) {
	for _, c := range []struct{ a, b, nearest, longest string }{
		{"", "ab", "-a -b", "-a -b"},
		{"abc", "axc", "aa bx cc", "aa bx cc"},
		{"abcd", "axd", "aa bx c- dd", "aa bx c- dd"},
		// Nearest follows an item that has moved, where Longest keeps the longer run.
		{"mxyzabc", "abcm", "-a -b -c mm x- y- z- a- b- c-", "m- x- y- z- aa bb cc -m"},
		// Of two anchors that are equally near, Nearest takes the earlier in A.
		{"cxcycq", "xcycr", "-x cc xy cc yr c- q-", "c- xx cc yy cc qr"},
	} {
		a, b := []byte(c.a), []byte(c.b)
		testdata.Same(t, "Nearest of "+c.a, show(c.a, c.b, Pairs(len(a), len(b), Nearest(a, b))), c.nearest)
		testdata.Same(t, "Longest of "+c.a, show(c.a, c.b, Pairs(len(a), len(b), Longest(a, b))), c.longest)
	}
}

func TestLaterMatcherFillsGaps(t *testing.T) {
	const a, b = "aXbc", "aBc"
	exact := Longest([]byte(a), []byte(b))
	folded := Longest([]byte(strings.ToLower(a)), []byte(strings.ToLower(b)))
	testdata.Same(t, "the pairs", show(a, b, Pairs(len(a), len(b), exact, folded)), "aa X- bB cc")
}

func TestEveryPositionComesOnceInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	keys := func() []int {
		all := make([]int, random.IntN(12))
		for i := range all {
			all[i] = random.IntN(5)
		}
		return all
	}
	for range 1000 {
		a, b := keys(), keys()
		for _, matcher := range []Matcher{Nearest(a, b), Longest(a, b)} {
			var next Pair
			for _, p := range Pairs(len(a), len(b), matcher) {
				if p.A != None {
					testdata.Same(t, "the position in A", p.A, next.A)
					next.A++
				}
				if p.B != None {
					testdata.Same(t, "the position in B", p.B, next.B)
					next.B++
				}
			}
			testdata.Same(t, "the lengths", next, Pair{len(a), len(b)})
		}
	}
}
