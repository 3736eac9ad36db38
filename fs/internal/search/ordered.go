// This file prints the lines of many graphs in order, while all cores search. Each graph has
// a short channel of output, and the caller's goroutine empties these channels one after
// another. A worker waits while its channel is full, so the output that is held does not grow
// with the size of a graph, and the first lines are written as soon as they are found.

package search

import (
	"context"
	"errors"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"bgvfs/internal/guard"
)

const (
	chunkBytes     = 64 << 10
	chunksPerGraph = 16
	// graphsPerCore is how far the workers may be ahead of the graph that is being written.
	graphsPerCore = 16
)

// linesOf calls emit with each line of a graph.
type linesOf func(ctx context.Context, p graphRef, emit func(line []byte)) error

// printout is the output of one graph, on its way from a worker to the writer.
type printout struct {
	chunks chan []byte
	err    error // may be read once chunks is closed
}

// printInOrder writes the lines of each graph that next returns before io.EOF, and reports
// whether there were any.
func printInOrder(w io.Writer, next func(context.Context) (graphRef, error), lines linesOf) (found bool, err error) {
	ctx, stop := context.WithCancel(context.Background())
	printouts := make(chan *printout, graphsPerCore*runtime.GOMAXPROCS(0))
	var starter errgroup.Group
	starter.Go(func() error {
		defer close(printouts)
		return guard.Run(func() error { return startPrintouts(ctx, printouts, next, lines) })
	})
	defer func() {
		stop()
		if startErr := starter.Wait(); err == nil {
			err = startErr
		}
	}()
	for out := range printouts {
		for chunk := range out.chunks {
			found = true
			if _, err := w.Write(chunk); err != nil {
				return found, err
			}
		}
		if out.err != nil {
			return found, out.err
		}
	}
	return found, nil
}

// startPrintouts gives each graph to a worker, and returns when all workers have ended.
func startPrintouts(ctx context.Context, printouts chan<- *printout, next func(context.Context) (graphRef, error), lines linesOf) error {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	defer workers.Wait() //nolint:errcheck // Each worker leaves its error in its printout.
	for ctx.Err() == nil {
		p, err := next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		out := &printout{chunks: make(chan []byte, chunksPerGraph)}
		send(ctx, printouts, out)
		workers.Go(func() error {
			defer close(out.chunks)
			out.err = guard.Run(func() error { return out.fill(ctx, p, lines) })
			return nil
		})
	}
	return ctx.Err()
}

func (out *printout) fill(ctx context.Context, p graphRef, lines linesOf) error {
	var chunk []byte
	err := lines(ctx, p, func(line []byte) {
		if len(chunk) > 0 && len(chunk)+len(line) > chunkBytes {
			send(ctx, out.chunks, chunk)
			chunk = make([]byte, 0, chunkBytes)
		}
		chunk = append(chunk, line...)
	})
	if len(chunk) > 0 {
		send(ctx, out.chunks, chunk)
	}
	return err
}

// send sends a value, unless ctx ends first.
func send[T any](ctx context.Context, to chan<- T, value T) {
	select {
	case to <- value:
	case <-ctx.Done():
	}
}
