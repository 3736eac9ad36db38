package query

import (
	"cmp"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"bgvfs/codec/bgv"
	"bgvfs/internal/names"
)

// Guess is a term that may have been meant in place of one that no node meets.
type Guess struct {
	Term Term
	// Proof is what some node must meet for the guess to be worth offering.
	Proof Term
}

// Guesser finds what a term may be a slip for, among the texts of postings.
type Guesser struct {
	term    Term
	spelled spelling
	keys    nearest // may hold values too, as postings do not tell them apart
	classes nearest
	names   nearest // of a model's features or categories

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
		g.keys.word = strings.ToLower(t.key)
		g.names.word = strings.ToLower(t.value)
	case fieldClass:
		g.classes.word = strings.ToLower(bgv.ShortName(strings.Trim(t.value, "^$")))
	}
	return g
}

// KeyProof returns a term that the nodes with the term's property meet. It is
// false if the term is on no property.
func (g *Guesser) KeyProof() (Term, bool) { return having(g.term.key), g.term.field == fieldProp }

// Key returns the property that the term is on.
func (g *Guesser) Key() string { return g.term.key }

func having(key string) Term {
	anything, _ := newComparison(contains, "")
	return Term{field: fieldProp, key: key, comparison: anything}
}

// NeedsPostings reports whether Read can learn anything.
func (g *Guesser) NeedsPostings() bool { return g.keys.word != "" || g.classes.word != "" }

// Read notes the keys and classes of a batch that are near to the term's.
func (g *Guesser) Read(postings iter.Seq[bgv.Posting]) {
	for p := range postings {
		switch {
		case p.Kind == bgv.PostedClass && g.classes.word != "":
			g.classes.offer(bgv.ShortName(string(p.Text)))
		case p.Kind == bgv.PostedText && g.keys.fits(len(p.Text)) && !isNumeral(p.Text):
			g.keys.offer(string(p.Text))
		}
	}
}

// OtherKeys returns guesses for a term whose property no node has, best first.
func (g *Guesser) OtherKeys() (guesses []Guess) {
	if g.keyIsFeature {
		guesses = appendGuess(guesses, g.asFeature())
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		g.keys.offer(strings.TrimPrefix(name, "@"))
	}
	for _, key := range g.keys.best() {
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
	for _, value := range slices.Concat(g.classes.best(), g.names.best()) {
		near := g.spelled
		near.operator = equals
		near.value = escapeValue(value)
		guesses = appendGuess(guesses, near)
	}
	isText := t.field != fieldID && t.field != fieldKind && t.field != fieldDepth && t.field != fieldFreq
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

// appendGuess leaves out what is no term, such as class>3.
func appendGuess(guesses []Guess, s spelling) []Guess {
	term, err := Parse(s.String())
	if err != nil {
		return guesses
	}
	return append(guesses, Guess{term, term})
}

const (
	// maxGuesses bounds the searches that a hint takes.
	maxGuesses = 4
	maxEdits   = 3
	maxWord    = 100
)

// nearest keeps the few texts that are the fewest edits from a word.
type nearest struct {
	word  string // in lower case
	found []near
}

type near struct {
	text  string
	edits int
}

func (n *nearest) tolerance() int { return min(maxEdits, (len(n.word)+1)/3) }

func (n *nearest) fits(length int) bool {
	return n.word != "" && length <= maxWord && max(length-len(n.word), len(n.word)-length) <= n.tolerance()
}

func (n *nearest) offer(text string) {
	if !n.fits(len(text)) {
		return
	}
	candidate := near{text, smetrics.WagnerFischer(n.word, strings.ToLower(text), 1, 1, 1)}
	if candidate.edits > n.tolerance() || slices.Contains(n.found, candidate) {
		return
	}
	n.found = append(n.found, candidate)
	slices.SortFunc(n.found, func(a, b near) int { return cmp.Or(a.edits-b.edits, cmp.Compare(a.text, b.text)) })
	n.found = n.found[:min(len(n.found), maxGuesses)]
}

func (n *nearest) best() (texts []string) {
	for _, candidate := range n.found {
		texts = append(texts, candidate.text)
	}
	return texts
}
