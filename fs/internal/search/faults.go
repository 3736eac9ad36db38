// This file finds the terms of a query that miss what they are meant to find, and terms that work.

package search

import (
	"cmp"
	"fmt"
	"slices"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/summary"
	"bgvfs/internal/lists"
	"bgvfs/internal/query"
)

// trial is the test of one alternative of a term on nodes.
type trial struct {
	everywhere, chosen scope
	all                []query.Term
	term, alternative  query.Term
}

// fault is why a term misses what it is meant to find.
type fault struct {
	trial
	why string
	// The query works with the terms added in place of the terms removed. Both are nil if no way is known.
	removed, added []query.Term
}

type check func(trial) *fault

var allChecks = []check{
	trial.checkKey, trial.checkValue, trial.checkSlots, trial.checkForm, trial.checkSorts, trial.checkSource, trial.checkType, trial.checkOtherStages,
}

// findFault returns the first fault that some checks find in the terms on nodes, or nil.
func (q *inquiry) findFault(terms []query.Term, checks []check) *fault {
	chosen := scope{q, lists.Where(terms, query.Term.IsOnGraphs)}
	for _, check := range checks {
		for _, term := range lists.Without(terms, query.Term.IsOnGraphs) {
			alternatives, err := term.Alternatives()
			q.err = cmp.Or(q.err, err)
			for _, alternative := range alternatives {
				if f := check(trial{scope{inquiry: q}, chosen, terms, term, alternative}); f != nil {
					return f
				}
			}
		}
	}
	return nil
}

// maxMends bounds the mends of one query. Each can uncover another fault.
const maxMends = 6

// describe returns a sentence on the fault, which ends with terms in which the checks find none.
func (f *fault) describe(checks []check) string {
	sentence := written(f.alternative) + " " + f.why
	terms := f.all
	if !slices.ContainsFunc(f.removed, f.term.Equal) { // The offer is for this alternative alone.
		terms = append(without(terms, f.term), f.alternative)
	}
	mended := terms
	for mends := 0; f != nil; mends++ {
		if f.added == nil || mends == maxMends {
			return sentence
		}
		mended = lists.DistinctBy(append(without(mended, f.removed...), f.added...), query.Term.String)
		f = f.chosen.findFault(mended, checks)
	}
	removed, added := written(without(terms, mended...)...), written(without(mended, terms...)...)
	switch {
	case removed == "":
		return sentence + "; add " + added
	case added == "":
		return sentence + "; leave out " + removed
	}
	return fmt.Sprintf("%s; write %s in place of %s", sentence, added, removed)
}

func without(terms []query.Term, others ...query.Term) []query.Term {
	return lists.Without(terms, func(t query.Term) bool { return slices.ContainsFunc(others, t.Equal) })
}

func (t trial) mendedBy(why string, added ...query.Term) *fault {
	return &fault{t, why, []query.Term{t.alternative}, added}
}

// sorts returns the other terms that say which sort of node the term is about.
func (t trial) sorts() []query.Term {
	if !t.term.IsPlain() {
		return nil
	}
	return without(lists.Where(t.all, query.Term.IsOnSort), t.term)
}

// checkKey finds a key that no dump has, and that is a slip away from another.
func (t trial) checkKey() *fault {
	isKey := func(term query.Term) bool { return term.HasKnownKey() || t.everywhere.isMet(term.Field()) }
	if isKey(t.term) {
		return nil
	}
	guesses := t.everywhere.teach(t.term).OtherKeys()
	if i := slices.IndexFunc(guesses, isKey); i >= 0 {
		return &fault{t, "seems misspelt, as no node has that property", []query.Term{t.term}, guesses[i : i+1]}
	}
	return nil
}

