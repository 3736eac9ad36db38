package fs

import (
	"errors"
	"io"

	"bgvfs/fs/internal/search"
	"bgvfs/internal/query"
)

// Query writes a line for each node that matches all the terms, and reports whether there was one.
func (d *Dumps) Query(w io.Writer, terms []string, asJSON bool) (found bool, err error) {
	parsed, err := d.parseTerms(terms)
	if err != nil {
		return false, err
	}
	return search.Print(w, query.NewMatcher(parsed), d.library.Dumps(), asJSON)
}

// WhyNone explains why Query found nothing. It returns sentences that say which of
// the terms no node meets, and what may have been meant.
func (d *Dumps) WhyNone(terms []string) ([]string, error) {
	parsed, err := d.parseTerms(terms)
	if err != nil {
		return nil, err
	}
	return search.WhyNone(parsed, d.library.Dumps())
}

// Count returns how many nodes match all the terms. Unlike Query, it fails if the number could
// mislead: if a dump is damaged, the terms choose no graph, a class or key seems misspelt, or
// @graph=last chooses a compilation that did not finish.
func (d *Dumps) Count(terms []string) (int, error) {
	parsed, err := d.parseTerms(terms)
	if err != nil {
		return 0, err
	}
	return search.Count(parsed, d.library)
}

func (d *Dumps) parseTerms(texts []string) (terms []query.Term, err error) {
	if d.isPart {
		return nil, errors.New("a query takes a whole dump or run: choose within it by terms such as dump, title and @method")
	}
	for _, text := range texts {
		term, err := query.Parse(text)
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	return terms, nil
}
