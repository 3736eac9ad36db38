package index

import (
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
	"path"

	"bgvfs/codec"
	"bgvfs/internal/container"
)

// Member is a dump or a container within a container, or one that was refused.
type Member struct {
	// Path is relative, has no "..", and is neither that of another member nor a folder of one.
	Path string
	*Source
}

// scanMembers records the members of a container. Where it can, it keeps only
// their places in the container's stream.
func (s *scanner) scanMembers(r *record, kind *container.Kind, in *unpacked, out *sink) error {
	if kind.Seeks && in.place != inFile {
		in.place = nowhere // what is around it cannot be read back until it is all scanned
	}
	// A stream that would have to be copied into the index is not: its dumps are.
	readsBack := kind.Seeks || !kind.Reassembles && in.place != nowhere && (!in.compressed || in.gzip != nil)
	if !readsBack {
		in.stopNoting()
	}
	r.Paged = readsBack && (in.compressed || in.place == nowhere)
	stream := in.open(r.Paged, out)
	content := container.Content{Stream: stream}
	if kind.Seeks {
		whole, err := s.readWhole(r, stream, in.place)
		if err != nil {
			out.failed.Store(&err)
			return err
		}
		content = container.Content{Whole: whole}
	}
	paths := container.NewPaths(s.budget)
	err := kind.Walk(content, s.budget, func(m container.Member) error {
		if !readsBack {
			m.Offset = container.Scattered
		}
		member := s.scanMember(r, m, out)
		if out.failed.Load() != nil {
			return *out.failed.Load()
		}
		if member.Refusal == nil || !member.Refusal.NotDump {
			member.Member = paths.Claim(m.Name)
			r.Members = append(r.Members, member)
		}
		return nil
	})
	r.StreamBytes, r.Damage = stream.outcome()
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

// readWhole stores all of a stream, and returns it as it is read back.
func (s *scanner) readWhole(r *record, stream recorded, from place) (*io.SectionReader, error) {
	_, err := io.Copy(io.Discard, stream)
	if err == nil && from == inFile {
		err = s.sums.finish()
	}
	if err == nil {
		err = s.db.flush()
	}
	stored := *r
	stored.FileBytes = s.sums.offset
	stored.StreamBytes, _ = stream.outcome()
	source := s.index.source(stored, nil)
	source.get = s.db.get
	return io.NewSectionReader(source, 0, stored.StreamBytes), err
}

func (s *scanner) scanMember(parent *record, m container.Member, parentOut *sink) record {
	r := record{File: File{Path: parent.Path + "/" + path.Base(m.Name), Hint: parent.Hint, IsMember: true}, ID: rand.Uint64(), Start: m.Offset}
	r.Identity.Modified = parent.Identity.Modified
	if !m.ModTime.IsZero() {
		r.Identity.Modified = m.ModTime.UnixNano()
	}
	out := &sink{to: s.db, record: &r}
	refused := m.Err
	if refused == nil {
		from := inParent
		if m.Offset == container.Scattered {
			from = nowhere
		}
		content := progressReader{m.Content, func(int64) error { return s.progress(0) }}
		refused = s.scanStream(&r, packed{content, from, m.Gzipped}, out)
	}
	if refused != nil {
		r.Refusal = &refusal{refused.Error(), errors.Is(refused, ErrNotDump)}
	}
	r.File = File{} // Member names it
	parentOut.bytes.Add(out.bytes.Load())
	if err := s.progress(0); err != nil {
		out.failed.Store(&err)
	}
	parentOut.failed.Store(cmp.Or(parentOut.failed.Load(), out.failed.Load()))
	return r
}

// addMembers gives a container's source those of its members.
func (s *Source) addMembers() {
	for _, r := range s.record.Members {
		member := s.index.source(r, nil)
		member.parent = s
		s.Members = append(s.Members, Member{r.Member, member})
	}
}

// packedBytes returns the bytes that the stream was decompressed from, and how many there are at most.
func (s *Source) packedBytes() (io.ReaderAt, int64) {
	if s.parent == nil {
		return checkedFile{s}, s.record.FileBytes
	}
	size := s.parent.record.StreamBytes - s.record.Start
	return io.NewSectionReader(s.parent, s.record.Start, size), size
}
