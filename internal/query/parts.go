// This file says what a term is about, and derives from it the terms with which a query is checked.

package query

import (
	"regexp"
	"strings"

	"bgvfs/internal/graal/ir"
)

// ChoosesLast reports whether the term is @graph=last.
func (t Term) ChoosesLast() bool { return t.field == fieldGraph && !t.negated }

// IsOnPhases reports whether the term chooses among the graphs of a compilation.
func (t Term) IsOnPhases() bool { return t.field == fieldTitle || t.field == fieldGraph }

// IsOnCompilations reports whether the term chooses all the graphs of a compilation or none.
func (t Term) IsOnCompilations() bool { return t.IsOnGraphs() && !t.IsOnPhases() }

// IsOnNames reports whether the term is about the name of a run, a dump or a method.
func (t Term) IsOnNames() bool {
	return t.field == fieldRun || t.field == fieldDump || t.field == fieldMethod
}

// IsOnSort reports whether the term asks for nodes of some class or kind.
func (t Term) IsOnSort() bool {
	return (t.field == fieldClass || t.field == fieldKind) && t.IsPlain()
}

// IsOnRows reports whether the term asks for nodes that have rows in a summary.
func (t Term) IsOnRows() bool {
	return (t.field == fieldKind || t.field == fieldSubject) && t.IsPlain()
}

// IsOnSource reports whether the term asks for nodes from some place in the source code.
func (t Term) IsOnSource() bool {
	return (t.field == fieldSource || t.key == "nodeSourcePosition") && t.IsPlain()
}

// IsNegated reports whether the term has != or !~.
func (t Term) IsNegated() bool { return t.negated }

// IsPlain reports whether the term is neither negated nor about a neighbour.
func (t Term) IsPlain() bool { return !t.negated && len(t.steps) == 0 }

// Plain returns the term without its negation and its steps.
func (t Term) Plain() Term {
	t.negated = false
	t.steps = nil
	return t
}

// Not returns a term for the nodes that do not meet t.Plain.
func (t Term) Not() Term {
	t = t.Plain()
	t.negated = true
	return t
}

// Key returns the property that the term is on, if it is on one.
func (t Term) Key() (string, bool) { return t.key, t.field == fieldProp }

// Field returns a plain term for the nodes that have any value in the term's field.
func (t Term) Field() Term {
	t = t.Plain()
	t.text = t.spelled.name + "~"
	t.comparison, _ = newComparison(contains, "")
	return t
}

// Sort returns a term for the sort of node that t applies to. It is false if t applies to all.
func (t Term) Sort() (Term, bool) {
	if t.IsOnSort() {
		return t, true
	}
	return t.Field(), t.IsPlain() && (t.field == fieldProp || t.field == fieldSubject)
}

// AsPattern returns a term with ~ for one with = whose value has a |, and else none.
func (t Term) AsPattern() []Term {
	if t.operator != equals || !strings.Contains(t.value, "|") {
		return nil
	}
	return t.respelt(t.spelled.name, contains, "^("+t.value+")$")
}

// Within returns a term for all nodes of the graphs of some stages.
func Within(stages ir.Stages) Term { return Term{field: fieldStage, stages: stages} }

// respelt returns a term with the steps and the negation of t, or none if that would be malformed.
func (t Term) respelt(name string, o operator, value string) []Term {
	term, err := Parse(spelling{t.spelled.path, name, t.negated, o, escapeValue(value)}.String())
	if err != nil {
		return nil
	}
	return []Term{term}
}

// unmatched finds what lies outside of a parenthesis that is not closed, or not opened.
var unmatched = regexp.MustCompile(`^[^()]*\((\?:)?([^()]*)$|^([^()]*)\)[^()]*$`)

// Alternatives returns a term for each part of a pattern with a |, as one of them may be mistaken
// while the others match. It fails if a part is no kind, tier or outcome.
func (t Term) Alternatives() (terms []Term, err error) {
	if t.operator != contains || !strings.Contains(t.value, "|") {
		return []Term{t}, nil
	}
	value, ignoresCase := strings.CutPrefix(t.value, "(?i)")
	for part := range strings.SplitSeq(value, "|") {
		part = unmatched.ReplaceAllString(part, "$2$3")
		if ignoresCase {
			part = "(?i)" + part
		}
		if _, err := newComparison(t.operator, part); err != nil {
			continue // The | was escaped, or within brackets.
		}
		s := t.spelled
		s.value = escapeValue(part)
		term, err := Parse(s.String())
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	return terms, nil
}