// checkValue finds a value that is a near miss. One that the same phases of another method have is
// none. The whole run is searched only to confirm a near miss in the chosen compilations.
func (t trial) checkValue() *fault {
	if pattern := t.term.AsPattern(); pattern != nil && !t.everywhere.isMet(t.term.Plain()) {
		return &fault{t, "has a |, but only ~ takes a pattern", []query.Term{t.term}, pattern}
	}
	if t.isKnown(t.alternative) || t.nearMiss(t.chosen.only(query.Term.IsOnCompilations)) == nil {
		return nil
	}
	if t.chosen.only(query.Term.IsOnPhases).isMet(append(t.sorts(), t.alternative.Plain())...) {
		return nil
	}
	return t.nearMiss(t.everywhere)
}

// isKnown reports whether a term matches a name that is right even if no dump has it. The known
// subjects are reasons, which say nothing about the subjects of other kinds.
func (t trial) isKnown(term query.Term) bool {
	return term.IsKnown() && (!term.IsOnRows() || t.sorts() == nil)
}

// nearMiss takes the words of a scope as spelt right.
func (t trial) nearMiss(vocabulary scope) *fault {
	for _, miss := range vocabulary.teach(t.alternative).NearMisses() {
		s := t.chosen
		if miss.IsRespelt { // What was meant may have been optimized away.
			s = s.only(query.Term.IsOnCompilations)
		}
		finds := func(term query.Term) bool {
			return t.isKnown(term) || s.isMet(append(t.sorts(), term.Plain(), t.alternative.Not())...)
		}
		if finds(miss.Proof) {
			return t.mendedBy("is a near miss", lists.Find(miss.Terms, finds))
		}
	}
	return nil
}

// checkSlots finds a slot that no dump has, if the query is met through another.
func (t trial) checkSlots() *fault {
	anywhere := t.term.InAnySlot()
	if anywhere == nil || !t.chosen.isMet(append(without(t.all, t.term), anywhere...)...) || t.everywhere.isMet(t.term.Slots()) {
		return nil
	}
	return &fault{t, "names a slot that no node has", []query.Term{t.term}, anywhere}
}

// checkForm finds a term that cannot match in the chosen graphs, or that misses some of what it names.
func (t trial) checkForm() *fault {
	for _, d := range t.term.Doubts(t.alternative, t.all) {
		var why string
		switch {
		case d.Whole != 0 && !t.chosen.isMet(query.Within(ir.AllStages&^d.Whole)):
			continue
		case d.Part != ir.AllStages && !t.chosen.isMet(query.Within(d.Whole|d.Part)):
			why = "cannot find what it names in the chosen graphs, as lowering changes its form"
		case t.missesSome(d):
			why = "misses what the chosen graphs have in another form"
		default:
			continue
		}
		if d.Instead != nil {
			return t.mendedBy(why, d.Instead...)
		}
		return &fault{t, why, lists.Where(t.all, query.Term.IsOnPhases), t.phaseWithin(d.Whole)}
	}
	return nil
}

func (t trial) missesSome(d query.Doubt) bool {
	if d.Instead == nil || d.Premise != nil && !t.chosen.isMet(d.Premise...) {
		return false
	}
	// If phases of both sorts are chosen, each thing is counted in those that can show it.
	if d.Whole != 0 && t.chosen.isMet(append(slices.Clip(t.all), query.Within(d.Whole))...) {
		return false
	}
	missed := slices.Concat(t.sorts(), lists.Map(d.Instead, query.Term.Plain), []query.Term{t.term.Not()})
	if d.Whole != 0 {
		missed = append(missed, query.Within(ir.AllStages&^d.Whole))
	}
	return t.chosen.isMet(missed...)
}

// checkOtherStages finds a term with unknown forms, if the query is met only on the other side of a
// lowering. Nothing then tells whether the thing was removed or only has another form.
func (t trial) checkOtherStages() *fault {
	phases := lists.Where(t.all, query.Term.IsOnPhases)
	onNodes := append(without(lists.Without(t.all, query.Term.IsOnGraphs), t.term), t.alternative)
	if phases == nil || !t.alternative.HasUnknownForms() || t.chosen.isMet(onNodes...) {
		return nil
	}
	compilations := t.chosen.only(query.Term.IsOnCompilations)
	for _, stages := range ir.BetweenLowerings {
		if t.chosen.isMet(query.Within(stages)) {
			continue
		}
		if phase := t.phaseWithin(stages); phase != nil && compilations.isMet(slices.Concat(phase, onNodes)...) {
			return &fault{t, "is met only in other graphs, and lowering may change its form", phases, phase}
		}
	}
	return nil
}

