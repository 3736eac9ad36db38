package fusefs

import (
	"context"
	"sync"
	"time"

	"bgvfs/fs/internal/proc"
)

// recheck is how often a caller's signals are read again after a harmless signal. The
// kernel interrupts a request only once, so nothing announces a second signal.
const recheck = 20 * time.Millisecond

// request is the context of one FUSE request. It ends when the caller is told to stop, when
// the server stops, or when the handler returns. An interrupt alone does not end it, because
// any signal causes one. Most requests are answered at once, so the goroutine that watches the
// caller starts only when Done is called.
type request struct {
	thread      uint32          // is the caller, which waits for the reply
	interrupted <-chan struct{} // is closed when the caller gets a signal of any kind
	stopping    <-chan struct{}

	mu    sync.Mutex    // guards the fields below
	done  chan struct{} // nil until it is asked for
	ended bool
}

var _ context.Context = (*request)(nil)

// newRequest returns the context of a request. The handler must call its end method.
func (s *Server) newRequest(thread uint32, interrupted <-chan struct{}) *request {
	return &request{thread: thread, interrupted: interrupted, stopping: s.stopping}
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
	if ended || isClosed(r.stopping) || !watched && isClosed(r.interrupted) && proc.IsToldToStop(r.thread) {
		r.end()
		return context.Canceled
	}
	return nil
}

func (r *request) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.ended && r.done != nil {
		close(r.done)
	}
	r.ended = true
}

// watch waits for an interrupt, and then polls the caller's signals. It ends the request once the
// caller is told to stop, or the server stops.
func (r *request) watch(done <-chan struct{}) {
	defer r.end()
	select {
	case <-done:
		return
	case <-r.stopping:
		return
	case <-r.interrupted:
	}
	for !proc.IsToldToStop(r.thread) {
		select {
		case <-done:
			return
		case <-r.stopping:
			return
		case <-time.After(recheck):
		}
	}
}
