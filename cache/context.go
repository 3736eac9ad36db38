package cache

import (
	"context"
	"time"

	"bgvfs/internal/guard"
)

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
			t.leave(it)
			var none V
			return none, ctx.Err()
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