// phaseWithin returns a term for the latest phase of the chosen compilations that is of some stages.
func (t trial) phaseWithin(stages ir.Stages) []query.Term {
	compilations := t.chosen.only(query.Term.IsOnCompilations)
	titles := lists.Map(ir.Milestones, func(title string) string { return "title=" + title })
	for _, text := range append([]string{"@graph=last"}, titles...) {
		phase, _ := query.Parse(text) // It is well formed.
		if compilations.isMet(phase) && !compilations.isMet(phase, query.Within(ir.AllStages&^stages)) {
			return []query.Term{phase}
		}
	}
	return nil
}

// checkSorts finds a term about nodes of another sort than the query's other terms name, as when a
// property belongs to the target of a call.
func (t trial) checkSorts() *fault {
	sorts := t.sorts()
	sort, isSort := t.term.Sort()
	if sorts == nil || !isSort || t.chosen.isMet(append(sorts, sort)...) || !t.chosen.isMet(sorts...) {
		return nil
	}
	isAbsent := t.term.IsOnSort() && !t.chosen.isMet(sort) || t.term.HasKnownKey() && !t.everywhere.isMet(sort)
	if isAbsent || t.everywhere.isMet(append(sorts, sort)...) {
		return nil
	}
	f := t.mendedBy("does not apply to any node that meets " + written(sorts...))
	input, err := query.Parse("@input.any." + t.alternative.String())
	if err == nil && !t.term.IsOnSort() && t.chosen.isMet(append(sorts, input)...) {
		f.added = []query.Term{input}
	}
	return f
}

// checkSource finds a source that chooses no code, or a node that may be from there but has no source.
func (t trial) checkSource() *fault {
	if !t.term.IsOnSource() {
		return nil
	}
	others := without(t.all, t.term)
	needed := t.term.Field()
	if len(others) > len(t.chosen.terms) { // Alone, the term may guard against all code of that source.
		needed = t.alternative
	}
	switch {
	case !t.chosen.isMet(needed) && !t.chosen.only(query.Term.IsOnCompilations).isMet(needed):
		return t.mendedBy("is the source of no node in any phase of the chosen compilations")
	case slices.ContainsFunc(others, query.Term.IsOnRows) && t.meetsRowWithoutSource(others):
		return &fault{t, "cannot judge a node that meets the other terms and has no source", nil, []query.Term{t.term.Field()}}
	}
	return nil
}

// meetsRowWithoutSource reports whether some terms meet a row that has no source, and do not leave such rows out.
func (t trial) meetsRowWithoutSource(terms []query.Term) bool {
	anySource := t.term.Field()
	if t.chosen.isMet(append(slices.Clip(terms), anySource.Not())...) {
		return true
	}
	partly, _ := query.Parse("@source=" + summary.UnknownSource) // It is well formed.
	return !slices.ContainsFunc(t.all, anySource.Equal) && t.chosen.isMet(append(slices.Clip(terms), partly)...)
}

// checkType finds a term on the type of an allocation, where some type is known only at run time.
func (t trial) checkType() *fault {
	unknown, _ := query.Parse("@subject=" + ir.UnknownType) // It is well formed.
	isOnSubject := t.term.IsOnRows() && !t.term.IsOnSort()
	if !isOnSubject || t.sorts() == nil || !t.chosen.isMet(append(without(t.all, t.term), unknown, t.term.Not())...) {
		return nil
	}
	known, _ := query.Parse("@subject!=" + ir.UnknownType)
	return &fault{t, "cannot judge an object whose type is known only at run time", nil, []query.Term{known}}
}
