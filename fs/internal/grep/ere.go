package grep

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// This file translates an extended regular expression of GNU grep into Go's syntax, by
// recursive descent. Each literal is written as a numeric escape, so that no character has
// a meaning in Go that it lacks in grep. Classes are spelled out for Unicode, because Go's
// own are for ASCII only.

const (
	// badByte stands for invalid UTF-8 in a line. As in grep, no class matches it.
	badByte = "\U0010FFFF"

	letters    = `\pL\p{Nl}`
	wordChars  = letters + `\p{Nd}_`
	spaceChars = `\t-\r \x{1680}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{2028}\x{2029}\x{205f}\x{3000}`
)

var namedClasses = map[string]string{
	"alpha": letters, "alnum": letters + `\p{Nd}`, "upper": `\p{Lu}`, "lower": `\p{Ll}`, "space": spaceChars,
	"digit": "0-9", "xdigit": "0-9A-Fa-f", "blank": `\t `, "cntrl": `\p{Cc}`, "punct": `\pP\pS`,
	"graph": `\pL\pM\pN\pP\pS`, "print": `\pL\pM\pN\pP\pS\p{Zs}`,
}

var classEscapes = map[rune]string{
	'w': "[" + wordChars + "]", 'W': "[^" + wordChars + badByte + "]",
	's': "[" + spaceChars + "]", 'S': "[^" + spaceChars + badByte + "]",
}

// anchorEscapes translates grep's anchors. Go has no \< and \>. A line holds no newline,
// so Go's multi-line anchors are otherwise unused, and stand for them here. wordMatcher
// gives them that meaning.
var anchorEscapes = map[rune]string{'<': "(?m:^)", '>': "(?m:$)", 'b': `\b`, 'B': `\B`, '`': `\A`, '\'': `\z`}

var interval = regexp.MustCompile(`^\{(\d*)(,?)(\d*)\}`)

// translator turns an extended regular expression of GNU grep into Go's syntax.
type translator struct {
	rest  string // valid UTF-8
	depth int
}

func translate(ere string) (string, error) {
	t := translator{rest: ere}
	return t.alternatives()
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

func (t *translator) skip(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

// alternatives reads up to the end of the pattern, or of the group that is open.
func (t *translator) alternatives() (string, error) {
	var done, last string
	for len(t.rest) > 0 && (t.rest[0] != ')' || t.depth == 0) {
		if t.skip("|") {
			done += last + "|"
			last = ""
			continue
		}
		if repeat := t.repetition(); repeat != "" {
			if last == "" {
				return "", fmt.Errorf("nothing stands before %s to be repeated", repeat)
			}
			last = "(?:" + last + ")" + repeat
			continue
		}
		atom, err := t.atom()
		if err != nil {
			return "", err
		}
		done += last
		last = atom
	}
	return done + last, nil
}

// repetition reads *, +, ? or an interval, and returns it in Go's syntax. It returns "" if
// none is next.
func (t *translator) repetition() string {
	if strings.ContainsAny(t.rest[:1], "*+?") {
		return string(t.next())
	}
	parts := interval.FindStringSubmatch(t.rest)
	if parts == nil || parts[0] == "{}" {
		return ""
	}
	t.skip(parts[0])
	most := parts[3]
	if most != "" {
		most = withoutLeadingZeros(most)
	}
	return "{" + withoutLeadingZeros(parts[1]) + parts[2] + most + "}"
}

func withoutLeadingZeros(digits string) string { return cmp.Or(strings.TrimLeft(digits, "0"), "0") }

func (t *translator) atom() (string, error) {
	switch r := t.next(); r {
	case '(':
		t.depth++
		inside, err := t.alternatives()
		t.depth--
		if err == nil && !t.skip(")") {
			err = errors.New("a ( is not closed")
		}
		return "(?:" + inside + ")", err
	case '[':
		return t.bracket()
	case '\\':
		return t.escape()
	case '.':
		return "[^" + badByte + "]", nil
	case '^', '$':
		return string(r), nil
	default:
		return literal(r), nil
	}
}

func literal(r rune) string { return fmt.Sprintf(`\x{%x}`, r) }

func (t *translator) escape() (string, error) {
	if len(t.rest) == 0 {
		return "", errors.New("it ends in a backslash")
	}
	switch r := t.next(); {
	case '1' <= r && r <= '9':
		return "", errors.New("back-references are not supported; use grep -rE on a mount")
	case classEscapes[r] != "":
		return classEscapes[r], nil
	case anchorEscapes[r] != "":
		return anchorEscapes[r], nil
	default:
		return literal(r), nil
	}
}

var bareClass = regexp.MustCompile(`^:[a-z]+:\]`)

// bracket reads what follows a [. A backslash is not special there.
func (t *translator) bracket() (string, error) {
	class := "["
	if t.skip("^") {
		class = "[^" + badByte
	}
	if bareClass.MatchString(t.rest) {
		return "", errors.New("a class is written as in [[:space:]], not [:space:]")
	}
	for first := true; first || !t.skip("]"); first = false {
		switch {
		case len(t.rest) == 0:
			return "", errors.New("a [ is not closed")
		case t.skip("[.") || t.skip("[="):
			return "", errors.New("[.x.] and [=x=] are not supported")
		case t.skip("[:"):
			name, _, _ := strings.Cut(t.rest, ":]")
			if namedClasses[name] == "" || !t.skip(name+":]") {
				return "", fmt.Errorf("there is no class [:%s:]", name)
			}
			class += namedClasses[name]
		default:
			class += literal(t.next())
			if len(t.rest) > 1 && t.rest[0] == '-' && t.rest[1] != ']' {
				t.next()
				class += "-" + literal(t.next())
			}
		}
	}
	return class + "]", nil
}
