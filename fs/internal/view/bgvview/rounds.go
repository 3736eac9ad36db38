package bgvview

import (
	"context"
	"sync"

	"bgvfs/internal/guard"
)

// series is a file that each graph or each group has, and that readers tend to
// go through in order, from one dump to the next.
type series struct {
	round func(*Dump) *round
	count func(*Contents) int
	cost  func(c *Contents, n int) int // in nodes and their properties
	key   func(c *Contents, n int) fileKey
	// render puts some files into the cache. It is given at most batch of them.
	render func(c *Contents, first, end int)
	batch  int
}

// round is a reader's progress through a series in one dump.
type round struct {
	mu        sync.Mutex // guards the rest; no other lock is taken under it
	expected  int        // the file that comes next in order
	announced bool       // the reader has come to the end of the previous dump
	next, end int        // the planned files that nobody has taken yet
}

const (
	// Work ahead is not interrupted, so these bound it.
	maxCostAhead  = 1_500_000
	leastCost     = 4000
	maxDumpsAhead = 6
)

// read notes that file n is about to be read. If that is in order, the next ones
// are rendered on a spare core, and on the reader's while it would only wait.
func (s *series) read(ctx context.Context, c *Contents, n int) {
	d := c.dump
	if following := d.following(); following != nil && n == s.count(c)-1 {
		s.round(following).announce()
	}
	if !s.round(d).note(n) {
		return
	}
	s.plan(c, n+1)
	if spareCores.TryAcquire(1) {
		go func() {
			defer spareCores.Release(1)
			for at := d; at != nil; {
				at = s.renderPlanned(at)
			}
		}()
	}
	for at := d; at != nil && ctx.Err() == nil && d.files.Loading(s.key(c, n)); {
		at = s.renderPlanned(at)
	}
}

func (d *Dump) following() *Dump {
	if d.source.Following == nil {
		return nil
	}
	following, _ := d.source.Following().(*Dump)
	return following
}

// plan sets the files to render, from one of c on into the dumps that follow.
func (s *series) plan(c *Contents, first int) {
	_, budget := c.dump.source.Cache.Usage()
	room := int(min(budget/32, maxCostAhead))
	for range maxDumpsAhead {
		end := first
		for ; end < s.count(c); end++ {
			room -= max(s.cost(c, end), leastCost)
			if room < 0 {
				break
			}
		}
		s.round(c.dump).plan(first, end)
		following := c.dump.following()
		if room < 0 || following == nil {
			return
		}
		var err error
		c, err = following.Contents()
		if err != nil {
			return // the reader meets the error itself
		}
		first = 0
	}
}

// renderPlanned renders a batch of d or of a dump soon after it, and returns that dump, or nil if none is planned.
func (s *series) renderPlanned(d *Dump) *Dump {
	for hops := 0; d != nil && hops < maxDumpsAhead; hops++ {
		first, end := s.round(d).take(s.batch)
		if first == end {
			d = d.following()
			continue
		}
		_ = guard.Run(func() error { // the reader meets an error itself
			c, err := d.Contents()
			if err == nil {
				s.render(c, first, end)
			}
			return err
		})
		return d
	}
	return nil
}

func (r *round) announce() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.announced = true
}

// note reports whether file n is read in order. A read of the first file alone says nothing of what will follow.
func (r *round) note(n int) (inOrder bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if n == r.expected-1 { // a file is opened for its size too
		return false
	}
	inOrder = n == r.expected && (n > 0 || r.announced) || r.expected <= n && n < r.end
	r.expected = n + 1
	if !inOrder {
		r.next = 0
		r.end = 0
	}
	return inOrder
}

func (r *round) plan(first, end int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.next = max(r.next, first)
	r.end = max(r.next, end)
}

func (r *round) take(batch int) (first, end int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	first = r.next
	r.next = min(first+batch, r.end)
	return first, r.next
}
