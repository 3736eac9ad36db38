package query

import (
	"cmp"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
)

// Matcher tests dumps, graphs and nodes against all of some terms. It is safe
// for concurrent use.
type Matcher struct{ tests []*test }

// test is a term, with its recent verdicts: a dump repeats its values often,
// and a regular expression is slow.
type test struct {
	Term
	verdicts [1 << 13]atomic.Uint64 // a hash, with the verdict as its lowest bit
}

// NewMatcher returns a matcher of the nodes that satisfy every term.
func NewMatcher(terms []Term) *Matcher {
	m := new(Matcher)
	for _, term := range terms {
		m.tests = append(m.tests, &test{Term: term})
	}
	slices.SortStableFunc(m.tests, func(a, b *test) int { return cmp.Compare(a.field, b.field) })
	return m
}

func (t *test) remembered(hash uint64, decide func() bool) bool {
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

// passes reports whether each term on a field matches one of the texts.
func (m *Matcher) passes(f field, texts ...string) bool {
	for _, t := range m.tests {
		if t.field == f && !slices.ContainsFunc(texts, t.matches) {
			return false
		}
	}
	return true
}

// PassesDump reports whether a dump with these names may hold a match.
func (m *Matcher) PassesDump(names ...string) bool { return m.passes(fieldDump, names...) }

// PassesTitle reports whether a graph with the title may hold a match.
func (m *Matcher) PassesTitle(title string) bool { return m.passes(fieldTitle, title) }

// Matches reports whether a node meets all the terms on nodes.
func (m *Matcher) Matches(n *ir.Node) bool {
	return !slices.ContainsFunc(m.tests, func(t *test) bool { return !t.matchesNode(n) })
}

func (t *test) matchesNode(n *ir.Node) bool {
	switch t.field {
	case fieldID:
		return t.matches(strconv.Itoa(int(n.ID)))
	case fieldClass:
		return t.matchesClass(n.ClassName())
	case fieldLabel:
		return t.matchesItem(n.AppendLabel(nil))
	case fieldProp, fieldAny:
		for _, prop := range n.Props {
			if (t.field == fieldAny || prop.Key == t.key) && t.matchesValue(prop.Value) {
				return true
			}
		}
		return false
	}
	return true
}

func (t *test) matchesClass(name string) bool {
	return t.remembered(xxh3.HashString(name), func() bool { return t.matches(name) || t.matches(bgv.ShortName(name)) })
}

func (t *test) matchesItem(text []byte) bool {
	if t.pattern == nil {
		return t.matchesBytes(text)
	}
	return t.remembered(xxh3.Hash(text), func() bool { return t.matchesBytes(text) })
}

// matchesValue reports whether any line of the value's file matches.
func (t *test) matchesValue(v bgv.Value) bool {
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
