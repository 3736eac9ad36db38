package ubjson

// A small compressed file can expand to hundreds of millions of members, most of which
// are then copies of their neighbours. After reading a member, the scan compares the
// bytes that follow with that member's bytes. It skips a run of copies in one step,
// multiplies its counts accordingly, and adds one row to the table for the whole run.

// maxCopied is the size of the largest member whose copies are skipped. It is far below
// largeContainer, so no skipped copy needs a table of its own.
const maxCopied = 512

// copiesMarker is the marker of a table row that stands for copies of the previous
// member. The row's distance is the size of one copy, and the number of copies replaces
// the flags.
const copiesMarker = 0

// scanMark is the position and the counts of a scan before it read a member.
type scanMark struct {
	mark
	pathBytes, empties int64
	entries            int
}

func (s *scanner) scanMark() scanMark {
	return scanMark{s.mark(), s.pathBytes, s.empties, s.summary.Entries}
}

// skipLeading skips scalars at the start of an array, and returns their number.
func (s *scanner) skipLeading() int {
	count := s.skipScalars()
	s.summary.End = s.in.offset
	return count
}

// skipCopies skips the copies of the member that was just read, and returns their
// number and the size of each. It skips none if the member has elements that take no
// bytes, or if the copies would exceed the limit on the lengths of paths.
func (s *scanner) skipCopies(before scanMark) (count, size int) {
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

// appendCopies adds count copies of the last member. Each copy starts size bytes after
// the previous member.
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
