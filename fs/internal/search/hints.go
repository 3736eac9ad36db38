package search

import (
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
	reasons, err := whyUnmet(terms, dumps)
	if err != nil {
		return nil, err
	}
	unsearched, err := whyUnsearched(query.NewMatcher(terms), dumps)
	return append(reasons, unsearched...), err
}

// whyUnsearched returns a sentence if any tree that may hold a match is malformed.
func whyUnsearched(m *query.Matcher, dumps []*library.Dump) ([]string, error) {
	models := lists.Where(dumps, func(d *library.Dump) bool { return d.View.Overview().IsModel })
	faults := newStream(m, models, func(_ context.Context, p graphRef) (string, error) { return forest{p.dump}.fault(p.graph) })
	for fault, err := range faults.all(context.Background()) {
		if err != nil {
			return nil, err
		}
		if fault != "" {
			return []string{"faulty trees were not searched, such as " + fault}, nil
		}
	}
	return nil, nil
}

func whyUnmet(terms []query.Term, dumps []*library.Dump) ([]string, error) {
	onGraphs := lists.Where(terms, query.Term.IsOnGraphs)
	reasons, err := whyUnchosen(onGraphs, dumps)
	if len(reasons) > 0 || err != nil {
		return reasons, err
	}
	onNodes := lists.Without(terms, query.Term.IsOnGraphs)
	return scope{dumps, onGraphs}.blame(onNodes)
}

// whyUnchosen says why some terms on graphs choose no graph that has nodes. It returns nothing if they choose any.
func whyUnchosen(onGraphs []query.Term, dumps []*library.Dump) ([]string, error) {
	if isChosen, err := (scope{dumps, onGraphs}).isMet(); isChosen || err != nil {
		return nil, err
	}
	everywhere := scope{dumps: dumps}
	hasNodes, err := everywhere.isMet()
	if err != nil {
		return nil, err
	}
	if !hasNodes {
		return []string{"there are no nodes to search: only BGV dumps and XGBoost trees have them"}, nil
	}
	return everywhere.blame(onGraphs)
}

// scope is the graphs that some terms choose.
type scope struct {
	dumps []*library.Dump
	terms []query.Term
}

// isMet reports whether any node of the scope meets all the terms.
func (s scope) isMet(terms ...query.Term) (bool, error) {
	for count, err := range counts(slices.Concat(s.terms, terms), s.dumps) {
		if count > 0 || err != nil {
			return count > 0, err
		}
	}
	return false, nil
}

// blame is given terms that no node of the scope meets together. It explains each term
// that no node meets even alone.
func (s scope) blame(terms []query.Term) (reasons []string, err error) {
	for _, term := range terms {
		if len(terms) > 1 {
			isMet, err := s.isMet(term)
			if err != nil {
				return nil, err
			}
			if isMet {
				continue
			}
		}
		reason, err := s.explain(term)
		if err != nil {
			return nil, err
		}
		reasons = append(reasons, reason)
	}
	if len(reasons) == 0 {
		reasons = []string{fmt.Sprintf("%s meets all of %s, although each is met by some", s.noNode(), written(terms...))}
	}
	return reasons, nil
}

// explain says that no node of the scope meets a term, and suggests a similar term that some node meets.
func (s scope) explain(term query.Term) (string, error) {
	reason := s.noNode() + " meets " + written(term)
	guesser := query.NewGuesser(term)
	if err := s.teach(guesser); err != nil {
		return "", err
	}
	guesses := guesser.OtherValues()
	if proof, isOnProperty := guesser.KeyProof(); isOnProperty {
		hasKey, err := s.isMet(proof)
		if err != nil {
			return "", err
		}
		if !hasKey {
			reason += fmt.Sprintf(", or has a property %q", guesser.Key())
			guesses = guesser.OtherKeys()
		}
	}
	for _, guess := range guesses {
		isMet, err := s.isMet(guess.Proof)
		if err != nil {
			return "", err
		}
		if isMet {
			return reason + "; did you mean " + written(guess.Term) + "?", nil
		}
	}
	return reason, nil
}

// teach passes the words that occur in the scope's graphs to a guesser, which suggests
// similar terms from them.
func (s scope) teach(guesser *query.Guesser) error {
	m := query.NewMatcher(s.terms)
	for _, d := range s.dumps {
		if !covers(m, d) {
			continue
		}
		if err := searchableOf(d).teach(context.Background(), m, guesser); err != nil {
			return err
		}
	}
	return nil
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
