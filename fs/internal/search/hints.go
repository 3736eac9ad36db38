package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"bgvfs/fs/internal/library"
	"bgvfs/internal/lists"
	"bgvfs/internal/query"
)

// WhyNone is given the terms of a query that found nothing, and says which of them are the
// cause. Terms on nodes are tried only in the graphs that the other terms choose, so that a
// quick query is explained quickly.
func WhyNone(terms []query.Term, dumps []*library.Dump) ([]string, error) {
	q := &inquiry{dumps: dumps}
	onGraphs := lists.Where(terms, query.Term.IsOnGraphs)
	reasons := q.whyUnchosen(onGraphs)
	if reasons == nil {
		reasons = scope{q, onGraphs}.blame(lists.Without(terms, query.Term.IsOnGraphs))
		reasons = append(reasons, q.whyWrongPhase(terms)...)
	}
	reasons = append(reasons, q.whyUnsearched(terms)...)
	if q.err != nil {
		return nil, q.err
	}
	return reasons, nil
}

// inquiry makes a series of searches of some dumps. It keeps the first error, as a bufio.Writer
// does, and its answers mean nothing after that.
type inquiry struct {
	dumps []*library.Dump
	err   error
}

// whyWrongPhase returns a sentence if the terms choose phases in which what they name has another form.
func (q *inquiry) whyWrongPhase(terms []query.Term) []string {
	if !slices.ContainsFunc(terms, query.Term.IsOnPhases) {
		return nil
	}
	checks := []check{trial.checkForm}
	f := q.findFault(terms, checks)
	if f == nil {
		return nil
	}
	return []string{f.describe(checks)}
}

// whyUnsearched returns a sentence if any tree that may hold a match is malformed.
func (q *inquiry) whyUnsearched(terms []query.Term) []string {
	models := lists.Where(q.dumps, func(d *library.Dump) bool { return d.View.Overview().IsModel })
	faults := newStream(query.NewMatcher(terms), models, func(_ context.Context, p graphRef) (string, error) { return forest{p.dump}.fault(p.graph) })
	for fault, err := range faults.all(context.Background()) {
		q.err = cmp.Or(q.err, err)
		if fault != "" {
			return []string{"faulty trees were not searched, such as " + fault}
		}
	}
	return nil
}

// whyUnchosen says why some terms on graphs choose no graph that has nodes. It returns nothing if they choose any.
func (q *inquiry) whyUnchosen(onGraphs []query.Term) []string {
	everywhere := scope{inquiry: q}
	switch {
	case everywhere.isMet(onGraphs...):
		return nil
	case !everywhere.isMet():
		return []string{"there are no nodes to search: only BGV dumps and XGBoost trees have them"}
	}
	return everywhere.blame(onGraphs)
}

// scope is the graphs that some terms choose.
type scope struct {
	*inquiry
	terms []query.Term
}

// isMet reports whether any node of the scope meets all the terms.
func (s scope) isMet(terms ...query.Term) bool {
	if s.err != nil {
		return false
	}
	for count, err := range counts(slices.Concat(s.terms, terms), s.dumps) {
		if count > 0 || err != nil {
			s.err = err
			return count > 0
		}
	}
	return false
}

// blame is given terms that no node of the scope meets together. It explains each term
// that no node meets even alone.
func (s scope) blame(terms []query.Term) []string {
	unmet := lists.Where(terms, func(term query.Term) bool { return len(terms) == 1 || !s.isMet(term) })
	if unmet == nil {
		return []string{fmt.Sprintf("%s meets all of %s, although each is met by some", s.noNode(), written(terms...))}
	}
	return lists.Map(unmet, s.explain)
}

// explain says that no node of the scope meets a term, and suggests a similar term that some node meets.
func (s scope) explain(term query.Term) string {
	reason := s.noNode() + " meets " + written(term)
	guesser := s.teach(term)
	guesses := guesser.OtherValues()
	finds := func(guess query.Term) bool { return s.isMet(guess) }
	if key, isOnProperty := term.Key(); isOnProperty && !s.isMet(term.Field()) {
		reason += fmt.Sprintf(", or has a property %q", key)
		guesses = guesser.OtherKeys()
		finds = func(guess query.Term) bool { return s.isMet(guess.Field()) }
	}
	if i := slices.IndexFunc(guesses, finds); i >= 0 {
		return reason + "; did you mean " + written(guesses[i]) + "?"
	}
	return reason
}

// teach returns a guesser for a term, which knows the words that occur in the scope's graphs.
func (s scope) teach(term query.Term) *query.Guesser {
	guesser := query.NewGuesser(term)
	m := query.NewMatcher(s.terms)
	for _, d := range s.dumps {
		if s.err == nil && covers(m, d) {
			s.err = searchableOf(d).teach(context.Background(), m, guesser)
		}
	}
	return guesser
}

// only returns the wider scope that some of the terms choose.
func (s scope) only(keep func(query.Term) bool) scope {
	return scope{s.inquiry, lists.Where(s.terms, keep)}
}

func (s scope) noNode() string {
	if len(s.terms) == 0 {
		return "no node"
	}
	return "no node within " + written(s.terms...)
}

// written joins terms with spaces, and quotes them for a shell where necessary.
func written(terms ...query.Term) string {
	words := make([]string, len(terms))
	for i, term := range terms {
		words[i] = term.String()
		if strings.ContainsAny(words[i], " \t\n!\"#$&'()*;<>?[\\]`{|}") {
			words[i] = "'" + strings.ReplaceAll(words[i], "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
