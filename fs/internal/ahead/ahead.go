// Package ahead renders files before they are asked for, so that a reader such as
// grep -r and the daemon work at the same time, on different cores.
//
// A [Series] is a kind of file of which each owner, such as a dump, has a numbered
// run: the text of each graph, for example. Each owner keeps a [Progress] for it.
// When file n is read just after file n-1, the reader is taken to go in order, and
// the next files are planned: as many as fit into a window, and on into the owners
// that follow. Workers on the spare cores take planned files and render them into
// a cache. A read out of order cancels the owner's plan.
//
// Work ahead is never interrupted, so the window also bounds the work that is wasted.
// An error is dropped, as the reader meets the same error when it gets there. A
// Progress points to no other owner, so a dump that has gone is not kept alive.
package ahead

import (
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"bgvfs/internal/guard"
)

// Series describes a kind of file. It holds no state, and serves all owners.
type Series[Owner comparable] struct {
	Progress func(Owner) *Progress
	// Following returns the owner that a reader meets next, or the zero Owner.
	Following func(Owner) Owner
	// Costs returns how many files an owner has, and a function that estimates the
	// cost of rendering each.
	Costs func(Owner) (count int, cost func(n int) int)
	// Window returns the total cost that may be planned at a time.
	Window func(Owner) int
	// Render puts the files from first up to end into a cache.
	Render func(owner Owner, first, end int)
	// Batch is the most files that Render is given at a time.
	Batch int
}

// Progress is how far a reader has come among one owner's files. The zero value is ready for use.
type Progress struct {
	mu        sync.Mutex // mu guards the fields below. No other lock is taken under it.
	expected  int        // expected is the file that comes next in order.
	announced bool       // announced is set by Announce.
	next, end int        // These bound the planned files that no worker has taken yet.
}

const (
	// maxFiles and maxOwners bound the time that planning takes when files or owners
	// are tiny.
	maxFiles  = 400
	maxOwners = 6
	// A plan that still has this many files is not extended at every read, but only
	// once in this many reads.
	replanEvery = 8
)

// spareCores leaves one core to the reader.
var spareCores = semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)-1)))

// Read notes that file n is being read. If the reader goes in order, Read plans the
// next files, and renders them in the background if a core is free.
func (s *Series[Owner]) Read(owner Owner, n int) {
	if s.plan(owner, n) && spareCores.TryAcquire(1) {
		go func() {
			defer spareCores.Release(1)
			s.Help(owner, func() bool { return true })
		}()
	}
}

// Help renders planned files for as long as isIdle holds. A reader calls it while a
// worker is rendering the file that the reader needs, so that no core is left idle.
func (s *Series[Owner]) Help(owner Owner, isIdle func() bool) {
	var none Owner
	for emptyPlans := 0; owner != none && emptyPlans < maxOwners && isIdle(); {
		first, end := s.Progress(owner).take(s.Batch)
		if first == end {
			owner = s.Following(owner)
			emptyPlans++
			continue
		}
		emptyPlans = 0
		_ = guard.Run(func() error {
			s.Render(owner, first, end)
			return nil
		})
	}
}

// plan notes a read of file n. If the read is in order, it plans the next files and reports true.
func (s *Series[Owner]) plan(owner Owner, n int) bool {
	var none Owner
	count, _ := s.Costs(owner)
	if n == count-1 {
		if following := s.Following(owner); following != none {
			s.Progress(following).Announce()
		}
	}
	if !s.Progress(owner).note(n) {
		return false
	}
	if n%replanEvery != 0 && s.Progress(owner).Covers(n+replanEvery) {
		return true
	}
	window := s.Window(owner)
	room := window
	first := n + 1
	for owners := 0; owner != none && owners < maxOwners && room >= 0; owners++ {
		count, cost := s.Costs(owner)
		end := first
		for ; end < count; end++ {
			room -= max(cost(end), window/maxFiles)
			if room < 0 {
				break
			}
		}
		s.Progress(owner).extend(first, end)
		owner = s.Following(owner)
		first = 0
	}
	return true
}

// Covers reports whether file n is planned, and has not been read yet.
func (p *Progress) Covers(n int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.expected <= n && n < p.end
}

// Awaits reports whether file n is planned, and no worker has taken it yet.
func (p *Progress) Awaits(n int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.next <= n && n < p.end
}

// Announce says that a read of the first file would be in order.
func (p *Progress) Announce() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.announced = true
}

// note reports whether file n is read in order. A read of the first file counts
// only if it was announced, as when the reader comes from the previous owner.
func (p *Progress) note(n int) (inOrder bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if n == p.expected-1 { // A file is opened once for its size, and may be read in parts.
		return false
	}
	comesNext := n == p.expected && (n > 0 || p.announced)
	isPlanned := p.expected <= n && n < p.end
	p.expected = n + 1
	if !comesNext && !isPlanned {
		p.next = 0
		p.end = 0
	}
	return comesNext || isPlanned
}

func (p *Progress) extend(first, end int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.next = max(p.next, first)
	p.end = max(p.next, end)
}

func (p *Progress) take(batch int) (first, end int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	first = p.next
	p.next = min(first+batch, p.end)
	return first, p.next
}
