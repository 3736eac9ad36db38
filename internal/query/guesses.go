// This file suggests corrections for a term that no node meets. It collects the keys and
// classes in the index that are within a few edits of the term's, and it tries other readings
// of the term, such as ~ for =. The caller searches for each guess's Proof, and offers only
// the guesses that would find something.

package query

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/text/names"
	"bgvfs/internal/text/nearest"
)

// Guess is a term that may have been meant in place of one that no node meets.
type Guess struct {
	Term Term
	// Proof is what some node must meet for the guess to be worth offering.
	Proof Term
}

// Guesser finds the terms that a mistyped term may have been meant as.
type Guesser struct {
	term    Term
	spelled spelling
	keys    nearest.Texts // may hold values too, as postings do not tell them apart
	classes nearest.Texts
	names   nearest.Texts // of a model's features or categories

	keyIsFeature bool
}

// NewGuesser returns a guesser that has read nothing.
func NewGuesser(t Term) *Guesser {
	s, _ := split(t.text) // it has been parsed before
	_, name, _ := cutSteps(s.name)
	s.path = strings.TrimSuffix(s.name, name)
	s.name = name
	g := &Guesser{term: t, spelled: s}
	switch t.field {
	case fieldProp:
		g.keys = nearest.To(t.key)
		g.names = nearest.To(t.value)
	case fieldClass:
		g.classes = nearest.To(bgv.ShortName(strings.Trim(t.value, "^$")))
	}
	return g
}

// KeyProof returns a term that the nodes with the term's property meet. It is
// false if the term is on no property.
func (g *Guesser) KeyProof() (Term, bool) { return having(g.term.key), g.term.field == fieldProp }

// Key returns the property that the term is on.
func (g *Guesser) Key() string { return g.term.key }

// having returns a term that every node with the property meets.
func having(key string) Term {
	anything, _ := newComparison(contains, "")
	return Term{field: fieldProp, key: key, comparison: anything}
}

// NeedsPostings reports whether Read can learn anything.
func (g *Guesser) NeedsPostings() bool { return g.keys.HasWord() || g.classes.HasWord() }

// Read notes the keys and classes of a batch that are near to the term's.
func (g *Guesser) Read(postings iter.Seq[bgv.Posting]) {
	for p := range postings {
		switch {
		case p.Kind == bgv.PostedClass && g.classes.HasWord():
			g.classes.Offer(bgv.ShortName(string(p.Text)))
		case p.Kind == bgv.PostedText && g.keys.Fits(len(p.Text)) && !isNumeral(p.Text):
			g.keys.Offer(string(p.Text))
		}
	}
}

// OtherKeys returns guesses for a term whose property no node has, best first.
func (g *Guesser) OtherKeys() (guesses []Guess) {
	if g.keyIsFeature {
		guesses = appendGuess(guesses, g.asFeature())
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		g.keys.Offer(strings.TrimPrefix(name, "@"))
	}
	for _, key := range g.keys.Best() {
		for _, name := range []string{key, "@" + key} {
			if _, isField := fields[name]; isField {
				guesses = appendGuess(guesses, g.withName(name))
			}
		}
		name := strings.NewReplacer("=", "%3D", "~", "%7E").Replace(names.Key(key))
		if _, isField := fields[key]; isField {
			name = "prop." + name
		}
		if term, err := Parse(g.withName(name).String()); err == nil {
			guesses = append(guesses, Guess{term, having(key)})
		}
	}
	return guesses
}

// OtherValues returns guesses for a term whose field exists, best first.
func (g *Guesser) OtherValues() (guesses []Guess) {
	t := g.term
	if t.negated {
		return nil
	}
	if slices.ContainsFunc(t.steps, func(s step) bool { return s.port != anySlot || s.index != anyIndex }) {
		anywhere := g.spelled
		anywhere.path = ""
		for _, s := range t.steps {
			anywhere.path += string(s.direction) + "." + anySlot + "."
		}
		guesses = appendGuess(guesses, anywhere)
	}
	if t.operator.orders() {
		return guesses
	}
	if t.field == fieldAny || t.field == fieldLabel {
		guesses = appendGuess(guesses, g.withName("class"))
	}
	for _, value := range slices.Concat(g.classes.Best(), g.names.Best()) {
		nearText := g.spelled
		nearText.operator = equals
		nearText.value = escapeValue(value)
		guesses = appendGuess(guesses, nearText)
	}
	isText := t.field != fieldID && t.field != fieldKind && t.field != fieldDepth && t.field != fieldFreq && t.field != fieldMeasured
	if _, isNumber := parseNumber(t.value); isText && !isNumber {
		// The value may be part of a text, or a text that was taken for an expression.
		part := g.spelled
		part.operator = contains
		part.value = regexp.QuoteMeta(part.value)
		guesses = appendGuess(guesses, part)
	}
	if t.field == fieldClass {
		guesses = appendGuess(guesses, g.withName("any"))
	}
	return slices.DeleteFunc(guesses, func(guess Guess) bool { return guess.Term.text == t.text })
}

func (g *Guesser) withName(name string) spelling {
	s := g.spelled
	s.name = name
	return s
}

// appendGuess appends the guess that s spells, unless it is not a valid term, as class>3 is
// not.
func appendGuess(guesses []Guess, s spelling) []Guess {
	term, err := Parse(s.String())
	if err != nil {
		return guesses
	}
	return append(guesses, Guess{term, term})
}
