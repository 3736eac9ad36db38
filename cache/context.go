package cache

import (
	"context"
	"time"

	"bgvfs/internal/guard"
)

// linger is how long a load goes on with nobody waiting. The kernel holds back a
// second lookup of a name until the first has failed, and that reader needs the load.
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
func (t *Table[K, V]) start(key K, it *item[V], load func(context.Context) (V, int, error)) {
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

// leave has a load stopped, unless another caller waits for it or soon does.
func (t *Table[K, V]) leave(it *item[V]) {
	t.cache.mu.Lock()
	defer t.cache.mu.Unlock()
	it.waiters--
	if it.waiters == 0 {
		time.AfterFunc(linger, func() { t.stopIfUnwanted(it) })
	}
}

// stopIfUnwanted leaves the item in the table until its load has ended, so that
// there are never two loads of one key.
func (t *Table[K, V]) stopIfUnwanted(it *item[V]) {
	t.cache.mu.Lock()
	defer t.cache.mu.Unlock()
	if it.waiters == 0 && it.stop != nil {
		it.unwanted = true
		it.stop()
	}
}
