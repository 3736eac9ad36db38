// Package parallel runs functions on other goroutines. [Map] and [InOrder] spread work
// over the cores, [Pipe] turns a function that writes into a reader, and [Await]
// waits for a function that cannot be interrupted. Each of them returns a panic as
// an error, so that a bug which one dump sets off does not end the mount.
package parallel

import (
	"cmp"
	"context"
	"io"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"bgvfs/internal/guard"
)

// Run calls work on n goroutines at once. It waits for all of them, and returns
// the first error.
func Run(n int, work func() error) error {
	var workers errgroup.Group
	for range n {
		workers.Go(func() error { return guard.Run(work) })
	}
	return workers.Wait()
}

// Map calls each for every input, on all cores, and returns the results in the
// order of the inputs. It takes no further input after an error, or once ctx has
// ended. Of several errors it returns that of the earliest input, so that the same
// inputs always give the same message.
func Map[In, Out any](ctx context.Context, inputs []In, each func(context.Context, In) (Out, error)) ([]Out, error) {
	outputs := make([]Out, len(inputs))
	errs := make([]error, len(inputs))
	var taken atomic.Int64
	err := Run(min(len(inputs), runtime.GOMAXPROCS(0)), func() (err error) {
		// Whatever ends one worker, even a panic, leaves no input for the others.
		defer taken.Store(int64(len(inputs)))
		for err == nil {
			i := int(taken.Add(1)) - 1
			if i >= len(inputs) {
				break
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			outputs[i], err = each(ctx, inputs[i])
			errs[i] = err
		}
		return err
	})
	if err != nil {
		return nil, cmp.Or(cmp.Or(errs...), err) // A panic, or the end of ctx, is of no input.
	}
	return outputs, nil
}

// Await calls work on a new goroutine, and returns its error. If ctx ends first,
// Await returns the context's error, and work runs on. The caller may therefore
// read what work has stored only after a result of nil.
func Await(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	ended := ctx.Done()
	go func() { done <- guard.Run(work) }()
	select {
	case err := <-done:
		return err
	case <-ended:
		return ctx.Err()
	}
}

// PipeReader reads what a function on another goroutine writes.
type PipeReader struct {
	reader *io.PipeReader
	done   chan struct{} // closed when the function has returned
	err    error         // the function's result, once done is closed
}

// Pipe calls write on a new goroutine, and returns a reader of its output. After
// the last byte, Read returns the error of write, or io.EOF if there was none. A
// panic in write counts as an error. The caller must call Close.
func Pipe(write func(io.Writer) error) *PipeReader {
	reader, writer := io.Pipe()
	p := &PipeReader{reader: reader, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.err = guard.Run(func() error { return write(writer) })
		writer.CloseWithError(p.err)
	}()
	return p
}

func (p *PipeReader) Read(buffer []byte) (int, error) { return p.reader.Read(buffer) }

// Close makes further writes fail, waits for the writing function to return, and
// returns its error. Whatever the function was using is then free for other use.
func (p *PipeReader) Close() error {
	p.reader.Close()
	<-p.done
	return p.err
}
