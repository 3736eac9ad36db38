package search

import (
	"sort"
	"sync"
)

// run is the consecutive numbers of the matches in one graph.
type run struct {
	place        place
	first, count int
}

type runs []run

func (rs runs) end() int {
	if len(rs) == 0 {
		return 0
	}
	return rs[len(rs)-1].first + rs[len(rs)-1].count
}

func (rs *runs) add(p place, count int) run {
	*rs = append(*rs, run{p, rs.end(), count})
	return (*rs)[len(*rs)-1]
}

func (rs runs) find(number int) run {
	return rs[sort.Search(len(rs), func(i int) bool { return rs[i].first > number })-1]
}

// slots numbers a query's matches for good, in the order in which their graphs
// were met. It thus keeps something for a graph, and nothing for a match.
type slots struct {
	mu      sync.Mutex // guards the rest
	runs    runs
	claimed map[place]run
}

func (s *slots) claim(p place, count int) run {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, ok := s.claimed[p]
	if !ok {
		if s.claimed == nil {
			s.claimed = map[place]run{}
		}
		r = s.runs.add(p, count)
		s.claimed[p] = r
	}
	return r
}

func (s *slots) holding(slot int) (run, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slot >= s.runs.end() {
		return run{}, false
	}
	return s.runs.find(slot), true
}
