// This file narrows a search by the index. The index divides a dump into batches of up to 64
// graphs. A posting is a class or a text that occurs in a batch, with a bit for each graph
// that has it. Each term keeps the graphs that have a matching posting. The result may include
// graphs with no match, but never lacks a graph that has one.

package query

import (
	"iter"
	"slices"

	"bgvfs/codec/bgv"
)

// astClassKey is the property in which the nodes of a Truffle AST have their class.
const astClassKey = "nodeClassName"

// Choose returns a bit for each graph of a batch that may hold a match. A term's steps make no
// difference, because a neighbour is in the same graph. A negated term rules out nothing,
// because postings cannot tell that some node lacks a value.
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

func (t *termTest) withClass(postings iter.Seq[bgv.Posting]) (graphs uint64) {
	for p := range postings {
		if p.Kind == bgv.PostedClass && t.matchesClass(string(p.Text)) || string(p.Text) == astClassKey {
			graphs |= p.Graphs
		}
	}
	return graphs
}

func (t *termTest) withKind(postings iter.Seq[bgv.Posting]) (graphs uint64) {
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

func (t *termTest) withValue(postings iter.Seq[bgv.Posting], among uint64) (graphs uint64) {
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
