package fs

import (
	"io"

	"bgvfs/fs/internal/search"
	"bgvfs/internal/query"
)

// Query writes a line for each node that matches all the terms, and reports whether there was one.
func (d *Dumps) Query(w io.Writer, terms []string, asJSON bool) (found bool, err error) {
	parsed, err := parseTerms(terms)
	if err != nil {
		return false, err
	}
	return search.Print(w, query.NewMatcher(parsed), d.library.Dumps(), asJSON)
}

// WhyNone is for terms with which Query found nothing. It returns sentences
// that say which of them no node meets, and what may have been meant.
func (d *Dumps) WhyNone(terms []string) ([]string, error) {
	parsed, err := parseTerms(terms)
	if err != nil {
		return nil, err
	}
	return search.WhyNone(parsed, d.library.Dumps())
}

func parseTerms(texts []string) (terms []query.Term, err error) {
	for _, text := range texts {
		term, err := query.Parse(text)
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	return terms, nil
}
