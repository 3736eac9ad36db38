package search

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime"
	"slices"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/parallel"
	"bgvfs/internal/query"
	"bgvfs/internal/text/plain"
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

// searchable is a dump that has nodes. The trees of a model count as its graphs.
type searchable interface {
	numGraphs() (int, error)
	// covered reports, for each graph, whether it satisfies the query's terms on
	// graphs.
	covered(ctx context.Context, m *query.Matcher) ([]bool, error)
	// candidates returns the covered graphs that may hold a match.
	candidates(ctx context.Context, m *query.Matcher) ([]graphRef, error)
	count(ctx context.Context, m *query.Matcher, graph int) (matches int, _ error)
	// links returns a graph's path within its dump, and its matches.
	links(ctx context.Context, m *query.Matcher, graph int) (graphPath string, _ []link, _ error)
	// lines calls emit with each line that the query command prints for a graph. A line is
	// valid until emit returns.
	lines(ctx context.Context, m *query.Matcher, graph int, asJSON bool, emit func(line []byte)) error
	// teach passes the words that occur in the covered graphs to a guesser, which
	// suggests similar terms from them.
	teach(ctx context.Context, m *query.Matcher, guesser *query.Guesser) error
}

// link is a match as search/ lists it.
type link struct {
	name string // within its graph
	path string // relative to its graph's
}

// searchableOf returns nil for a dump that has no nodes.
func searchableOf(d *library.Dump) searchable {
	if d.Graphs != nil {
		return graphs{d}
	}
	if d.View.Overview().IsModel {
		return forest{d}
	}
	return nil
}

// Print writes a line for each match: the graph's path and the node's line of
// text, or else a JSON object. It reports whether there was any.
func Print(w io.Writer, m *query.Matcher, dumps []*library.Dump, asJSON bool) (found bool, err error) {
	ctx := context.Background()
	candidates := newStream(m, dumps, func(_ context.Context, p graphRef) (graphRef, error) { return p, nil })
	err = parallel.InOrder(ctx, candidates.all(ctx), func(ctx context.Context, p graphRef, emit func([]byte, int)) error {
		return printGraph(ctx, m, p, asJSON, emit)
	}, func(chunk []byte) error {
		found = true
		_, err := w.Write(chunk)
		return err
	})
	return found, err
}

// printGraph emits the lines of a graph in chunks, each of which costs a write.
func printGraph(ctx context.Context, m *query.Matcher, p graphRef, asJSON bool, emit func(chunk []byte, size int)) error {
	const chunkBytes = 64 << 10
	var chunk []byte
	err := searchableOf(p.dump).lines(ctx, m, p.graph, asJSON, func(line []byte) {
		if len(chunk) > 0 && len(chunk)+len(line) > chunkBytes {
			emit(chunk, len(chunk))
			chunk = make([]byte, 0, chunkBytes)
		}
		chunk = append(chunk, line...)
	})
	if len(chunk) > 0 {
		emit(chunk, len(chunk))
	}
	return err
}

const jsonHead = `{"dump":%s,"graph":%d,"title":%s,"path":%s,"id":%d,"class":%s,"label":%s,"props":{`

func appendJSON(dst []byte, p graphRef, title, graphPath string, m match) []byte {
	n := m.node
	dst = fmt.Appendf(dst, jsonHead,
		quoted(p.dump.Name), p.graph, quoted(title), quoted(graphPath+"/"+m.path), n.ID, quoted(n.ClassName()), quoted(n.Label()))
	for i, prop := range n.Props {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, quoted(prop.Key)...)
		dst = appendValue(append(dst, ':'), prop.Value)
	}
	return append(dst, "}}\n"...)
}

func appendValue(dst []byte, v bgv.Value) []byte {
	switch v.(type) {
	case nil, bgv.Int, bgv.Bool:
		return bgv.AppendText(dst, v)
	case bgv.Ints, bgv.Doubles, bgv.List, *bgv.Position:
		dst = append(dst, '[')
		separator := ""
		for item := range bgv.Items(v, nil) {
			dst = append(dst, separator...)
			dst = append(dst, quoted(item)...)
			separator = ","
		}
		return append(dst, ']')
	}
	return append(dst, quoted(bgv.AppendText(nil, v))...)
}

func quoted[T string | []byte](text T) []byte {
	out, _ := plain.AppendJSONString(make([]byte, 0, len(text)+2), text)
	return out
}
