package query

import (
	"iter"
	"slices"

	"bgvfs/codec/bgv"
)

// astClassKey is the property in which the nodes of a Truffle AST have their class.
const astClassKey = "nodeClassName"

// Choose returns the graphs of a batch that may hold a match, by its postings.
// A neighbour is in its node's graph, so a term narrows alike with steps and
// without. Postings cannot tell that some node lacks a thing.
func (m *Matcher) Choose(postings iter.Seq[bgv.Posting]) uint64 {
	chosen := ^uint64(0)
	for _, t := range m.tests {
		switch {
		case chosen == 0 || t.negated:
		case t.field == fieldKind:
			chosen &= t.withKind(postings)
		case t.field == fieldClass:
			chosen &= t.withClass(postings)
		case t.field == fieldAny:
			chosen &= t.withValue(postings, chosen)
		case t.field == fieldProp:
			chosen &= t.withValue(postings, chosen&withText(postings, t.key))
		}
	}
	return chosen
}

func withText(postings iter.Seq[bgv.Posting], text string) (graphs uint64) {
	for p := range postings {
		if p.Kind == bgv.PostedText && string(p.Text) == text {
			graphs |= p.Graphs
		}
	}
	return graphs
}

func (t *test) withClass(postings iter.Seq[bgv.Posting]) (graphs uint64) {
	for p := range postings {
		if p.Kind == bgv.PostedClass && t.matchesClass(string(p.Text)) || string(p.Text) == astClassKey {
			graphs |= p.Graphs
		}
	}
	return graphs
}

func (t *test) withKind(postings iter.Seq[bgv.Posting]) (graphs uint64) {
	keys := []string{astClassKey}
	for _, kind := range t.wanted {
		keys = append(keys, kind.Keys()...)
	}
	for p := range postings {
		isKey := slices.ContainsFunc(keys, func(key string) bool { return key == string(p.Text) })
		if isKey || p.Kind == bgv.PostedClass && t.mayBeWanted(string(p.Text)) {
			graphs |= p.Graphs
		}
	}
	return graphs
}

func (t *test) withValue(postings iter.Seq[bgv.Posting], among uint64) (graphs uint64) {
	for p := range postings {
		switch {
		case p.Graphs&among&^graphs == 0:
		case p.Kind != bgv.PostedFloatKey && t.matchesItem(p.Text),
			p.Kind == bgv.PostedFloatKey && t.floats && (t.field == fieldAny || string(p.Text) == t.key):
			graphs |= p.Graphs & among
		}
	}
	return graphs
}
