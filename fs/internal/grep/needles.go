package grep

import (
	"bytes"
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// needle is ASCII text that a match holds.
type needle struct {
	text     []byte
	foldCase bool
}

// Words are runs of ASCII letters of which every match holds one. There may be none known.
type Words struct{ needles []needle }

// MayBeIn is false only if text has none of them.
func (w Words) MayBeIn(text []byte) bool { return anyMayBeIn(w.needles, text) }

// String is the same only for the same Words.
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

// needlesOf returns needles of which every match holds one, or nil if it knows none.
// No needle has a character that ends one.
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
		if c >= utf8.RuneSelf { // the Kelvin sign is a k, and the long s an s
			return true
		}
		if c|lowerCase == n.text[0]|lowerCase && len(text)-i >= len(n.text) && bytes.EqualFold(text[i:i+len(n.text)], n.text) {
			return true
		}
	}
	return false
}
