package fusefs

import (
	"sync"
	"time"
)

// longPause is how long a value stays in a table of recent values without being used.
const longPause = 10 * time.Second

// recent keeps a value for each node that is being read, in a mount that is not told when
// a reader has gone. The zero value is ready for use.
type recent[T any] struct {
	// dropped, if set, is given each value that leaves the table other than through take.
	dropped func(T)

	mu     sync.Mutex // guards byNode
	byNode map[uint64]expiring[T]
}

type expiring[T any] struct {
	value T
	timer *time.Timer
}

func (r *recent[T]) put(id uint64, value T) {
	r.mu.Lock()
	if r.byNode == nil {
		r.byNode = map[uint64]expiring[T]{}
	}
	old, replaced := r.byNode[id]
	r.byNode[id] = expiring[T]{value, time.AfterFunc(longPause, func() { r.drop(id) })}
	r.mu.Unlock()
	if replaced {
		old.timer.Stop()
		r.discard(old.value)
	}
}

// get returns a node's value, and puts off its expiry.
func (r *recent[T]) get(id uint64) (T, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	kept, ok := r.byNode[id]
	if ok {
		kept.timer.Reset(longPause)
	}
	return kept.value, ok
}

// take removes a node's value, and returns it.
func (r *recent[T]) take(id uint64) (T, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	kept, ok := r.byNode[id]
	if ok {
		kept.timer.Stop()
		delete(r.byNode, id)
	}
	return kept.value, ok
}

func (r *recent[T]) drop(id uint64) {
	if value, ok := r.take(id); ok {
		r.discard(value)
	}
}

func (r *recent[T]) discard(value T) {
	if r.dropped != nil {
		r.dropped(value)
	}
}
