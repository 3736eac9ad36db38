// This file suggests corrections for a term. It collects the words and keys in the index that are
// within a few edits of the term's, and it tries other readings of the term, such as ~ for =. The
// caller searches for each guess, and offers only those that would find something.

package query

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/names"
	"bgvfs/internal/text/nearest"
)

// The known names are spelt right even if no dump has them. They are those that people want to be
// rid of, which a good dump therefore lacks, and real names that resemble one another.
var (
	knownClasses = append(namesOfForms(func(f ir.Form) string { return f.Classes }), ir.LastingClasses...)
	knownKeys    = append(namesOfForms(func(f ir.Form) string { return f.Keys }),
		"targetMethod", "invokeKind", "location", "locationIdentity", "stamp", "rawvalue", "nodeSourcePosition")
)

func namesOfForms(of func(ir.Form) string) []string {
	return strings.Fields(strings.Join(lists.Map(ir.Forms, of), " "))
}

// knownValues returns the known names that the term's field can have.
func (t Term) knownValues() []string {
	switch {
	case t.field == fieldClass:
		return knownClasses
	case t.isOnReasons():
		return ir.Reasons()
	}
	return nil
}

// IsKnown reports whether the term matches a known name.
func (t Term) IsKnown() bool {
	if t.field == fieldClass {
		return slices.ContainsFunc(knownClasses, t.namesClass)
	}
	return slices.ContainsFunc(t.knownValues(), t.matches)
}

// HasKnownKey reports whether the term is on a field or on a known property.
func (t Term) HasKnownKey() bool { return t.field != fieldProp || slices.Contains(knownKeys, t.key) }

// maxTypos is lower than the limit of package nearest, because a near miss stops a guard.
const maxTypos = 2

// Guesser finds the terms that a mistyped term may have been meant as.
type Guesser struct {
	term  Term
	words []*word         // of the term's value
	keys  nearest.Texts   // may hold values too, as postings do not tell them apart
	names nearest.Texts   // of a model's features or categories
	read  map[string]bool // the words that have been offered
	// unseen matches the value where it is not the start of a longer name. It is nil once it has matched.
	unseen *regexp.Regexp

	keyIsFeature bool
}

// word is a word of a value, with what the dumps have of it.
type word struct {
	text    string
	isFound bool // A word that the dumps have anywhere is spelt right.
	near    nearest.Texts
}

var (
	// wordSyntax also matches the parts of a pattern that only look like words.
	wordSyntax = regexp.MustCompile(`\\.|\(\?\w*|\[[^]]+\]\w*|\{[^}]*\}|\w+`)
	packages   = regexp.MustCompile(`\b(?:[a-z]\w*(?:\\?\.|/))+([A-Z])`)
)

const endOfName = `([^\w$[]|$)`

// wordsOf returns the words of a value or a pattern, without the names of packages.
func wordsOf(value string) []string {
	all := wordSyntax.FindAllString(packages.ReplaceAllString(value, "$1"), -1)
	return lists.Where(all, func(text string) bool { return isWordByte(text[0]) })
}

func isWordByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_'
}

// NewGuesser returns a guesser that knows only the known names.
func NewGuesser(t Term) *Guesser {
	g := &Guesser{term: t, read: map[string]bool{}}
	if t.field == fieldProp {
		g.names = nearest.To(t.value)
	}
	if !t.HasKnownKey() {
		g.keys = nearest.To(t.key)
	}
	if _, isNumber := parseNumber(t.value); isNumber || t.field == fieldKind || t.field == fieldMeasured {
		return g
	}
	for _, text := range wordsOf(t.value) {
		if t.field == fieldClass {
			text = bgv.ShortName(text)
		}
		g.words = append(g.words, &word{text: text, isFound: isNumeral(text), near: nearest.To(text)})
	}
	if t.operator == equals && t.field != fieldClass {
		g.unseen, _ = regexp.Compile(regexp.QuoteMeta(t.value) + endOfName)
	}
	for _, name := range t.knownValues() {
		g.readWord(name)
	}
	return g
}

// NeedsPostings reports whether Read can learn anything.
func (g *Guesser) NeedsPostings() bool { return g.keys.HasWord() || g.unseen != nil || g.lacksWord() }

func (g *Guesser) lacksWord() bool {
	return slices.ContainsFunc(g.words, func(w *word) bool { return !w.isFound })
}

// Read notes the keys and words of a batch that are near to the term's.
func (g *Guesser) Read(postings iter.Seq[bgv.Posting]) {
	for p := range postings {
		if p.Kind == bgv.PostedClass {
			g.readClass(string(p.Text))
			continue
		}
		if g.keys.Fits(len(p.Text)) && !isNumeral(p.Text) {
			g.keys.Offer(string(p.Text))
		}
		g.readText(p.Text)
	}
}

func (g *Guesser) readClass(class string) {
	if g.term.field == fieldClass || g.term.field == fieldLabel {
		g.readWord(bgv.ShortName(class))
	}
}

func (g *Guesser) readText(text []byte) {
	if g.unseen != nil && g.unseen.Match(text) {
		g.unseen = nil
	}
	if g.term.field == fieldClass || !g.lacksWord() {
		return
	}
	for start, end := 0, 0; start < len(text); start = end + 1 {
		for end = start; end < len(text) && isWordByte(text[end]); {
			end++
		}
		if !g.read[string(text[start:end])] {
			g.readWord(string(text[start:end]))
		}
	}
}

