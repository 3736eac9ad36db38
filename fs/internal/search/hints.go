package search

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/view/ubjview"
	"bgvfs/internal/query"
)

// WhyNone says, of terms that no node meets together, which are to blame. Terms
// on nodes are tried only in the graphs that the others choose, so that a quick
// query is explained quickly.
func WhyNone(terms []query.Term, dumps []*library.Dump) ([]string, error) {
	reasons, err := whyUnmet(terms, dumps)
	if err != nil {
		return nil, err
	}
	unsearched, err := whyUnsearched(query.NewMatcher(terms), dumps)
	return append(reasons, unsearched...), err
}

// whyUnsearched has a sentence if any tree that may hold a match is malformed.
func whyUnsearched(m *query.Matcher, dumps []*library.Dump) ([]string, error) {
	models := slices.DeleteFunc(slices.Clone(dumps), func(d *library.Dump) bool { return !ubjview.IsModel(d.View) })
	faults := newStream(m, models, func(_ context.Context, p place) (string, error) { return forest{p.dump}.fault(p.graph) })
	for {
		fault, err := faults.next(context.Background())
		switch {
		case errors.Is(err, io.EOF):
			return nil, nil
		case err != nil:
			return nil, err
		case fault != "":
			return []string{"faulty trees were not searched, such as " + fault}, nil
		}
	}
}

func whyUnmet(terms []query.Term, dumps []*library.Dump) ([]string, error) {
	everywhere := scope{dumps: dumps}
	hasNodes, err := everywhere.isMet()
	if err != nil {
		return nil, err
	}
	if !hasNodes {
		return []string{"there are no nodes to search: only BGV dumps and XGBoost trees have them"}, nil
	}
	onGraphs := slices.DeleteFunc(slices.Clone(terms), func(t query.Term) bool { return !t.IsOnGraphs() })
	onNodes := slices.DeleteFunc(slices.Clone(terms), query.Term.IsOnGraphs)
	chosen := scope{dumps, onGraphs}
	hasNodes, err = chosen.isMet()
	if err != nil {
		return nil, err
	}
	if !hasNodes {
		return everywhere.blame(onGraphs)
	}
	return chosen.blame(onNodes)
}

// scope is the graphs that some terms choose.
type scope struct {
	dumps []*library.Dump
	terms []query.Term
}

// isMet reports whether any of its nodes meets the terms.
func (s scope) isMet(terms ...query.Term) (bool, error) {
	m := query.NewMatcher(slices.Concat(s.terms, terms))
	verdicts := newStream(m, s.dumps, func(ctx context.Context, p place) (bool, error) {
		return searchableOf(p.dump).hasMatch(ctx, m, p.graph)
	})
	for {
		found, err := verdicts.next(context.Background())
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if found || err != nil {
			return found, err
		}
	}
}

// blame is for terms that no node of the scope meets together.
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

// explain is for a term that no node of the scope meets.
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

// teach gives a guesser the words of the scope.
func (s scope) teach(guesser *query.Guesser) error {
	m := query.NewMatcher(s.terms)
	for _, d := range s.dumps {
		if !covers(m, d) {
			continue
		}
		if err := searchableOf(d).teach(m, guesser); err != nil {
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

// written returns terms as a shell takes them.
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
