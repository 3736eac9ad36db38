package bgvview

import (
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"bgvfs/internal/guard"
)

// readAhead renders the graphs that a reader who goes through text/ in order
// will ask for next, while it is busy with this one.
type readAhead struct {
	mu        sync.Mutex
	expected  int // zero also before any read, unless the previous dump led here
	ledHere   bool
	next, end int // of the graphs to render
	// following is the dump to go on with, if the reader is near the end of this one.
	following *Dump
}

// spareCores leaves one core to the reader.
var spareCores = semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)-1)))

// textInTurn is text for a reader who may go on to the next graph.
func (d *Dump) textInTurn(n int) ([]byte, error) {
	if d.noteRead(n) && spareCores.TryAcquire(1) {
		go func() {
			defer spareCores.Release(1)
			d.renderAhead(func() bool { return true })
		}()
	}
	return d.textAtOnce(n)
}

// textAtOnce is text for a reader who, rather than wait for a spare core, lends it a hand.
func (d *Dump) textAtOnce(n int) ([]byte, error) {
	d.renderAhead(func() bool { return d.texts.Loading(n) })
	return d.text(n)
}

// noteRead reports whether there may be graphs to render, now that n is read.
func (d *Dump) noteRead(n int) bool {
	a := &d.ahead
	a.mu.Lock()
	defer a.mu.Unlock()
	inOrder := n == a.expected && (n > 0 || a.ledHere)
	a.expected, a.ledHere = n+1, false
	if inOrder && d.plan(n+1) && a.following == nil && d.source.Following != nil {
		a.following, _ = d.source.Following().(*Dump)
	}
	return inOrder
}

// plan sets the graphs to render, and reports whether they reach the dump's end.
func (d *Dump) plan(first int) (toEnd bool) {
	c, err := d.Contents()
	if err != nil {
		return false // the reader meets the error itself
	}
	const maxGraphs, bytesPerProp = 64, 50
	a := &d.ahead
	_, budget := d.source.Cache.Usage()
	a.end = first
	for room := min(budget/8, 8<<20); a.end < min(first+maxGraphs, c.NumGraphs()); a.end++ {
		if room -= bytesPerProp * int64(c.Graph(a.end).NodeProps); room < 0 {
			break
		}
	}
	if a.next < first || a.next > a.end {
		a.next = first
	}
	return a.end == c.NumGraphs()
}

func (d *Dump) renderAhead(goOn func() bool) {
	for goOn() {
		dump := d
		n, ok := d.ahead.take()
		if !ok {
			if dump = d.leadOn(); dump != nil {
				n, ok = dump.ahead.take()
			}
		}
		if !ok {
			return
		}
		_ = guard.Run(func() error { // the reader meets an error itself
			_, err := dump.text(n)
			return err
		})
	}
}

// covers reports whether graph n is rendered for the reader in any case.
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

// leadOn returns the following dump, if any, having told it to expect the reader.
func (d *Dump) leadOn() *Dump {
	d.ahead.mu.Lock()
	following := d.ahead.following
	d.ahead.mu.Unlock()
	if following != nil {
		a := &following.ahead
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.expected == 0 && !a.ledHere {
			a.ledHere = true
			following.plan(0)
		}
	}
	return following
}
