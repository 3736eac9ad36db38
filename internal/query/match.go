package query

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/summary"
)

// Matcher tests dumps, graphs and nodes against all of some terms. It is safe
// for concurrent use.
type Matcher struct{ tests []*termTest }

// termTest is a term, with its recent verdicts: a dump repeats its values often,
// and a regular expression is slow.
type termTest struct {
	Term
	wanted   []summary.Kind         // by a term on @kind
	verdicts [1 << 13]atomic.Uint64 // a hash, with the verdict as its lowest bit
}

// NewMatcher returns a matcher of the nodes that satisfy every term.
func NewMatcher(terms []Term) *Matcher {
	m := new(Matcher)
	for _, term := range terms {
		t := &termTest{Term: term}
		if t.field == fieldKind {
			t.wanted = t.kinds()
		}
		m.tests = append(m.tests, t)
	}
	slices.SortStableFunc(m.tests, func(a, b *termTest) int { return cmp.Compare(a.cost(), b.cost()) })
	return m
}

// remembered returns the verdict that is cached under a hash, or calls decide and caches its
// result. The cache needs no lock, because a hash and its verdict share one word.
func (t *termTest) remembered(hash uint64, decide func() bool) bool {
	slot := &t.verdicts[hash>>32%uint64(len(t.verdicts))]
	if known := slot.Load(); known|1 == hash|1 {
		return known&1 == 1
	}
	verdict := decide()
	hash &^= 1
	if verdict {
		hash++
	}
	slot.Store(hash)
	return verdict
}

// cost orders the tests. Terms that need a graph's edges come late, and terms that need its
// control flow come last.
func (t *termTest) cost() int {
	cost := 2 * int(t.field)
	if len(t.steps) > 0 {
		return max(cost, 2*int(fieldSource)) + 1
	}
	return cost
}

// passes reports whether a field with these values meets each term on it.
func (m *Matcher) passes(f field, values ...string) bool {
	return !slices.ContainsFunc(m.tests, func(t *termTest) bool { return t.field == f && !t.holds(values...) })
}

// PassesDump reports whether a dump of a run, with these names, may hold a match.
func (m *Matcher) PassesDump(run string, names ...string) bool {
	return m.passes(fieldRun, run) && m.passes(fieldDump, names...)
}

// PassesTitle reports whether a graph with the title may hold a match.
func (m *Matcher) PassesTitle(title string) bool { return m.passes(fieldTitle, title) }

// AsksOfCompilations reports whether PassesCompilation or PassesGraph can be false.
func (m *Matcher) AsksOfCompilations() bool {
	return slices.ContainsFunc(m.tests, func(t *termTest) bool { return fieldMethod <= t.field && t.field <= fieldGraph })
}

// AsksOfRun reports whether a term is on the tier or the outcome, which other files of the run may tell.
func (m *Matcher) AsksOfRun() bool {
	return slices.ContainsFunc(m.tests, func(t *termTest) bool { return t.field == fieldTier || t.field == fieldOutcome })
}

// PassesCompilation reports whether a compilation may hold a match. The tier and the outcome
// are spelt as in compilations.tsv, and methods has the compiled method, or nothing for a model.
func (m *Matcher) PassesCompilation(methods []string, tier, outcome string) bool {
	return m.passes(fieldMethod, methods...) && m.passes(fieldTier, tier) && m.passes(fieldOutcome, outcome)
}

// PassesGraph reports whether a compilation's last IR graph, or any other of its graphs, may hold a match.
func (m *Matcher) PassesGraph(isLast bool) bool {
	if isLast {
		return m.passes(fieldGraph, lastGraph)
	}
	return m.passes(fieldGraph)
}

func (t *termTest) matchesClass(name string) bool {
	return t.remembered(xxh3.HashString(name), func() bool {
		// A regular expression is not tried on the simple name, where "e$" would match any "Node".
		simple := name[strings.LastIndexAny(name, ".$")+1:]
		return t.matches(name) || t.matches(bgv.ShortName(name)) || t.operator == equals && t.matches(simple)
	})
}

// mayBeWanted reports whether a node of the class can be of a kind that the term names.
func (t *termTest) mayBeWanted(class string) bool {
	return t.remembered(xxh3.HashString(class), func() bool {
		return slices.ContainsFunc(t.wanted, func(kind summary.Kind) bool { return kind.MayHaveClass(bgv.ShortName(class)) })
	})
}

func (t *termTest) matchesItem(text []byte) bool {
	if t.pattern == nil {
		return t.matchesBytes(text)
	}
	return t.remembered(xxh3.Hash(text), func() bool { return t.matchesBytes(text) })
}

// matchesValue reports whether any line of the value's file matches.
func (t *termTest) matchesValue(v bgv.Value) bool {
	anyItem := func() bool {
		for item := range bgv.Items(v, nil) {
			if t.matchesItem(item) {
				return true
			}
		}
		return false
	}
	switch v := v.(type) {
	case *bgv.Graph:
		return false
	case bgv.Float, bgv.Double:
		return t.floats && anyItem()
	case bgv.Object:
		return t.remembered(v.Hash(), anyItem)
	}
	return anyItem()
}
