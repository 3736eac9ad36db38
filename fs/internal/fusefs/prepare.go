package fusefs

import (
	"context"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/guard"
)

// smallestEntry is the least that an entry with its details takes in a reply.
const smallestEntry = 160

// prepare takes a snapshot, and has a slow one search as far as a position.
func (l *listing) prepare(ctx context.Context, position int, afresh bool) error {
	snapshotter, ok := l.Dir.(tree.Snapshotter)
	if !ok {
		return nil
	}
	reach := func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		if afresh || l.snapshot == nil {
			l.snapshot = snapshotter.Snapshot()
		}
		_, _ = tree.At(ctx, l.snapshot, position) // list meets any error again
		return nil
	}
	if _, slow := l.Dir.(tree.SlowDir); !slow {
		return reach()
	}
	// The search ends with ctx too, but only after the step that it is in.
	interrupted := ctx.Done()
	done := make(chan error, 1)
	go func() { done <- guard.Run(reach) }()
	select {
	case err := <-done:
		return err
	case <-interrupted:
		return ctx.Err()
	}
}
