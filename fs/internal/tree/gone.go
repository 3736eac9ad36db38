package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
)

// A dump may be removed or replaced while a view of many dumps reads it. Such a view must leave
// that dump out, but must still report the errors of the dumps that exist. This file tells the
// two kinds of error apart.

// ErrGone is returned by a Dir or a File that stands for something which no longer exists.
var ErrGone = fmt.Errorf("it has been removed or replaced (%w)", fs.ErrNotExist)

// StaleError is a failed read of a dump whose file has changed since it was indexed.
type StaleError struct {
	Err error
	// HasGone brings the mount up to date with the file, and reports whether the dump has then
	// been removed or replaced. It may have to scan the file.
	HasGone func() bool
}

func (e *StaleError) Error() string { return e.Err.Error() }

func (e *StaleError) Unwrap() error { return e.Err }

// IsGone reports whether an error is about a dump that is no longer mounted.
func IsGone(err error) bool {
	if stale, ok := errors.AsType[*StaleError](err); ok {
		return stale.HasGone()
	}
	return errors.Is(err, ErrGone)
}

// WithoutGone calls build again for as long as it fails because a dump has gone. Each call of
// build must start from the dumps that are mounted at that time.
func WithoutGone[T any](ctx context.Context, build func(context.Context) (T, error)) (T, error) {
	for {
		built, err := build(ctx)
		if !IsGone(err) {
			return built, err
		}
		if ctx.Err() != nil {
			return built, ctx.Err()
		}
	}
}
