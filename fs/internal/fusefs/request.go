package fusefs

import (
	"context"
	"sync"
	"time"
)

// recheck is how often a caller's signals are read again after a harmless signal. The
// kernel interrupts a request only once, so nothing announces a second signal.
const recheck = 20 * time.Millisecond

// request is the context of one FUSE request. It ends when the caller is told to stop, or
// when the handler returns. An interrupt alone does not end it, because any signal causes
// one. Most requests are answered at once, so the goroutine that watches the caller starts
// only when Done is called.
type request struct {
	caller
	mu    sync.Mutex    // guards the fields below
	done  chan struct{} // nil until it is asked for
	ended bool
}

var _ context.Context = (*request)(nil)

// newRequest returns the context of a request. The handler must call its end method.
func newRequest(thread uint32, interrupted <-chan struct{}) *request {
	return &request{caller: caller{thread, interrupted}}
}

func (*request) Deadline() (time.Time, bool) { return time.Time{}, false }

func (*request) Value(any) any { return nil }

func (r *request) Done() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.done != nil {
		return r.done
	}
	r.done = make(chan struct{})
	if r.ended {
		close(r.done)
	} else {
		go r.watch(r.done)
	}
	return r.done
}

func (r *request) Err() error {
	r.mu.Lock()
	ended := r.ended
	watched := r.done != nil
	r.mu.Unlock()
	if !ended && (watched || !r.wasSignalled() || !r.givesUp()) {
		return nil
	}
	r.end()
	return context.Canceled
}

func (r *request) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.ended && r.done != nil {
		close(r.done)
	}
	r.ended = true
}

// watch waits for an interrupt, and then polls the caller's signals until it is told to
// stop or the request is done.
func (r *request) watch(done <-chan struct{}) {
	select {
	case <-done:
		return
	case <-r.interrupted:
	}
	for !r.givesUp() {
		select {
		case <-done:
			return
		case <-time.After(recheck):
		}
	}
	r.end()
}
