// This file counts the matches of a query for a guard in CI. A count of zero has many causes
// besides the absence of such nodes, so each of those causes is ruled out first.

package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bgvfs/fs/internal/library"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/query"
)

// ErrUndercount marks a count that is no higher than the number of what the terms are meant to find.
var ErrUndercount = errors.New("cannot count")

// Count returns how many things the matches stand for, or an error that says why that number could
// mislead. With ErrUndercount it returns the number too.
func Count(terms []query.Term, l *library.Library) (int, error) {
	if err := checkWhole(terms, l); err != nil {
		return 0, err
	}
	dumps := l.Dumps()
	for _, check := range []func([]query.Term, []*library.Dump) error{checkFinished, checkChosen} {
		if err := check(terms, dumps); err != nil {
			return 0, err
		}
	}
	total := 0
	for count, err := range counts(terms, dumps) {
		if err != nil {
			return 0, err
		}
		total += count
	}
	q := &inquiry{dumps: dumps}
	f := q.findFault(terms, allChecks)
	if f == nil {
		return total, q.err
	}
	sentence := f.describe(allChecks)
	if slices.ContainsFunc(lists.Without(terms, query.Term.IsOnGraphs), query.Term.IsNegated) {
		return 0, cmp.Or(q.err, errors.New("cannot count: "+sentence))
	}
	return total, cmp.Or(q.err, fmt.Errorf("%w: %s", ErrUndercount, sentence))
}

// counts yields the number of matches in each graph that may hold any.
func counts(terms []query.Term, dumps []*library.Dump) iter.Seq2[int, error] {
	m := query.NewMatcher(terms)
	return newStream(m, dumps, func(ctx context.Context, p graphRef) (int, error) {
		count := 0
		err := searchableOf(p.dump).search(ctx, m, p.graph, func(found match) { count += found.count() })
		return count, err
	}).all(context.Background())
}

// checkWhole fails if a file that may have held a match could not be read to its end.
func checkWhole(terms []query.Term, l *library.Library) error {
	m := query.NewMatcher(lists.Where(terms, query.Term.IsOnNames))
	for _, state := range l.States() {
		problem, err := damageOf(state, m, l.Roots()[0].Run)
		if err != nil {
			return err
		}
		if problem != "" {
			return fmt.Errorf("cannot count, as %s is not whole: %s", state.Path, problem)
		}
	}
	return nil
}

// compilationFile matches the name that Graal gives to the dump of a single compilation.
var compilationFile = regexp.MustCompile(`Compilation-\d+\[`)

// damageOf returns what is wrong with a file. It returns "" if nothing is, or if the terms rule the file out.
func damageOf(state library.State, m *query.Matcher, runName string) (string, error) {
	d := state.Dump
	switch {
	case state.Damage != nil: // The names of a container's lost members are unknown.
		return state.Damage.Error(), nil
	case d == nil && m.PassesDump(runName, filepath.Base(state.Path)):
		return state.Err.Error(), nil
	case d == nil || !passesDump(m, d):
		return "", nil
	}
	problem := d.View.Overview().Problem
	if problem == "" || d.Graphs == nil || !compilationFile.MatchString(filepath.Base(d.Path)) {
		return problem, nil
	}
	chosen, others, err := chosenCompilations(m, d)
	if len(chosen) == 0 && others > 0 {
		return "", err
	}
	return problem, err
}

// chosenCompilations returns the compilations of a BGV dump that a matcher chooses, and the
// number of the others. The matcher must have no term that tells a compilation's graphs apart.
func chosenCompilations(m *query.Matcher, d *library.Dump) (chosen []run.Compilation, others int, err error) {
	ctx := context.Background()
	all, err := d.Compilations(ctx)
	if err != nil {
		return nil, 0, err
	}
	covered, err := graphs{d}.covered(ctx, m)
	if err != nil {
		return nil, 0, err
	}
	chosen = lists.Where(all, func(c run.Compilation) bool { return covered[c.Graphs[0].Number] })
	return chosen, len(all) - len(chosen), nil
}

// checkFinished fails if @graph=last would take an early graph for a compilation's final code, or
// if a compilation ends before a graph that is chosen by its title.
func checkFinished(terms []query.Term, dumps []*library.Dump) error {
	phases := lists.Where(terms, query.Term.IsOnPhases)
	if phases == nil {
		return nil
	}
	choosesLast := slices.ContainsFunc(phases, query.Term.ChoosesLast)
	titles := query.NewMatcher(phases)
	isChosen := func(g run.Graph) bool { return titles.PassesTitle(g.Title()) }
	m := query.NewMatcher(lists.Where(terms, query.Term.IsOnCompilations))
	for _, d := range dumps {
		if d.Graphs == nil || !covers(m, d) {
			continue
		}
		chosen, _, err := chosenCompilations(m, d)
		if err != nil {
			return err
		}
		for _, c := range chosen {
			isCut := c.Outcome == run.Failed || c.Outcome == run.Unfinished
			switch {
			// Any busy VM drops some finished code, as when a class is loaded meanwhile, and a guard must not fail by that chance.
			case c.IsUninstalled && c.Abandoned == "" && c.NodesAfter(run.EndOfLowTier) > 0:
			case isCut && !choosesLast && !slices.ContainsFunc(c.Graphs, isChosen):
				return fmt.Errorf("%s chooses no graph of %s, whose outcome in %s is %s; @outcome=done leaves such compilations out",
					written(phases...), c.Method, d.Path, c.Outcome)
			case !choosesLast:
			case isCut:
				return fmt.Errorf("@graph=last is not the final code of %s, whose outcome in %s is %s; @outcome=done leaves such compilations out",
					c.Method, d.Path, c.Outcome)
			case c.Outcome != run.Done && c.Last() != nil:
				return fmt.Errorf("@graph=last may not be the final code of %s, as %s ends with %q; choose a graph by its title",
					c.Method, d.Path, c.Last().Title())
			}
		}
	}
	return nil
}

// checkChosen fails if the terms choose no graph, or a tree that cannot be searched. Each of several
// methods, dumps or runs in one pattern must be there.
func checkChosen(terms []query.Term, dumps []*library.Dump) error {
	q := &inquiry{dumps: dumps}
	everywhere := scope{inquiry: q}
	reasons := append(q.whyUnchosen(lists.Where(terms, query.Term.IsOnGraphs)), q.whyUnsearched(terms)...)
	for _, term := range lists.Without(lists.Where(terms, query.Term.IsOnNames), query.Term.IsNegated) {
		if alternatives, _ := term.Alternatives(); reasons == nil && len(alternatives) > 1 {
			reasons = lists.Map(lists.Without(alternatives, func(t query.Term) bool { return everywhere.isMet(t) }), everywhere.explain)
		}
	}
	if len(reasons) > 0 && q.err == nil {
		return errors.New("cannot count: " + strings.Join(reasons, "; "))
	}
	return q.err
}
