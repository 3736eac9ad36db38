// Package grep finds in a tree what GNU grep -rE would find in the tree's mount, in a
// UTF-8 locale, without a request to the kernel for each file.
//
// [Compile] translates the pattern into Go's syntax (ere.go), and extracts literal text
// that every match must contain. A [Search] walks the tree on all cores, and
// returns the output in the order of the walk (search.go). A directory may offer a [Sift],
// which uses the literal text to skip files without rendering them. For a path in a mount,
// the daemon searches, and the command reads the results from a hidden file (service.go).
package grep

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Options are grep's pattern and flags.
type Options struct {
	Pattern    string
	IgnoreCase bool
	Fixed      bool
	Words      bool
	NamesOnly  bool
	NoNames    bool
	Include    []string
}

// Pattern is compiled Options. It is safe for concurrent use.
type Pattern struct {
	options Options
	needles []needle
	words   Words
	matches func(line []byte) bool
}

// Compile checks the pattern and the globs.
func Compile(options Options) (*Pattern, error) {
	p := &Pattern{options: options}
	if err := p.compile(); err != nil {
		return nil, fmt.Errorf("bad pattern %q: %w", options.Pattern, err)
	}
	p.options.Include = nil
	for _, glob := range options.Include {
		inGo := strings.ReplaceAll(glob, "[!", "[^")
		if _, err := path.Match(inGo, ""); err != nil || strings.Contains(glob, "[:") {
			return nil, fmt.Errorf("bad --include %q: a glob may have *, ? and sets such as [a-z]", glob)
		}
		p.options.Include = append(p.options.Include, inGo)
	}
	return p, nil
}

func (p *Pattern) compile() error {
	expression, err := p.options.expression()
	if err != nil {
		return err
	}
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return errors.New(fault.Code.String()) // the full message would quote the translated pattern
	}
	if err != nil {
		return err
	}
	parsed = parsed.Simplify()
	p.needles = needlesOf(parsed, endsField)
	p.words = Words{needlesOf(parsed, endsWord)}
	program, err := syntax.Compile(parsed)
	if err != nil {
		return err
	}
	if hasWordAnchors(program) {
		p.matches = wordMatcher{program}.match
		return nil
	}
	compiled, err := regexp.Compile(expression)
	p.matches = compiled.Match
	return err
}

// expression returns the pattern in Go's syntax. Each of its lines is an alternative.
func (o Options) expression() (expression string, err error) {
	if !utf8.ValidString(o.Pattern) {
		return "", errors.New("it is not UTF-8")
	}
	alternatives := strings.Split(o.Pattern, "\n")
	for i, line := range alternatives {
		if o.Fixed {
			alternatives[i] = regexp.QuoteMeta(line)
		} else if alternatives[i], err = translate(line); err != nil {
			return "", err
		}
	}
	expression = "(?:" + strings.Join(alternatives, "|") + ")"
	if o.IgnoreCase {
		expression = "(?i:" + expression + ")"
	}
	if o.Words { // as in grep -w, any match between non-word characters counts, not only the longest
		expression = "(?:^|[^" + wordChars + "])" + expression + "(?:$|[^" + wordChars + "])"
	}
	return expression, nil
}

// MayMatch reports whether text holds a literal that a match needs. It may return true for
// text with no match. The literals hold no tab or square bracket, so a caller may test the
// parts of a line between those characters one by one: if MayMatch is false for every
// part, the line does not match.
func (p *Pattern) MayMatch(text []byte) bool { return anyMayBeIn(p.needles, text) }

// Words returns the runs of letters of which every match holds one.
func (p *Pattern) Words() Words { return p.words }

// Matches reports whether any line of text matches. The text must not end in a newline.
func (p *Pattern) Matches(text []byte) bool {
	if !p.MayMatch(text) {
		return false
	}
	for {
		end := bytes.IndexAny(text, "\n\x00") // in a binary file, NUL ends a line too
		if end < 0 {
			return p.matchesLine(text)
		}
		if p.matchesLine(text[:end]) {
			return true
		}
		text = text[end+1:]
	}
}

func (p *Pattern) matchesLine(line []byte) bool {
	if !utf8.Valid(line) {
		line = bytes.ToValidUTF8(line, []byte(badByte))
	}
	return p.matches(line)
}

func (p *Pattern) includes(name string) bool {
	return p.options.Include == nil || slices.ContainsFunc(p.options.Include, func(glob string) bool {
		matched, _ := path.Match(glob, name) // Compile has checked it
		return matched
	})
}

// This part finds literal text that every match of a pattern must contain, so that most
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
