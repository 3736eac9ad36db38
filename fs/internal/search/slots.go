package search

import (
	"io"
	"maps"
	"slices"
	"sort"
	"sync"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/tree"
)

// dumpID names a dump without keeping it alive. The kernel may remember a query's directory for as
// long as the mount lasts, so that directory must not point to a dump that may be removed.
type dumpID struct {
	number  int
	version uint64
}

func idOf(d *library.Dump) dumpID { return dumpID{d.Number, d.Version} }

// in returns the dump, or nil if it has gone.
func (id dumpID) in(l *library.Library) *library.Dump {
	d := l.Numbered(id.number)
	if d == nil || d.Version != id.version {
		return nil
	}
	return d
}

// graphID is a graphRef that does not keep its dump alive.
type graphID struct {
	dump  dumpID
	graph int
}

func (p graphRef) id() graphID { return graphID{idOf(p.dump), p.graph} }

// span is the range of consecutive slots that the matches in one graph have.
type span struct {
	graphID
	first, count int
}

// spans are sorted by their first slots.
type spans []span

func (rs spans) end() int {
	if len(rs) == 0 {
		return 0
	}
	return rs[len(rs)-1].first + rs[len(rs)-1].count
}

func (rs *spans) add(p graphID, count int) {
	*rs = append(*rs, span{p, rs.end(), count})
}

// find returns the span that holds a number, if there is one.
func (rs spans) find(number int) (span, bool) {
	i := sort.Search(len(rs), func(i int) bool { return number < rs[i].first+rs[i].count })
	if i == len(rs) || number < rs[i].first {
		return span{}, false
	}
	return rs[i], true
}

// slots gives each match of a query a slot that never changes, which the FUSE adapter needs.
// The matches of a graph get consecutive slots when the graph is first met, so memory grows
// with the number of graphs, and not with the number of matches.
type slots struct {
	library *library.Library

	mu      sync.Mutex // guards the rest
	spans   spans
	claimed map[graphID]span
	next    int // the first slot that has never been given out
	pruneAt int // the number of spans at which those of removed dumps are dropped
}

func (s *slots) claim(p graphID, count int) span {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r, ok := s.claimed[p]; ok {
		return r
	}
	if len(s.spans) >= s.pruneAt {
		s.prune()
	}
	if s.claimed == nil {
		s.claimed = map[graphID]span{}
	}
	r := span{p, s.next, count}
	s.next += count
	s.spans = append(s.spans, r)
	s.claimed[p] = r
	return r
}

// prune drops the spans of the dumps that have gone. It is next due when the number of spans has
// doubled, so its cost for each claim is constant. It needs mu.
func (s *slots) prune() {
	hasGone := func(r span) bool { return r.dump.in(s.library) == nil }
	s.spans = slices.DeleteFunc(s.spans, hasGone)
	maps.DeleteFunc(s.claimed, func(_ graphID, r span) bool { return hasGone(r) })
	s.pruneAt = 2 * len(s.spans)
}

// holding returns the span of a slot. It returns io.EOF for a slot that has not been given out yet.
func (s *slots) holding(slot int) (span, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slot >= s.next {
		return span{}, io.EOF
	}
	r, ok := s.spans.find(slot)
	if !ok {
		return span{}, tree.ErrGone
	}
	return r, nil
}
