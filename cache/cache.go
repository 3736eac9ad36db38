// Package cache holds decoded graphs and rendered files within a budget of bytes.
//
// A [Cache] is the budget, and each [Table] is a typed map that is charged to it. When the
// budget is exceeded, the least recently used item of any table is dropped. A caller asks
// for a key together with the function that loads it. Callers who ask for the same key at
// the same time share one load, and a slow load stops when all of them have gone.
//
// Only a table keeps its items alive. So the items of a dump that has gone are freed together
// with the dump, though they stay charged until their turn to be dropped comes.
package cache

import (
	"container/list"
	"context"
	"errors"
	"math"
	"sync"
	"time"
	"weak"

	"bgvfs/internal/guard"
)

// alwaysKept is the number of recently used items that are never evicted, whatever
// their size. No item is charged more than the budget divided by this number. Without
// this rule, a graph larger than the budget would be decoded again for each of its
// files.
const alwaysKept = 4

// overhead is the cost of the bookkeeping for one item.
const overhead = 256

var errAbandoned = errors.New("the load that this request waited for panicked")

// Cache is one budget, shared by any number of Tables. The least recently
// used item goes first.
type Cache struct {
	// mu guards used and recent, and in each Table the items and their places.
	// It is not held during a load, and no other lock is taken under it.
	mu     sync.Mutex
	budget int64
	used   int64
	recent list.List // of resident, newest first
}

type resident struct {
	weight int64
	evict  func() // called with Cache.mu held
}

// New returns an empty cache with a budget in bytes.
func New(budget int64) *Cache { return &Cache{budget: budget} }

// Usage returns the bytes charged and the budget.
func (c *Cache) Usage() (used, budget int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.used, c.budget
}

// admit charges an item to the budget, and evicts other items to make room. The caller
// holds c.mu.
func (c *Cache) admit(r resident) *list.Element {
	place := c.recent.PushFront(r)
	c.used += r.weight
	for c.used > c.budget && c.recent.Len() > alwaysKept {
		oldest := c.recent.Remove(c.recent.Back()).(resident)
		c.used -= oldest.weight
		oldest.evict()
	}
	return place
}

// Table maps keys to values that are charged to a Cache.
type Table[K comparable, V any] struct {
	cache *Cache
	items map[K]*item[K, V]
}

type item[K comparable, V any] struct {
	table *Table[K, V]
	key   K
	done  chan struct{} // value, err and unwanted may be read once it is closed
	place *list.Element // nil while loading
	value V
	err   error

	waiters  int
	stop     func() // set during a load in the background
	unwanted bool   // the load was stopped, as nobody waited for it
}

// presence says whether the value for a key is missing, being loaded, or loaded.
type presence int

const (
	missing presence = iota // the caller must load it
	loading
	loaded
)

// NewTable returns an empty table that shares c's budget.
func NewTable[K comparable, V any](c *Cache) *Table[K, V] { return &Table[K, V]{cache: c} }

// Unbudgeted returns a table that shares each load among its callers, and evicts nothing.
func Unbudgeted[K comparable, V any]() *Table[K, V] { return NewTable[K, V](New(math.MaxInt64)) }

// Get returns the value for key. On a miss it calls load, which also returns
// the value's size in bytes. Concurrent misses share one load, and errors are
// not kept.
func (t *Table[K, V]) Get(key K, load func() (V, int, error)) (V, error) {
	for {
		it, state := t.join(key)
		switch state {
		case missing:
			return t.fill(key, it, load)
		case loading:
			<-it.done
		case loaded:
		}
		if !it.unwanted {
			return it.value, it.err
		}
	}
}

// join returns the item for a key, and counts the caller among those who wait for it.
func (t *Table[K, V]) join(key K) (*item[K, V], presence) {
	c := t.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	it := t.items[key]
	switch {
	case it == nil:
		it = &item[K, V]{table: t, key: key, done: make(chan struct{}), err: errAbandoned, waiters: 1}
		if t.items == nil {
			t.items = map[K]*item[K, V]{}
		}
		t.items[key] = it
		return it, missing
	case it.place == nil:
		it.waiters++
		return it, loading
	}
	c.recent.MoveToFront(it.place)
	return it, loaded
}

// fill loads an item in the caller's goroutine.
func (t *Table[K, V]) fill(key K, it *item[K, V], load func() (V, int, error)) (V, error) {
	var size int
	defer func() { t.settle(key, it, size) }()
	it.value, size, it.err = load()
	return it.value, it.err
}