func (g *Guesser) readWord(text string) {
	g.read[text] = true
	for _, w := range g.words {
		w.isFound = w.isFound || text == w.text || g.term.operator == contains && strings.Contains(text, w.text)
		w.near.Offer(text)
		for end := range text { // BoundsChek is near to the start of BoundsCheckException.
			if 'A' <= text[end] && text[end] <= 'Z' && end >= minStart {
				w.near.Offer(text[:end])
			}
		}
	}
}

// minStart is the length from which the start of a name is unlikely to resemble a word by chance.
const minStart = 8

// NearMiss is what a term's value may have been meant as.
type NearMiss struct {
	// Proof finds all that may have been meant. Terms are what to offer, best first, and end with Proof.
	Proof Term
	Terms []Term
	// IsRespelt says that a word of the value has been replaced, as no dump has it.
	IsRespelt bool
}

// NearMisses returns the values that differ from the term's by a slip in a word, and then the
// values that have its words but for their case, their packages and the signs between them.
func (g *Guesser) NearMisses() (misses []NearMiss) {
	if len(g.words) == 0 {
		return nil
	}
	for rank := 0; ; rank++ {
		value := g.term.value
		words := make([]string, len(g.words))
		for i, w := range g.words {
			words[i] = w.text
			if near := w.near.Within(maxTypos); !w.isFound && rank < len(near) {
				words[i] = near[rank]
				value = regexp.MustCompile(`\b`+w.text+`(Node)?\b`).ReplaceAllLiteralString(value, near[rank])
			}
		}
		miss := NearMiss{IsRespelt: value != g.term.value}
		name, simple := g.term.spelled.name, packages.ReplaceAllString(value, "$1")
		miss.Terms = slices.Concat(
			g.term.respelt(name, g.term.operator, value),
			g.term.respelt(name, g.term.operator, simple),
			g.term.respelt(name, contains, regexp.QuoteMeta(value)),
			g.term.respelt(name, contains, regexp.QuoteMeta(simple)),
			g.term.respelt(name, contains, g.loosely(words)))
		if len(miss.Terms) > 0 { // A field such as @outcome takes only a few values.
			miss.Proof = miss.Terms[len(miss.Terms)-1]
			misses = append(misses, miss)
		}
		if !miss.IsRespelt {
			return misses
		}
	}
}

// loosely returns a pattern for the texts that have some words in a row. A value that the dumps
// have somewhere is no mere start of a name, so that String is no near miss of StringBuilder.
func (g *Guesser) loosely(words []string) string {
	value := g.term.value
	if strings.Contains(value, "*") {
		return "(?i)" + strings.Join(words, ".*")
	}
	pattern := `(?i)\b` + strings.Join(words, `\W+([a-z]\w*\.)*`)
	switch {
	case strings.HasSuffix(strings.TrimRight(value, `$)\`), "]"):
		return pattern + `\[`
	case strings.HasSuffix(value, "$") || g.term.operator == equals && g.term.field != fieldClass && g.unseen == nil:
		return pattern + endOfName
	}
	return pattern
}

// OtherKeys returns guesses for a term whose property no node has, best first.
func (g *Guesser) OtherKeys() (guesses []Term) {
	t := g.term
	if g.keyIsFeature {
		guesses = g.asFeature()
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(fields)), knownKeys) {
		g.keys.Offer(strings.TrimPrefix(name, "@"))
	}
	for _, key := range g.keys.Within(maxTypos) {
		for _, name := range []string{key, "@" + key} {
			if _, isField := fields[name]; isField {
				guesses = append(guesses, t.respelt(name, t.operator, t.value)...)
			}
		}
		name := strings.NewReplacer("=", "%3D", "~", "%7E").Replace(names.Key(key))
		if _, isField := fields[key]; isField {
			name = "prop." + name
		}
		guesses = append(guesses, t.respelt(name, t.operator, t.value)...)
	}
	return guesses
}

// InAnySlot returns the term with any in place of each slot, or none if it names no slot.
func (t Term) InAnySlot() []Term {
	path := ""
	for _, s := range t.steps {
		path += "@" + string(s.direction) + "." + anySlot + "."
	}
	if path == t.spelled.path {
		return nil
	}
	t.spelled.path = path
	return t.respelt(t.spelled.name, t.operator, t.value)
}

// Slots returns a term for the nodes that have any neighbour along the term's steps.
func (t Term) Slots() Term {
	slots := Term{field: fieldID}.Field()
	slots.steps = t.steps
	return slots
}

// OtherValues returns guesses for a term whose field exists, best first.
func (g *Guesser) OtherValues() []Term {
	t := g.term
	if t.negated {
		return nil
	}
	guesses := t.InAnySlot()
	if t.field == fieldAny || t.field == fieldLabel {
		guesses = append(guesses, t.respelt("class", t.operator, t.value)...)
	}
	for _, name := range g.names.Best() {
		guesses = append(guesses, t.respelt(t.spelled.name, equals, name)...)
	}
	for _, miss := range g.NearMisses() {
		guesses = append(guesses, miss.Terms...)
	}
	if t.field == fieldClass {
		guesses = append(guesses, t.respelt("any", t.operator, t.value)...)
	}
	return lists.DistinctBy(lists.Without(guesses, func(guess Term) bool { return guess.text == t.text }), Term.String)
}
