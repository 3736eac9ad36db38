package bgvview

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"bgvfs/internal/guard"
)

// readAhead plans the graphs that a reader who goes through text/ in order will
// ask for next, so that they are rendered while it is busy with this one.
type readAhead struct {
	// mu guards the rest. Under it only the library's and the cache's locks are
	// taken, and never that of another dump.
	mu        sync.Mutex
	expected  int  // the graph that comes next in order
	announced bool // the reader is about to come from the previous dump
	next, end int  // the planned graphs that nobody has taken yet
	following *Dump
}

// spareCores leaves one core to the reader.
var spareCores = semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)-1)))

// readAhead starts to render what may follow graph n.
func (d *Dump) readAhead(n int) {
	inOrder := d.noteRead(n)
	if inOrder && spareCores.TryAcquire(1) {
		go func() {
			defer spareCores.Release(1)
			for more := true; more; {
				more = d.renderPlanned()
			}
		}()
	}
}

// awaitDraft returns the size of the text of graph n. While another goroutine renders that,
// this one renders planned graphs, so that no core idles.
func (d *Dump) awaitDraft(ctx context.Context, n int) (int64, error) {
	for more := true; more && d.drafts.Loading(n) && ctx.Err() == nil; {
		more = d.renderPlanned()
	}
	return d.draft(ctx, n)
}

// noteRead reports whether graph n is read in order, and if so plans the next ones.
// A read of the first graph alone says nothing of what will follow.
func (d *Dump) noteRead(n int) (inOrder bool) {
	a := &d.ahead
	a.mu.Lock()
	defer a.mu.Unlock()
	inOrder = n == a.expected && (n > 0 || a.announced)
	a.expected = n + 1
	a.announced = false
	if !inOrder {
		return false
	}
	reachesEnd := d.plan(n + 1)
	if reachesEnd && a.following == nil && d.source.Following != nil {
		a.following, _ = d.source.Following().(*Dump)
	}
	return true
}

// plan sets as many graphs to render as a small part of the cache holds. It needs d.ahead.mu.
func (d *Dump) plan(first int) (reachesEnd bool) {
	c, err := d.Contents()
	if err != nil {
		return false // the reader meets the error itself
	}
	const maxGraphs, bytesPerProp = 64, 50
	a := &d.ahead
	_, budget := d.source.Cache.Usage()
	room := min(budget/8, 8<<20)
	for a.end = first; a.end < min(first+maxGraphs, c.NumGraphs()); a.end++ {
		room -= bytesPerProp * int64(c.Graph(a.end).NodeProps)
		if room < 0 {
			break
		}
	}
	if a.next < first || a.next > a.end {
		a.next = first
	}
	return a.end == c.NumGraphs()
}

// renderPlanned renders a graph of this dump or of the following one, and reports whether there was one.
func (d *Dump) renderPlanned() bool {
	n, ok := d.ahead.take()
	if !ok {
		d = d.announceReader()
		if d == nil {
			return false
		}
		n, ok = d.ahead.take()
	}
	if ok && !d.sizes.get(n).opened {
		_ = guard.Run(func() error { // the reader meets an error itself
			_, err := d.draft(context.Background(), n)
			return err
		})
	}
	return ok
}

// covers reports whether graph n is planned.
func (a *readAhead) covers(n int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.expected <= n && n < a.end
}

func (a *readAhead) take() (n int, ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.next >= a.end {
		return 0, false
	}
	a.next++
	return a.next - 1, true
}

// announceReader has the following dump plan its first graphs, and returns it or nil.
func (d *Dump) announceReader() *Dump {
	d.ahead.mu.Lock()
	following := d.ahead.following
	d.ahead.mu.Unlock()
	if following == nil {
		return nil
	}
	a := &following.ahead
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.expected == 0 && !a.announced {
		a.announced = true
		following.plan(0)
	}
	return following
}
