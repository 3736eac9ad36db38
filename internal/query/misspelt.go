// This file tells a misspelt class or key from a name that is spelt right and is absent.
//
// A name is spelt right if the dumps have it anywhere, or if it is in a list below. Any other
// name is misspelt if it is within two edits of such a name. The lists hold the names that people
// want to be rid of, which a good dump therefore lacks, and real names that resemble one another.

package query

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/text/nearest"
)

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
	isAbsent := len(g.classes.Found) == 0 || g.classes.Found[0].Edits > 0
	if isAbsent && slices.Contains(knownClasses, bgv.ShortName(g.term.value)) {
		return nil // It is the full name of a known class, and the dumps have that class in no other package.
	}
	for _, class := range knownClasses {
		g.classes.Offer(class)
	}
	for _, class := range g.classes.Found {
		if class.Edits <= maxTypos {
			misses = append(misses, NearMiss{Name{Text: class.Text}, true})
		}
	}
	certain := slices.Concat(knownKeys, slices.Collect(maps.Keys(fields)))
	for _, key := range certain {
		g.keys.Offer(key)
	}
	for _, key := range g.keys.Found {
		if key.Edits <= maxTypos {
			misses = append(misses, NearMiss{Name{key.Text, having(key.Text)}, slices.Contains(certain, key.Text)})
		}
	}
	return misses
}
