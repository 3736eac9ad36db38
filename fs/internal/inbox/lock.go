package inbox

import (
	"context"

	"golang.org/x/sync/semaphore"

	"bgvfs/internal/parallel"
)

// turnLock is the lock of a file. An encoding holds it for as long as that takes, so a process that
// is told to stop must be able to give up waiting.
type turnLock struct{ turn *semaphore.Weighted }

func newTurnLock() turnLock { return turnLock{semaphore.NewWeighted(1)} }

// lock takes the lock, unless ctx ends while it waits.
func (l turnLock) lock(ctx context.Context) error {
	if l.turn.TryAcquire(1) { // Acquire asks ctx for Done, at which a request starts a goroutine.
		return nil
	}
	return l.turn.Acquire(ctx, 1)
}

func (l turnLock) unlock() { l.turn.Release(1) }

// await calls encode under the lock. If ctx ends during the call, await returns at once, but the
// encoding runs to its end, so that what was written whole is not lost.
func (l turnLock) await(ctx context.Context, encode func() error) error {
	if err := l.lock(ctx); err != nil {
		return err
	}
	return parallel.Await(ctx, func() error {
		defer l.unlock()
		return encode()
	})
}
