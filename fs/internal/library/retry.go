package library

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// leastPause is the time between two tries at a file that the index had no room for.
const leastPause = time.Second

// retries holds the files that the temporary index had no room for. Nothing announces that
// there is room again, so a timer refreshes them until they fit.
type retries struct {
	mu     sync.Mutex // guards the fields below; no other lock is taken under it
	paths  map[string]bool
	timer  *time.Timer // set from the first failure until a round ends with none
	closed bool
}

func (l *Library) retryLater(path string) {
	r := &l.retries
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.paths == nil {
		r.paths = map[string]bool{}
	}
	r.paths[path] = true
	if r.timer == nil && !r.closed {
		r.timer = time.AfterFunc(leastPause, l.retry)
	}
}

func (l *Library) retry() {
	start := time.Now()
	for _, path := range l.retries.take() {
		_ = l.Refresh(path) // which puts it back if there is still no room
	}
	// A large file may be scanned for a long time before the room runs out, so the pause
	// grows with the time that the round took.
	l.retries.endRound(max(leastPause, 10*time.Since(start)))
}

func (r *retries) take() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	paths := slices.Sorted(maps.Keys(r.paths))
	r.paths = nil
	return paths
}

func (r *retries) endRound(pause time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.paths) == 0 || r.closed {
		r.timer = nil
		return
	}
	r.timer.Reset(pause)
}

func (r *retries) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	if r.timer != nil {
		r.timer.Stop()
	}
}
