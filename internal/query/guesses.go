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

// This part suggests corrections for a term that no node meets. It collects the keys and
// classes in the index that are within a few edits of the term's, and it tries other readings
// of the term, such as ~ for =. The caller searches for each guess's Proof, and offers only
// the guesses that would find something.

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
			anywhere.path += "@" + string(s.direction) + "." + anySlot + "."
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

// This part tells a misspelt class or key from a name that is spelt right and is absent.
//
// A name is spelt right if the dumps have it anywhere, or if it is in a list below. Any other
// name is misspelt if it is within two edits of such a name. The lists hold the names that people
// want to be rid of, which a good dump therefore lacks, and real names that resemble one another.

var knownClasses = strings.Fields(`
	NewInstance NewArray NewMultiArray DynamicNewInstance DynamicNewArray CommitAllocation AllocatedObject
	VirtualInstance VirtualArray VirtualBoxing Box Unbox AllocatingBox PureBox ObjectClone ArrayCopy
	Invoke InvokeWithException ForeignCall MethodCallTarget DirectCallTarget IndirectCallTarget
	Guard FixedGuard Deoptimize DynamicDeoptimize NullCheck IsNull InstanceOf BytecodeException Unwind
	MonitorEnter MonitorExit MonitorId Membar Safepoint LoopBegin LoopEnd LoopExit Begin End Merge If Return
	LoadField StoreField LoadIndexed StoreIndexed RawLoad RawStore LoadHub StoreHub LoadMethod ArrayLength
	Read Write FloatingRead JavaRead JavaWrite Pi PiArray ValuePhi ValueProxy GuardPhi GuardProxy
	Add Sub Mul And Or Xor Not Abs Min Max Negate Sqrt Round Rem FloatDiv FloatConvert Narrow SignExtend ZeroExtend
	SignedDiv SignedRem UnsignedDiv UnsignedRem UnsignedMin UnsignedMax LeftShift RightShift UnsignedRightShift
	IntegerAddExact IntegerSubExact IntegerMulExact IntegerMulHigh IntegerEquals IntegerBelow IntegerLessThan
	IntegerTest IntegerSwitch TypeSwitch Conditional Constant Parameter FrameState`)

var knownKeys = strings.Fields(`
	targetMethod invokeKind descriptor instanceClass elementType elementKind boxingKind field location
	locationIdentity reason action negated speculation checkedStamp stamp rawvalue nodeSourcePosition`)

// maxTypos is lower than the limit of package nearest, because a near miss stops a query, while a guess is only a hint.
const maxTypos = 2

// ChoosesLast reports whether the term is @graph=last.
func (t Term) ChoosesLast() bool { return t.field == fieldGraph && !t.negated }

// IsOnCompilations reports whether the term chooses all the graphs of a compilation or none.
func (t Term) IsOnCompilations() bool {
	return t.IsOnGraphs() && t.field != fieldTitle && t.field != fieldGraph
}

// IsOnNames reports whether the term is about the name of a run, a dump or a method.
func (t Term) IsOnNames() bool {
	return t.field == fieldRun || t.field == fieldDump || t.field == fieldMethod
}

// Name is a class or a key that a term mentions.
type Name struct {
	Text string
	// Proof is what a node with that class or key meets.
	Proof Term
}

var plainWord = regexp.MustCompile(`^\w+$`)

// DoubtfulNames returns the classes or the key that the term mentions, unless they are known to
// exist. Of a regular expression, only the alternatives that are plain words count.
func (t Term) DoubtfulNames() (doubtful []Name) {
	switch {
	case t.field == fieldProp && !slices.Contains(knownKeys, t.key):
		return []Name{{t.key, having(t.key)}}
	case t.field == fieldClass && t.operator == equals:
		return doubtfulClass(equals, t.value)
	case t.field == fieldClass:
		for alternative := range strings.SplitSeq(t.value, "|") {
			if word := strings.Trim(alternative, "^$()"); plainWord.MatchString(word) {
				doubtful = append(doubtful, doubtfulClass(contains, word)...)
			}
		}
	}
	return doubtful
}

func doubtfulClass(o operator, class string) []Name {
	proof, err := Parse("class" + string(o) + escapeValue(class))
	isKnown := func(known string) bool { return proof.matches(known) || proof.matches(known+"Node") }
	if err != nil || slices.ContainsFunc(knownClasses, isKnown) {
		return nil
	}
	return []Name{{class, proof}}
}

// Guesser returns a guesser for the name, which must read the dumps before NearMisses is called.
func (n Name) Guesser() *Guesser {
	if n.Proof.field == fieldClass {
		return NewGuesser(n.Proof)
	}
	return &Guesser{term: n.Proof, keys: nearest.To(n.Text)}
}

// NearMiss is a name that a misspelt name may stand for.
type NearMiss struct {
	Name
	// IsCertain is false if the text may be a value and no key, so that Proof must be searched for.
	IsCertain bool
}

// NearMisses returns the names that are a slip away from the guesser's name, nearest first.
func (g *Guesser) NearMisses() (misses []NearMiss) {
	isAbsent := len(g.classes.Within(0)) == 0
	if isAbsent && slices.Contains(knownClasses, bgv.ShortName(g.term.value)) {
		return nil // It is the full name of a known class, and the dumps have that class in no other package.
	}
	for _, class := range knownClasses {
		g.classes.Offer(class)
	}
	for _, class := range g.classes.Within(maxTypos) {
		misses = append(misses, NearMiss{Name{Text: class}, true})
	}
	certain := slices.Concat(knownKeys, slices.Collect(maps.Keys(fields)))
	for _, key := range certain {
		g.keys.Offer(key)
	}
	for _, key := range g.keys.Within(maxTypos) {
		misses = append(misses, NearMiss{Name{key, having(key)}, slices.Contains(certain, key)})
	}
	return misses
}
