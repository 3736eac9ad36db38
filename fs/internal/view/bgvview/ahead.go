package bgvview

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/guard"
)

// readAhead plans the graphs that a reader who goes through text/ in order will
// ask for next, so that they are rendered while it is busy with this one.
type readAhead struct {
	// mu guards the rest. Under it only the library's and the cache's locks are
	// taken, and never that of another dump.
	mu        sync.Mutex
	expected  int   // the graph that comes next in order
	announced bool  // the reader is about to come from the previous dump
	next, end int   // the planned graphs that nobody has taken yet
	bytes     int64 // about what the planned graphs take
	following *Dump // set once the plan reaches the end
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
	d.plan(n+1, d.window())
	return true
}

// window is how many bytes may be rendered ahead. Dumps differ so much in size
// that it must span several, or one core waits for the other in turns.
func (d *Dump) window() int64 {
	_, budget := d.source.Cache.Usage()
	return min(budget/4, 24<<20)
}

// plan sets as many graphs to render as there is room for. It needs d.ahead.mu.
func (d *Dump) plan(first int, room int64) {
	c, err := d.Contents()
	if err != nil {
		return // the reader meets the error itself
	}
	const maxGraphs = 64
	a := &d.ahead
	a.bytes = 0
	for a.end = first; a.end < min(first+maxGraphs, c.NumGraphs()); a.end++ {
		size := int64(c.estimateText(a.end))
		if a.bytes+size > room || size > tree.MaxSmall {
			break
		}
		a.bytes += size
	}
	if a.next < first || a.next > a.end {
		a.next = first
	}
	if a.end == c.NumGraphs() && a.following == nil && d.source.Following != nil {
		a.following, _ = d.source.Following().(*Dump)
	}
}

// renderPlanned renders a graph of this dump or of one that follows, and reports whether there was one.
func (d *Dump) renderPlanned() bool {
	const maxDumps = 6
	room := d.window()
	n, ok := d.ahead.take()
	for range maxDumps {
		if ok {
			break
		}
		d, room = d.announceReader(room)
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

// announceReader has the following dump plan its first graphs, in the room that this one's leave.
// It returns that dump or nil, and that room.
func (d *Dump) announceReader(room int64) (*Dump, int64) {
	d.ahead.mu.Lock()
	following := d.ahead.following
	room -= d.ahead.bytes
	d.ahead.mu.Unlock()
	if following == nil {
		return nil, 0
	}
	a := &following.ahead
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.expected == 0 && a.following == nil && room > a.bytes {
		a.announced = true
		following.plan(0, room)
	}
	return following, room
}
