// Package query finds the nodes that meet all of a list of terms.
//
// A [Term] is a field, an operator and a value, as in class=If or @freq>10. It may start with
// steps to a neighbour, as in @input.x.class=Constant. A field can have several values, and a
// term holds if any of them matches; a negated term holds if none does. docs/reference/search.md
// has the grammar.
//
// A [Matcher] applies the terms in three stages, of which each costs more than the last. Its
// Passes methods rule out dumps and graphs by their names. [Matcher.Choose] rules out graphs
// by the index, without decoding them. A [Tester] then tests the nodes of each graph that
// remains, and a [ModelTester] those of an XGBoost model. If nothing matches, a [Guesser]
// suggests what may have been meant. A [Doubt] says in which graphs a term misses what it names.
package query

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/summary"
	"bgvfs/internal/lists"
)

type field int

// The fields are in the order in which they are best tested, with the cheap and selective ones first.
const (
	fieldDump field = iota
	fieldRun
	fieldTitle
	fieldMethod
	fieldTier
	fieldOutcome
	fieldShare
	fieldGraph
	fieldStage // has no name, and is only for [Within]
	fieldID
	fieldClass
	fieldProp
	fieldLabel
	fieldAny
	fieldKind
	fieldSubject
	fieldSource
	fieldDepth
	fieldFreq
	fieldMeasured
)

var fields = map[string]field{
	"dump": fieldDump, "title": fieldTitle, "id": fieldID, "class": fieldClass, "label": fieldLabel, "any": fieldAny,
	"@run": fieldRun, "@method": fieldMethod, "@tier": fieldTier, "@outcome": fieldOutcome, "@share": fieldShare, "@graph": fieldGraph,
	"@kind": fieldKind, "@subject": fieldSubject, "@source": fieldSource, "@depth": fieldDepth, "@freq": fieldFreq, "@measured": fieldMeasured,
}

// lastGraph is the only value of @graph.
const lastGraph = "last"

// Term is one condition on a node.
type Term struct {
	text    string // as it was given
	spelled spelling
	// steps lead from the node to the neighbour that the rest is about.
	steps []step
	field field
	key   string // of a property
	comparison
	negated bool
	stages  ir.Stages // for fieldStage
}

func (t Term) String() string { return t.text }

// Equal reports whether two terms are written alike.
func (t Term) Equal(other Term) bool { return t.text == other.text }

// IsOnGraphs reports whether the term is about a whole graph or dump, so that it can be
// decided without decoding any node.
func (t Term) IsOnGraphs() bool { return t.field <= fieldGraph }

// Parse reads a term. docs/reference/search.md has the grammar.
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

// split cuts a term at its operator. The first = or ~ belongs to the operator, so a value may
// hold any sign. If there is neither, the last < or > is the operator.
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
	whole := s.name
	t.steps, s.name, err = cutSteps(whole)
	if err != nil {
		return t, err
	}
	s.path = strings.TrimSuffix(whole, s.name)
	t.spelled = s
	if err := t.setField(s.name); err != nil {
		return t, err
	}
	value, err := unescape(s.value)
	if err != nil {
		return t, err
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

// check returns an error for a term that could not match in any dump.
func (t *Term) check(name string) error {
	_, isNumber := parseNumber(t.value)
	switch {
	case t.IsOnGraphs() && len(t.steps) > 0:
		return fmt.Errorf("a neighbour is in the same graph, so give %s a term of its own", name)
	case t.field == fieldGraph && (t.operator != equals || t.value != lastGraph):
		return errors.New("write @graph=last, or choose graphs by title")
	case t.field == fieldTier && !slices.ContainsFunc([]string{"1", "2", "-"}, t.matches):
		return errors.New("the tiers are 1 and 2, and - stands for none")
	case t.field == fieldOutcome && !slices.ContainsFunc([]string{"done", "failed", "unfinished", "-"}, t.matches):
		return errors.New("the outcomes are done, failed and unfinished, and - stands for unknown")
	case t.field == fieldMeasured && !t.matches("yes") && !t.matches("no"):
		return errors.New("write @measured=yes or @measured=no")
	case t.field == fieldKind && len(t.kinds()) == 0:
		return fmt.Errorf("the kinds are %s", strings.Trim(fmt.Sprint(summary.NodeKinds), "[]"))
	case t.operator.orders() && (t.field == fieldClass || t.field == fieldSubject || t.field == fieldSource || t.field == fieldMethod),
		t.operator == equals && (t.field == fieldDepth || t.field == fieldFreq || t.field == fieldShare) && !isNumber:
		return fmt.Errorf("%s cannot be compared with %q by %s", name, t.value, t.operator)
	}
	return nil
}

// kinds returns the kinds that a term on @kind matches.
func (t *Term) kinds() []summary.Kind {
	return lists.Where(summary.NodeKinds, func(kind summary.Kind) bool { return t.matches(string(kind)) })
}

// holds reports whether a field with these values meets the term.
func (t *Term) holds(values ...string) bool {
	return slices.ContainsFunc(values, t.matches) != t.negated
}

var directions = map[string]ir.Direction{"@input": ir.ToInput, "@usage": ir.ToUsage, "@successor": ir.ToSuccessor}

const (
	anySlot  = "any"
	anyIndex = -1
	// maxSteps bounds a search's memory, which has a byte for each step and node.
	maxSteps = 64
)

// step leads from a node to some of its neighbours.
type step struct {
	direction ir.Direction
	port      string // or anySlot
	index     int    // within a list, or anyIndex
}

// stepSyntax takes an element of a list as text/ writes it, values[2], or as inputs/ does, values.2.
var stepSyntax = regexp.MustCompile(`^(@\w+)\.([^.\[]+)(?:\[(\d{1,9})\]|\.(\d{1,9}))?\.(.+)$`)

// cutSteps takes the steps off the front of a field's name.
func cutSteps(name string) (steps []step, rest string, err error) {
	for {
		head, _, _ := strings.Cut(name, ".")
		direction, isStep := directions[head]
		if !isStep {
			return steps, name, nil
		}
		parts := stepSyntax.FindStringSubmatch(name)
		if parts == nil {
			return nil, "", fmt.Errorf("write %s.SLOT.TERM, as in %[1]s.any.class=If", head)
		}
		if len(steps) == maxSteps {
			return nil, "", fmt.Errorf("a chain has at most %d neighbours", maxSteps)
		}
		port, err := unescape(parts[2])
		if err != nil {
			return nil, "", err
		}
		index, err := strconv.Atoi(parts[3] + parts[4])
		if err != nil {
			index = anyIndex
		}
		steps = append(steps, step{direction, port, index})
		name = parts[5]
	}
}

func (s step) takes(edge bgv.Edge) bool {
	return (s.port == anySlot || s.port == edge.Port.Name) && (s.index == anyIndex || s.index == edge.Index)
}
