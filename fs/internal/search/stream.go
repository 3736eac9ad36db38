package search

import (
	"context"
	"errors"
	"io"
	"iter"
	"runtime"
	"slices"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/parallel"
	"bgvfs/internal/query"
)

// graphRef is a graph of a mounted BGV dump, or a tree of a model.
type graphRef struct {
	dump  *library.Dump
	graph int
}

// stream evaluates the graphs that may hold a match, and gives the results in dump
// order. It evaluates several graphs at a time on all cores, but only during a call of
// next.
type stream[R any] struct {
	matcher  *query.Matcher
	evaluate func(context.Context, graphRef) (R, error)

	dumps      []*library.Dump
	candidates []graphRef
	results    []R
}

// newStream returns a stream that calls evaluate for each graph that may hold a match.
func newStream[R any](m *query.Matcher, dumps []*library.Dump, evaluate func(context.Context, graphRef) (R, error)) *stream[R] {
	dumps = slices.DeleteFunc(slices.Clone(dumps), func(d *library.Dump) bool { return !covers(m, d) })
	return &stream[R]{matcher: m, evaluate: evaluate, dumps: dumps}
}

// next returns the next result, or io.EOF.
func (s *stream[R]) next(ctx context.Context) (result R, err error) {
	for len(s.results) == 0 && err == nil {
		switch {
		case len(s.candidates) > 0:
			s.results, err = takeSome(ctx, &s.candidates, s.evaluate)
		case len(s.dumps) > 0:
			var candidates [][]graphRef
			candidates, err = takeSome(ctx, &s.dumps, func(ctx context.Context, d *library.Dump) ([]graphRef, error) {
				return searchableOf(d).candidates(ctx, s.matcher)
			})
			s.candidates = slices.Concat(candidates...)
		default:
			err = io.EOF
		}
	}
	if err == nil {
		result = s.results[0]
		s.results = s.results[1:]
	}
	return result, err
}

// all yields the remaining results. An error is the last that it yields.
func (s *stream[R]) all(ctx context.Context) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		for {
			result, err := s.next(ctx)
			if errors.Is(err, io.EOF) || !yield(result, err) || err != nil {
				return
			}
		}
	}
}

// takeSome calls each, in parallel, for the first few items of a queue, and removes
// those items. If a call fails, the queue stays as it is. An item whose dump has gone
// gives the zero Out.
func takeSome[In, Out any](ctx context.Context, queue *[]In, each func(context.Context, In) (Out, error)) ([]Out, error) {
	head := (*queue)[:min(len(*queue), 16*runtime.GOMAXPROCS(0))]
	out, err := parallel.Map(ctx, head, func(ctx context.Context, item In) (Out, error) {
		result, err := each(ctx, item)
		if tree.IsGone(err) {
			var none Out
			return none, nil
		}
		return result, err
	})
	*queue = (*queue)[len(out):]
	return out, err
}
