package inbox

import (
	"context"

	"bgvfs/internal/parallel"
)

// turnLock is the lock of a file. An encoding holds it for as long as that takes, so a process that
// is told to stop must be able to give up waiting. It is a channel with room for one value.
type turnLock chan struct{}

// lock takes the lock, unless ctx ends while it waits.
func (l turnLock) lock(ctx context.Context) error {
	select {
	case l <- struct{}{}: // A request starts a goroutine when it is asked for Done.
		return nil
	default:
	}
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l turnLock) unlock() { <-l }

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
