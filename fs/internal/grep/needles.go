package grep

import (
	"bytes"
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// This file finds literal text that every match of a pattern must contain, so that most
// text can be ruled out by a substring search. A literal needs itself. A concatenation
// needs what any one of its parts needs, and the part with the longest needles is chosen.
// An alternation needs a needle of any one branch. For (Load|Store)Field.*x the result is
// Field.

// needle is ASCII text to search for.
type needle struct {
	text     []byte
	foldCase bool
}

// Words is a set of runs of ASCII letters, at least one of which is in every match. If the
// pattern gives no such set, Words rules nothing out.
type Words struct{ needles []needle }

// MayBeIn may return true for a text that has none of the words, but never false for a
// text that has one.
func (w Words) MayBeIn(text []byte) bool { return anyMayBeIn(w.needles, text) }

// String returns a text that differs for different Words, for use as a key.
func (w Words) String() string { return fmt.Sprint(w.needles) }

func endsWord(r rune) bool { return r >= utf8.RuneSelf || !unicode.IsLetter(r) }

func endsField(r rune) bool { return r >= utf8.RuneSelf || r < ' ' || r == '[' || r == ']' }

func anyMayBeIn(needles []needle, text []byte) bool {
	for i := range needles {
		if len(text) >= len(needles[i].text) && needles[i].mayBeIn(text) {
			return true
		}
	}
	return needles == nil
}

// needlesOf returns needles of which every match holds at least one, or nil if it finds
// none. Literals are split at the characters for which ends is true.
func needlesOf(re *syntax.Regexp, ends func(rune) bool) (needles []needle) {
	switch re.Op {
	case syntax.OpLiteral:
		parts := bytes.FieldsFunc([]byte(string(re.Rune)), ends)
		for _, part := range parts {
			needles = rarer(needles, []needle{{part, re.Flags&syntax.FoldCase != 0}})
		}
	case syntax.OpConcat, syntax.OpPlus:
		for _, sub := range re.Sub {
			needles = rarer(needles, needlesOf(sub, ends))
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			some := needlesOf(sub, ends)
			if some == nil {
				return nil
			}
			needles = append(needles, some...)
		}
	default:
	}
	return needles
}

// rarer returns the set whose shortest needle is longer, as that set should rule out more
// text.
func rarer(a, b []needle) []needle {
	if shortest(b) > shortest(a) {
		return b
	}
	return a
}

func shortest(needles []needle) int {
	if needles == nil {
		return 0
	}
	return len(slices.MinFunc(needles, func(a, b needle) int { return len(a.text) - len(b.text) }).text)
}

func (n *needle) mayBeIn(text []byte) bool {
	if !n.foldCase {
		return bytes.Contains(text, n.text)
	}
	const lowerCase = 0x20
	for i, c := range text {
		if c >= utf8.RuneSelf { // some characters beyond ASCII fold to ASCII letters, as the Kelvin sign does to k
			return true
		}
		if c|lowerCase == n.text[0]|lowerCase && len(text)-i >= len(n.text) && bytes.EqualFold(text[i:i+len(n.text)], n.text) {
			return true
		}
	}
	return false
}
