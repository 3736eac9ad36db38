package index

import (
	"cmp"
	"errors"
	"io"
	"math/rand/v2"

	"bgvfs/codec"
	"bgvfs/internal/source/container"
)

// This file indexes the members of a container, such as a zip. Each member is scanned like
// a file, and may itself be compressed or a container. Where possible the index keeps
// only a member's offset, and later reads its bytes through the container's Source.
// Otherwise, as for a tar in zstd or a TCP stream in a pcap, it stores the member's
// pages. Members of no known format are left out.

// Member is a file in a container: a dump, another container, or a file that was
// refused, whose Source has Err set.
type Member struct {
	// Path is relative and has no "..". It is never the path of another member, or of a
	// folder that holds another member.
	Path string
	*Source
}

// Other is a member of a container that is no dump, and to which Options.Label gave a label.
type Other struct {
	// Path is as that of a Member, but a Member may have the same path.
	Path  string
	Label string
}

// scanMembers scans each member of a container, and adds its record to r. It returns an
// error only if it finds no member to add.
func (s *scanner) scanMembers(r *record, kind *container.Kind, in *unpacked) error {
	if kind.Seeks && in.origin != inFile {
		in.origin = nowhere // the outer container cannot be read back until its own scan ends
		in.stopNoting()
	}
	// readsBack says whether members will be read through the container's stream. If
	// that would mean copying the whole stream into the index, only the dumps in it are
	// copied instead. A kind that needs to seek, as zip does, leaves no choice.
	readsBack := kind.Seeks || !kind.Reassembles && in.origin != nowhere && (!in.compressed || in.gzip != nil)
	if !readsBack {
		in.stopNoting()
	}
	r.Paged = readsBack && (in.compressed || in.origin == nowhere)
	stream := s.open(r, in.stream, in.gzip)
	content := container.Content{Stream: stream}
	if kind.Seeks {
		whole, err := s.readWhole(r, stream, in.origin)
		if err != nil {
			s.fail(err)
			return err
		}
		content = container.Content{Whole: whole}
	}
	paths := container.NewPaths(s.budget)
	// Other members are named apart, so that they neither rename a dump nor use up the budget.
	otherPaths := container.NewPaths(container.NewBudget(0))
	byName := map[string]*record{} // the members that a hard link may show again
	err := kind.Walk(content, s.budget, func(m container.Member) error {
		if !readsBack {
			m.Offset = container.Scattered
		}
		var member record
		switch {
		case m.LinkTo == "":
			member = s.scanMember(r, m)
		case byName[m.LinkTo] == nil:
			return nil
		default:
			member = *byName[m.LinkTo]
		}
		byName[m.Name] = &member
		if err := s.failure(); err != nil {
			return err
		}
		if member.Refusal == nil || !member.Refusal.NotDump {
			member.Member = paths.Claim(m.Name)
			r.Members = append(r.Members, member)
		} else if member.Label != "" {
			r.Others = append(r.Others, Other{otherPaths.Claim(m.Name), member.Label})
		}
		return nil
	})
	if err != nil && r.Damage == nil && !errors.As(err, &r.Damage) {
		r.Damage = codec.NewDamage(r.StreamBytes, "the "+kind.Name+" file", err)
	}
	switch {
	case len(r.Members) > 0:
		return nil
	case r.Damage != nil:
		return r.Damage
	}
	return ErrNotDump
}

// readWhole consumes a stream, so that its checksums or pages are stored, and returns
// random access to it.
func (s *scanner) readWhole(r *record, stream io.Reader, from origin) (*io.SectionReader, error) {
	_, err := io.Copy(io.Discard, stream)
	if err == nil && from == inFile {
		err = s.sums.finish()
	}
	if err == nil {
		err = s.db.flush()
	}
	stored := *r
	s.sums.describe(&stored)
	source := s.index.source(stored, nil)
	source.get = s.db.get
	return io.NewSectionReader(source, 0, stored.StreamBytes), err
}

func (s *scanner) scanMember(parent *record, m container.Member) record {
	r := record{File: File{Path: parent.Path + "/" + m.Name, Hint: parent.Hint, IsMember: true}, ID: rand.Uint64(), Start: m.Offset}
	r.Identity.Modified = parent.Identity.Modified
	if !m.ModTime.IsZero() {
		r.Identity.Modified = m.ModTime.UnixNano()
	}
	refused := m.Err
	if refused == nil {
		from := inParent
		if m.Offset == container.Scattered {
			from = nowhere
		}
		content := progressReader{m.Content, func(int64) error { return s.progress(0) }}
		refused = s.scanStream(&r, packed{content, from, m.Gzipped})
	}
	r.refuse(refused)
	r.File = File{} // only the path within the container is stored, in r.Member
	s.fail(s.progress(0))
	return r
}

// addMembers makes a Source for each member in a container's record.
func (s *Source) addMembers(members []record) {
	for _, r := range members {
		member := s.index.source(r, nil)
		member.parent = s
		s.Members = append(s.Members, Member{r.Member, member})
	}
}

// packedBytes returns a reader of the source's bytes before decompression, and an upper
// bound on their number.
func (s *Source) packedBytes() (io.ReaderAt, int64) {
	if s.parent == nil {
		return checkedFile{s}, s.stream.FileBytes
	}
	size := s.parent.stream.StreamBytes - s.stream.Start
	return io.NewSectionReader(s.parent, s.stream.Start, size), size
}

// Format.Split divides a stream into parts, such as a pickle with several models. Unlike
// members, parts have no names. The record of the file is that of its first part, and
// holds the records of the others. The pages of every part are stored.

const maxParts = 100_000

func (s *scanner) scanParts(r *record, format Format, in *unpacked) error {
	in.stopNoting()
	count := 0
	var firstErr error
	notes, err := format.Split(in.stream, func(content io.Reader) error {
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
	r.Note = notes[0]
	for i := range r.Parts {
		r.Parts[i].Note = notes[i+1]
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
func (s *Source) addParts(parts []record) {
	for _, r := range parts {
		part := s.index.source(r, nil)
		part.parent = s
		s.Parts = append(s.Parts, part)
	}
}
