// This file finds how a term may miss what its writer means, although it is spelt right. Mostly the
// thing has another form in the chosen graphs. The caller searches for the evidence.

package query

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/summary"
)

// Doubt says in which graphs a term finds what it names.
type Doubt struct {
	// In the stages Whole the term finds all of it. In the stages Part it may find only some.
	Whole, Part ir.Stages
	// Instead finds it in all stages. If there are no such terms, other graphs must be chosen.
	Instead []Term
	// Premise is met wherever Instead is, and the index can rule it out faster.
	Premise []Term
}

// Doubts returns the doubts about one of the alternatives of a term, within a query.
func (t Term) Doubts(alternative Term, all []Term) (doubts []Doubt) {
	a := alternative
	if form, ok := a.form(); ok {
		doubts = append(doubts, t.doubtAbout(a, form))
	}
	switch {
	case a.namesReason(ir.ImplicitReasons, all):
		doubts = append(doubts, Doubt{Whole: ir.SinceHigh})
	case (a.field == fieldDepth || a.field == fieldFreq) && slices.ContainsFunc(all, func(t Term) bool { return t.namesDeopts(all) }):
		// A deoptimization has the frequency 0, and is outside of all loops once it is merged with others.
		d := Doubt{Whole: ir.WithGuards}
		if a.field == fieldDepth {
			d.Whole |= ir.GuardsLowered
		}
		doubts = append(doubts, d)
	case a.field == fieldClass && a.operator == equals && !a.negated && !a.IsKnown(): // It may be a class of the program.
		doubts = append(doubts, Doubt{
			Part:    ir.AllStages,
			Instead: a.respelt("@subject", contains, `\b`+regexp.QuoteMeta(a.value)+"$"),
			Premise: Term{}.respelt("any", contains, regexp.QuoteMeta(a.shortClass())),
		})
	}
	for _, reading := range a.otherReadings(all) {
		doubts = append(doubts, Doubt{Part: ir.AllStages, Instead: []Term{reading}})
	}
	return doubts
}

// HasUnknownForms reports whether lowering may change what the term names in a way that ir.Forms
// does not list. It puts nodes between neighbours, and replaces classes that are too rare to be listed.
func (t Term) HasUnknownForms() bool {
	isRare := t.field == fieldClass && !t.IsKnown() || !t.HasKnownKey()
	return !t.negated && (isRare || len(t.steps) > 0)
}

// form returns the form that the term is about.
func (t Term) form() (ir.Form, bool) {
	first := slices.IndexFunc(ir.Forms, t.namesForm)
	// A pattern that matches the class of every graph's first node is meant for all nodes.
	if first < 0 || t.namesClass("Start") {
		return ir.Form{}, false
	}
	// In the same way, Div is meant for SignedDiv, although it also matches SignedFloatingIntegerDiv.
	form := ir.Forms[first]
	return form, form.Kind != "" || !slices.ContainsFunc(ir.LastingClasses, t.namesClass)
}

// doubtAbout returns the doubt about an alternative of t that names a form.
func (t Term) doubtAbout(alternative Term, named ir.Form) Doubt {
	d := Doubt{Whole: named.Whole, Part: named.Part, Instead: alternative.inAllForms(named)}
	for _, form := range ir.Forms {
		// A pattern may name several forms of one thing, which then make up for each other.
		if form.Kind != "" && form.Kind == named.Kind && form.Suffix == "" && t.namesForm(form) {
			d.Whole |= form.Whole
			d.Part |= form.Part
		}
	}
	if d.Instead == nil { // Nothing could show whether the term misses some, so it needs an early graph.
		d.Whole = cmp.Or(d.Whole, d.Part&ir.WithGuards)
		d.Part = 0
	}
	return d
}

// otherReadings returns the terms that were meant, if they find what t does not.
func (t Term) otherReadings(all []Term) (readings []Term) {
	if t.negated {
		return nil
	}
	if _, isField := fields["@"+t.spelled.name]; isField {
		readings = t.respelt("@"+t.spelled.name, t.operator, t.value)
	}
	class := t.shortClass()
	switch {
	case t.field == fieldClass && t.operator == equals && slices.Contains(ir.HaveVariants, class):
		return t.respelt("class", contains, class)
	case t.field == fieldClass && class != t.value && slices.Contains(knownClasses, class): // Packages differ between releases.
		return t.respelt("class", equals, class)
	case t.isOnReasons() && ir.ReasonOfException(t.value) != "":
		return t.respelt("@subject", equals, ir.ReasonOfException(t.value))
	// A row's subject is often in another node than the row's, or in no property at all.
	case t.field == fieldAny || t.field == fieldLabel || t.field == fieldProp && slices.ContainsFunc(all, Term.IsOnSort):
		return append(readings, t.respelt("@subject", t.operator, t.value)...)
	}
	return readings
}

func (t Term) namesForm(form ir.Form) bool {
	switch t.field {
	case fieldProp:
		return slices.Contains(strings.Fields(form.Keys), t.key)
	case fieldKind:
		return slices.ContainsFunc(strings.Fields(form.Kinds), t.matches)
	}
	return slices.ContainsFunc(strings.Fields(form.Classes), t.namesClass)
}

func (t Term) shortClass() string { return bgv.ShortName(strings.Trim(t.value, "^$")) }

// namesClass reports whether the term is about a short class, in whichever package.
func (t Term) namesClass(class string) bool {
	switch t.field {
	case fieldClass:
		return t.matches(class) || t.matches(class+"Node") || t.shortClass() == class
	case fieldLabel: // A label starts with the class, or with the first part of that, as in "New Integer".
		words := wordsOf(t.value)
		return len(words) > 0 && strings.HasPrefix(class, words[0])
	}
	return t.field == fieldAny && t.value == class
}

func (t Term) isOnReasons() bool { return t.field == fieldSubject || t.key == "reason" }

// namesReason reports whether the term asks for one of some reasons for deoptimizing.
func (t Term) namesReason(reasons []string, all []Term) bool {
	isOtherKind := func(t Term) bool {
		return t.field == fieldKind && !t.negated && !t.matches(string(summary.Guard)) && !t.matches(string(summary.Deopt))
	}
	return t.isOnReasons() && slices.ContainsFunc(reasons, t.matches) && !slices.ContainsFunc(all, isOtherKind)
}

func (t Term) namesDeopts(all []Term) bool {
	return !t.negated && (t.field == fieldKind && t.matches(string(summary.Deopt)) || t.namesClass("Deoptimize") || t.namesReason(ir.Reasons(), all))
}

// inAllForms returns terms for what t names in one form. There are none for a neighbour, because
// lowering puts other nodes between two that were neighbours.
func (t Term) inAllForms(form ir.Form) (terms []Term) {
	switch {
	case len(t.steps) > 0 || form.Kind == "" && form.Field == "":
		return nil
	case strings.Contains(form.Kind, "|"):
		terms = t.respelt("@kind", contains, form.Kind)
	case form.Kind != "":
		terms = t.respelt("@kind", equals, form.Kind)
	}
	switch {
	case t.field == fieldProp && form.Field != "" && t.operator == equals:
		terms = append(terms, t.respelt(form.Field, equals, t.value+form.Suffix)...)
	case t.field == fieldProp && form.Field != "":
		terms = append(terms, t.respelt(form.Field, t.operator, t.value)...)
	case form.Suffix != "":
		terms = append(terms, t.respelt(form.Field, contains, regexp.QuoteMeta(form.Suffix)+"$")...)
	}
	if t.negated && len(terms) > 1 { // The last term is the narrowest.
		return terms[1:]
	}
	return terms
}
