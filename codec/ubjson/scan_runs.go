package ubjson

// A small compressed file can hold hundreds of millions of members. They are
// then mostly copies of one another, which the scan takes in runs.

// maxCopied is far below largeContainer, so that no copy needs a table of its own.
const maxCopied = 512

// copiesMarker stands in a table for more members like the last. Its distance
// is that between them, and their number takes the place of the flags.
const copiesMarker = 0

// progress is where a scan stood before a member.
type progress struct {
	mark
	pathBytes, empties int64
	entries            int
}

func (s *scanner) progress() progress {
	return progress{s.mark(), s.pathBytes, s.empties, s.summary.Entries}
}

// skipLeading passes over scalars that need no listing, and counts them.
func (s *scanner) skipLeading() int {
	count := s.skipScalars()
	s.summary.End = s.in.offset
	return count
}

// skipCopies passes over copies of the member that was just read, unless they could reach a limit.
func (s *scanner) skipCopies(before progress) (count, size int) {
	if s.empties != before.empties {
		return 0, 0
	}
	count, size = s.copiesSince(before.mark, pageSize)
	pathBytes := s.pathBytes + int64(count)*(s.pathBytes-before.pathBytes)
	if count == 0 || pathBytes > pathFloor+pathRatio*s.in.offset {
		return 0, 0
	}
	s.pass(count, count*size)
	s.pathBytes = pathBytes
	s.summary.Entries += count * (s.summary.Entries - before.entries)
	s.summary.End = s.in.offset
	return count, size
}

func (s *scanner) listCopies(count, size int) {
	s.tables.Int(size)
	s.tables.Int(0) // no key
	s.tables.Int(copiesMarker)
	s.tables.Int(count)
}

// appendCopies adds members like the last, each size bytes after the one before.
func (m *Members) appendCopies(count, size int) {
	last := m.Values[len(m.Values)-1]
	for range count {
		last.offset += int64(size)
		m.Values = append(m.Values, last)
		if m.Keys != nil {
			m.Keys = append(m.Keys, m.Keys[len(m.Keys)-1])
		}
	}
}
