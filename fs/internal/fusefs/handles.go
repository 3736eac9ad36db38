package fusefs

import "sync"

// handles is a table of open files or directories, by the number that the kernel is given
// for each. The zero value is ready for use.
type handles[T any] struct {
	mu   sync.Mutex // guards the fields below
	open map[uint64]T
	last uint64
}

func (h *handles[T]) add(value T) uint64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.open == nil {
		h.open = map[uint64]T{}
	}
	h.last++
	h.open[h.last] = value
	return h.last
}

func (h *handles[T]) get(number uint64) T {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.open[number]
}

func (h *handles[T]) remove(number uint64) T {
	h.mu.Lock()
	defer h.mu.Unlock()
	value := h.open[number]
	delete(h.open, number)
	return value
}
