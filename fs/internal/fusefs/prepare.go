package fusefs

import (
	"context"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/parallel"
)

// smallestEntry is the least that an entry with its details takes in a reply.
const smallestEntry = 160

// prepare takes the snapshot of a directory that changes, if it has none or afresh is set.
// It then asks for the entry at a position, so that a directory of search results finds
// all that one reply can hold. That runs on another goroutine, so that an interrupted
// caller is answered at once.
func (l *openDir) prepare(ctx context.Context, position int, afresh bool) error {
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
		_, _ = l.snapshot.At(ctx, position) // list meets any error again
		return nil
	}
	// A search also stops when ctx ends, but only after its current step.
	return parallel.Await(ctx, reach)
}
