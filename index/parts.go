package index

import (
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
)

// This file indexes a stream that Format.Split divides into parts, such as a pickle with
// several models. The record of the file is that of its first part, and holds the records of
// the others. The pages of every part are stored.

const maxParts = 100_000

func (s *scanner) scanParts(r *record, format Format, in *unpacked) error {
	in.stopNoting()
	count := 0
	var firstErr error
	caveats, err := format.Split(in.stream, func(content io.Reader) error {
		count++
		if count == 1 {
			firstErr = s.scanPart(r, format, content)
			return firstErr
		}
		if count > maxParts {
			return errors.New("it has too many parts")
		}
		part := record{Identity: r.Identity, ID: rand.Uint64(), Format: format.Name}
		if err := s.scanPart(&part, format, content); err != nil {
			part.Refusal = &refusal{Message: err.Error()}
		}
		r.Parts = append(r.Parts, part)
		return s.failure()
	})
	if err != nil || firstErr != nil {
		return cmp.Or(firstErr, err)
	}
	r.Caveats = caveats[0]
	for i := range r.Parts {
		r.Parts[i].Caveats = caveats[i+1]
	}
	return nil
}

func (s *scanner) scanPart(r *record, format Format, content io.Reader) (err error) {
	r.Paged = true
	r.Summary, err = format.Scan(s.open(r, content, nil), sink{s, r})
	if err != nil && r.Damage != nil && !errors.Is(err, ErrNotDump) {
		return r.Damage
	}
	return err
}

// addParts makes a Source for each further part in a record.
func (s *Source) addParts() {
	for _, r := range s.record.Parts {
		part := s.index.source(r, nil)
		part.parent = s
		s.Parts = append(s.Parts, part)
	}
}
