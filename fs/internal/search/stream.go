package search

import (
	"context"
	"io"
	"runtime"
	"slices"

	"bgvfs/fs/internal/library"
	"bgvfs/internal/parallel"
	"bgvfs/internal/query"
)

// place is a graph of a mounted BGV dump, or a tree of a model.
type place struct {
	dump  *library.Dump
	graph int
}

// stream goes through the graphs that may hold a match, in dump order. It
// works on all cores, a few graphs ahead of its reader, and only within next.
type stream[R any] struct {
	matcher  *query.Matcher
	evaluate func(context.Context, place) (R, error)

	dumps   []*library.Dump
	places  []place
	results []R
}

// newStream returns a stream of what evaluate makes of each such graph.
func newStream[R any](m *query.Matcher, dumps []*library.Dump, evaluate func(context.Context, place) (R, error)) *stream[R] {
	dumps = slices.DeleteFunc(slices.Clone(dumps), func(d *library.Dump) bool { return !covers(m, d) })
	return &stream[R]{matcher: m, evaluate: evaluate, dumps: dumps}
}

// next returns the next result, or io.EOF.
func (s *stream[R]) next(ctx context.Context) (result R, err error) {
	for len(s.results) == 0 && err == nil {
		switch {
		case len(s.places) > 0:
			s.results, err = takeSome(ctx, &s.places, s.evaluate)
		case len(s.dumps) > 0:
			var places [][]place
			places, err = takeSome(ctx, &s.dumps, func(_ context.Context, d *library.Dump) ([]place, error) {
				return searchableOf(d).candidates(s.matcher)
			})
			s.places = slices.Concat(places...)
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

// takeSome maps the head of a queue in parallel. If that fails, the queue stays as it is.
func takeSome[In, Out any](ctx context.Context, queue *[]In, each func(context.Context, In) (Out, error)) ([]Out, error) {
	head := (*queue)[:min(len(*queue), 16*runtime.GOMAXPROCS(0))]
	out, err := parallel.MapContext(ctx, head, each)
	*queue = (*queue)[len(out):]
	return out, err
}
