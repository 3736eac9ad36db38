// Package parallel spreads work over the cores.
package parallel

import (
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"bgvfs/internal/guard"
)

// Map returns what each makes of every input, in their order. It stops at the
// first error, and turns a panic into one.
func Map[In, Out any](inputs []In, each func(In) (Out, error)) ([]Out, error) {
	outputs := make([]Out, len(inputs))
	var taken atomic.Int64
	var failed atomic.Bool
	work := func() (err error) {
		for !failed.Load() && err == nil {
			i := int(taken.Add(1)) - 1
			if i >= len(inputs) {
				break
			}
			outputs[i], err = each(inputs[i])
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
