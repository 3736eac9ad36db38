// Package parallel spreads work over the cores.
package parallel

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"bgvfs/internal/guard"
)

// Map returns what each makes of every input, in their order. It stops at the
// first error, and turns a panic into one.
func Map[In, Out any](inputs []In, each func(In) (Out, error)) ([]Out, error) {
	return MapContext(context.Background(), inputs, func(_ context.Context, input In) (Out, error) { return each(input) })
}

// MapContext is Map that takes no further input once ctx has ended.
func MapContext[In, Out any](ctx context.Context, inputs []In, each func(context.Context, In) (Out, error)) ([]Out, error) {
	outputs := make([]Out, len(inputs))
	var taken atomic.Int64
	var failed atomic.Bool
	work := func() (err error) {
		for !failed.Load() && err == nil {
			i := int(taken.Add(1)) - 1
			if i >= len(inputs) {
				break
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			outputs[i], err = each(ctx, inputs[i])
		}
		return err
	}
	var workers errgroup.Group
	for range min(len(inputs), runtime.GOMAXPROCS(0)) {
		workers.Go(func() error {
			err := guard.Run(work)
			if err != nil {
				failed.Store(true)
			}
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	return outputs, nil
}
