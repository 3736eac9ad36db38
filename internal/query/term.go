// Package query finds the nodes that match a list of terms.
package query

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/summary"
)

type field int

// In the order in which they are best tested: cheap and selective ones first.
const (
	fieldDump field = iota
	fieldRun
	fieldTitle
	fieldMethod
	fieldGraph
	fieldID
	fieldClass
	fieldProp
	fieldLabel
	fieldAny
	fieldKind
	fieldSource
	fieldDepth
	fieldFreq
)

var fields = map[string]field{
	"dump": fieldDump, "title": fieldTitle, "id": fieldID, "class": fieldClass, "label": fieldLabel, "any": fieldAny,
	"@run": fieldRun, "@method": fieldMethod, "@graph": fieldGraph,
	"@kind": fieldKind, "@source": fieldSource, "@depth": fieldDepth, "@freq": fieldFreq,
}

// lastGraph is the only value of @graph.
const lastGraph = "last"

// Term is one condition on a node.
type Term struct {
	text string // as it was given
	// steps lead from the node to the neighbour that the rest is about.
	steps []step
	field field
	key   string // of a property
	comparison
	negated bool
}

func (t Term) String() string { return t.text }

// IsOnGraphs reports whether all nodes of a graph fare alike, so that none need be decoded to tell.
func (t Term) IsOnGraphs() bool { return t.field <= fieldGraph }

// Parse reads a term. docs/search.md has the grammar.
func Parse(text string) (Term, error) {
	t, err := parse(text)
	if err != nil {
		return Term{}, fmt.Errorf("malformed term %q: %w", text, err)
	}
	return t, nil
}

// spelling is the parts of a term, still percent-encoded.
type spelling struct {
	path     string // the steps, with their last dot
	name     string
	negated  bool
	operator operator
	value    string
}

func (s spelling) String() string {
	not := ""
	if s.negated {
		not = "!"
	}
	return s.path + s.name + not + string(s.operator) + s.value
}

// split finds the operator. The first = or ~ is part of it, so that a value may
// hold any sign, and a key any but at its end.
func split(text string) (spelling, error) {
	at := strings.IndexAny(text, "=~")
	if at < 0 {
		at = strings.LastIndexAny(text, "<>")
	}
	if at < 1 {
		return spelling{}, errors.New("write FIELD=VALUE, FIELD~REGEX or FIELD>NUMBER, as in class=NewInstance")
	}
	s := spelling{name: text[:at], operator: operator(text[at : at+1]), value: text[at+1:]}
	switch pair := text[at-1 : at+1]; {
	case at == 1:
	case pair == "!=" || pair == "!~":
		s.name = text[:at-1]
		s.negated = true
	case pair == "<=" || pair == ">=":
		s.name = text[:at-1]
		s.operator = operator(pair)
	}
	return s, nil
}

func parse(text string) (Term, error) {
	s, err := split(text)
	if err != nil {
		return Term{}, err
	}
	t := Term{text: text, negated: s.negated}
	t.steps, s.name, err = cutSteps(s.name)
	if err != nil {
		return t, err
	}
	if err := t.setField(s.name); err != nil {
		return t, err
	}
	value, err := unescape(s.value)
	if err != nil {
		return t, err
	}
	isFigure := t.field == fieldDepth || t.field == fieldFreq
	if n, ok := parseNumber(value); ok && isFigure && s.operator == equals {
		value = strconv.FormatFloat(n.float, 'g', -1, 64) // as in summary.txt, so that 1.0 is 1
	}
	t.comparison, err = newComparison(s.operator, value)
	if err != nil {
		return t, err
	}
	return t, t.check(s.name)
}

func unescape(text string) (string, error) {
	plain, err := url.PathUnescape(text)
	if err != nil {
		return "", errors.New("a % must be followed by two hex digits; write a plain one as %25")
	}
	return plain, nil
}

func (t *Term) setField(encoded string) error {
	name, err := unescape(encoded)
	if err != nil {
		return err
	}
	f, known := fields[name]
	isEscaped := strings.HasPrefix(encoded, "%40")
	switch {
	case known && !isEscaped:
		t.field = f
	case strings.HasPrefix(encoded, "@"):
		own := slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(name string) bool { return name[0] != '@' })
		return fmt.Errorf("%s is none of %s, @input, @usage and @successor; for a property, write prop.%[1]s", encoded, strings.Join(own, ", "))
	default:
		t.field = fieldProp
		t.key = strings.TrimPrefix(name, "prop.")
	}
	return nil
}

// check refuses what could match in no dump.
func (t *Term) check(name string) error {
	_, isNumber := parseNumber(t.value)
	switch {
	case t.IsOnGraphs() && len(t.steps) > 0:
		return fmt.Errorf("a neighbour is in the same graph, so give %s a term of its own", name)
	case t.field == fieldGraph && (t.operator != equals || t.value != lastGraph):
		return errors.New("write @graph=last, or choose graphs by title")
	case t.field == fieldKind && len(t.kinds()) == 0:
		return fmt.Errorf("the kinds are %s", strings.Trim(fmt.Sprint(summary.NodeKinds), "[]"))
	case t.operator.orders() && (t.field == fieldClass || t.field == fieldSource || t.field == fieldMethod),
		t.operator == equals && (t.field == fieldDepth || t.field == fieldFreq) && !isNumber:
		return fmt.Errorf("%s cannot be compared with %q by %s", name, t.value, t.operator)
	}
	return nil
}

// kinds returns those that a term on @kind names.
func (t *Term) kinds() []summary.Kind {
	return slices.DeleteFunc(slices.Clone(summary.NodeKinds), func(kind summary.Kind) bool { return !t.matches(string(kind)) })
}

// holds reports whether a field with these values meets the term.
func (t *Term) holds(values ...string) bool {
	return slices.ContainsFunc(values, t.matches) != t.negated
}
