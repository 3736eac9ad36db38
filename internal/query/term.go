// Package query finds the nodes that match a list of terms.
package query

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

type field int

// In the order in which they are best tested: cheap and selective ones first.
const (
	fieldDump field = iota
	fieldTitle
	fieldID
	fieldClass
	fieldProp
	fieldLabel
	fieldAny
)

var fields = map[string]field{
	"dump": fieldDump, "title": fieldTitle, "id": fieldID, "class": fieldClass, "label": fieldLabel, "any": fieldAny,
}

// Term is one condition on a node.
type Term struct {
	field   field
	key     string // of a property
	value   string
	pattern *regexp.Regexp // nil if the value is to be equal
	// floats is false if no floating-point number can match.
	floats bool
}

// Parse reads FIELD=VALUE or FIELD~REGEX, both sides percent-encoded.
func Parse(text string) (Term, error) {
	t, err := parse(text)
	if err != nil {
		return Term{}, fmt.Errorf("malformed term %q: %w", text, err)
	}
	return t, nil
}

func parse(text string) (t Term, err error) {
	at := strings.IndexAny(text, "=~")
	if at < 1 {
		return t, errors.New("write FIELD=VALUE or FIELD~REGEX, as in class=NewInstance")
	}
	name, nameErr := url.PathUnescape(text[:at])
	t.value, err = url.PathUnescape(text[at+1:])
	if err != nil || nameErr != nil {
		return t, errors.New("a % must be followed by two hex digits; write a plain one as %25")
	}
	var known bool
	t.field, known = fields[name]
	if !known {
		t.field = fieldProp
		t.key = strings.TrimPrefix(name, "prop.")
	}
	expression := regexp.QuoteMeta(t.value)
	if text[at] == '~' {
		expression = t.value
		if t.pattern, err = regexp.Compile(expression); err != nil {
			return t, err
		}
	}
	if parsed, err := syntax.Parse(expression, syntax.Perl); err == nil {
		t.floats = mayMatchFloat(parsed)
	}
	return t, nil
}

// mayMatchFloat is false if every match has a character that no number has.
func mayMatchFloat(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return !slices.ContainsFunc(re.Rune, func(r rune) bool {
			return r < unicode.MaxASCII && !strings.ContainsRune("0123456789.+-enaifty", unicode.ToLower(r))
		})
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !mayMatchFloat(sub) })
	case syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, mayMatchFloat)
	}
	return true
}

func (t *Term) matches(text string) bool {
	if t.pattern == nil {
		return text == t.value
	}
	return t.pattern.MatchString(text)
}

func (t *Term) matchesBytes(text []byte) bool {
	if t.pattern == nil {
		return string(text) == t.value
	}
	return t.pattern.Match(text)
}