// Take removes a value that has been loaded, and returns it. Of several callers only one gets it.
func (t *Table[K, V]) Take(key K) (value V, ok bool) {
	c := t.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	it := t.items[key]
	if it == nil || it.place == nil {
		return value, false
	}
	t.evict(it)
	return it.value, true
}

// Clear removes the values that have been loaded.
func (t *Table[K, V]) Clear() {
	t.cache.mu.Lock()
	defer t.cache.mu.Unlock()
	for _, it := range t.items {
		if it.place != nil {
			t.evict(it)
		}
	}
}

// evict removes a loaded item. The caller holds the cache's lock.
func (t *Table[K, V]) evict(it *item[K, V]) {
	t.cache.used -= t.cache.recent.Remove(it.place).(resident).weight
	t.drop(it.key)
}

// Loading reports whether the value for key is being loaded, so that a Get would wait.
func (t *Table[K, V]) Loading(key K) bool {
	t.cache.mu.Lock()
	defer t.cache.mu.Unlock()
	it := t.items[key]
	return it != nil && it.place == nil
}

// settle ends a load, and wakes those who wait for it.
func (t *Table[K, V]) settle(key K, it *item[K, V], size int) {
	t.cache.mu.Lock()
	defer t.cache.mu.Unlock()
	defer close(it.done)
	it.stop = nil
	if it.err != nil || it.unwanted {
		t.drop(key)
		return
	}
	weight := min(int64(size), t.cache.budget/alwaysKept) + overhead
	it.place = t.cache.admit(resident{weight, evictor(weak.Make(it))})
}

// evictor returns a function that removes an item from its table. The pointer is weak because
// a small key or value may refer to a whole dump, which the cache must not keep alive.
func evictor[K comparable, V any](pointer weak.Pointer[item[K, V]]) func() {
	return func() {
		if it := pointer.Value(); it != nil {
			it.table.drop(it.key)
		}
	}
}

// drop removes a key from the table. The caller holds the cache's lock.
func (t *Table[K, V]) drop(key K) {
	delete(t.items, key)
	if len(t.items) == 0 {
		t.items = nil // a map never shrinks, and there are tables for every dump
	}
}

// linger is how long a load continues after its last caller has stopped waiting. The
// kernel delays a second lookup of a name until the first lookup has failed, and the
// second lookup needs the same load.
const linger = 50 * time.Millisecond

// GetContext is Get for a slow load. It returns ctx's error as soon as ctx ends.
// The load goes on while any caller waits for it, and its own context ends just
// after the last one has left. What it returns after that is not kept.
//
// If ctx can end, a miss takes a goroutine, in which a panic becomes an error.
// A hit does not look at ctx.
func (t *Table[K, V]) GetContext(ctx context.Context, key K, load func(context.Context) (V, int, error)) (V, error) {
	for {
		it, state := t.join(key)
		switch {
		case state == loaded:
			return it.value, nil
		case state == missing && ctx.Done() == nil:
			return t.fill(key, it, func() (V, int, error) { return load(ctx) })
		case state == missing:
			t.start(key, it, load)
		}
		select {
		case <-it.done:
		case <-ctx.Done():
		}
		// If both are ready, select takes either, and the result must not depend on that.
		if err := ctx.Err(); err != nil {
			t.leave(it)
			var none V
			return none, err
		}
		if !it.unwanted {
			return it.value, it.err
		}
	}
}

// start loads an item in the background.
func (t *Table[K, V]) start(key K, it *item[K, V], load func(context.Context) (V, int, error)) {
	ctx, stop := context.WithCancel(context.Background())
	t.cache.mu.Lock()
	it.stop = stop
	t.cache.mu.Unlock()
	go func() {
		defer stop()
		var size int
		it.err = guard.Run(func() (err error) {
			it.value, size, err = load(ctx)
			return err
		})
		t.settle(key, it, size)
	}()
}

// leave notes that a caller has stopped waiting for a load. If it was the last caller,
// the load is stopped after linger, unless a new caller is waiting by then.
func (t *Table[K, V]) leave(it *item[K, V]) {
	t.cache.mu.Lock()
	defer t.cache.mu.Unlock()
	it.waiters--
	if it.waiters == 0 {
		time.AfterFunc(linger, func() { t.stopIfUnwanted(it) })
	}
}

// stopIfUnwanted cancels a load if no caller waits for it. The item stays in the table
// until the load has ended, so that there are never two loads of one key.
func (t *Table[K, V]) stopIfUnwanted(it *item[K, V]) {
	t.cache.mu.Lock()
	defer t.cache.mu.Unlock()
	if it.waiters == 0 && it.stop != nil {
		it.unwanted = true
		it.stop()
	}
}
