package fusefs

import (
	"sync"
	"time"

	"bgvfs/fs/internal/proc"
)

const (
	// longPause is how long a reader may pause before it is asked whether it is still there.
	longPause = 10 * time.Second
	// maxUnfinished bounds the memory of files that readers leave halfway, as grep -l does.
	maxUnfinished = 64
)

// taskKey names the reading of a file or of a directory.
type taskKey struct {
	node     uint64
	snapshot uint64 // is not zero for a listing of a directory that changes
}

// reader is a thread that has a file or a directory open.
type reader struct {
	thread uint32
	inode  uint64
}

// unfinished keeps a value from one request of a reader to the next. Nothing announces that a reader
// has closed its file. So a value goes once it has not been used for long and /proc no longer shows
// the file as open, or when it is the oldest of too many. The zero value is ready for use.
type unfinished[T any] struct {
	mu    sync.Mutex // guards the fields below, and each task's lastUse
	tasks map[taskKey]*task[T]
	uses  uint64
}

type task[T any] struct {
	value   T
	timer   *time.Timer
	lastUse uint64
}

func (u *unfinished[T]) put(key taskKey, value T, r reader) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.tasks == nil {
		u.tasks = map[taskKey]*task[T]{}
	}
	u.remove(key)
	if len(u.tasks) == maxUnfinished {
		u.remove(u.oldest())
	}
	u.uses++
	u.tasks[key] = &task[T]{value, time.AfterFunc(longPause, func() { u.expire(key, r) }), u.uses}
}

func (u *unfinished[T]) expire(key taskKey, r reader) {
	if len(proc.OpenFlags(r.thread, r.inode)) > 0 {
		u.get(key)
	} else {
		u.take(key)
	}
}

// oldest returns the key that has not been used for the longest. It needs u.mu.
func (u *unfinished[T]) oldest() (oldest taskKey) {
	lastUse := u.uses
	for key, t := range u.tasks {
		if t.lastUse <= lastUse {
			oldest = key
			lastUse = t.lastUse
		}
	}
	return oldest
}

// get returns a value, and puts off its expiry.
func (u *unfinished[T]) get(key taskKey) (value T, ok bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	t, ok := u.tasks[key]
	if !ok {
		return value, false
	}
	t.timer.Reset(longPause)
	u.uses++
	t.lastUse = u.uses
	return t.value, true
}

// take removes a value, and returns it.
func (u *unfinished[T]) take(key taskKey) (T, bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.remove(key)
}

// remove needs u.mu.
func (u *unfinished[T]) remove(key taskKey) (value T, ok bool) {
	t, ok := u.tasks[key]
	if !ok {
		return value, false
	}
	t.timer.Stop()
	delete(u.tasks, key)
	return t.value, true
}

// nodes returns the ids of the nodes that have a value.
func (u *unfinished[T]) nodes() (ids []uint64) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for key := range u.tasks {
		ids = append(ids, key.node)
	}
	return ids
}
