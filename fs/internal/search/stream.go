package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime"
	"slices"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/lists"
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
	dumps = lists.Where(dumps, func(d *library.Dump) bool { return covers(m, d) })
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
	// covered reports, for each graph, whether it satisfies the query's terms on
	// graphs.
	covered(ctx context.Context, m *query.Matcher) ([]bool, error)
	// candidates returns the covered graphs that may hold a match.
	candidates(ctx context.Context, m *query.Matcher) ([]graphRef, error)
	// locate returns a graph's title, and its directory within that of its dump.
	locate(graph int) (title, dir string, _ error)
	// search calls use for each match in a graph. A match is valid until use returns.
	search(ctx context.Context, m *query.Matcher, graph int, use func(match)) error
	// teach passes the words that occur in the covered graphs to a guesser, which
	// suggests similar terms from them.
	teach(ctx context.Context, m *query.Matcher, guesser *query.Guesser) error
}

// match is a node that a query found.
type match interface {
	// count returns how many things the match stands for.
	count() int
	// link returns the match's name within its graph, and its directory within that of the graph.
	link() (name, dir string)
	// describe returns what the JSON of every match has.
	describe() (id int, class, label string)
	// appendProps appends the members of the JSON object of its properties.
	appendProps(dst []byte) []byte
	// appendLine appends the line that it has in text/.
	appendLine(dst []byte) []byte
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

// Style is how a match is printed.
type Style int

// The styles.
const (
	// AsText is the graph's path and the node's line of text.
	AsText Style = iota
	AsJSON
	// Brief is what summary.txt says of a compiler's node. The node of a model is short as it is.
	Brief
)

// Print writes each match, and reports whether there was any.
func Print(w io.Writer, m *query.Matcher, dumps []*library.Dump, style Style) (found bool, err error) {
	ctx := context.Background()
	candidates := newStream(m, dumps, func(_ context.Context, p graphRef) (graphRef, error) { return p, nil })
	err = parallel.InOrder(ctx, candidates.all(ctx), func(ctx context.Context, p graphRef, emit func([]byte, int)) error {
		return printGraph(ctx, m, p, style, emit)
	}, func(chunk []byte) error {
		found = true
		_, err := w.Write(chunk)
		return err
	})
	return found, err
}

// printGraph emits the lines of a graph in chunks, each of which costs a write.
func printGraph(ctx context.Context, m *query.Matcher, p graphRef, style Style, emit func(chunk []byte, size int)) error {
	const chunkBytes = 64 << 10
	source := searchableOf(p.dump)
	title, dir, err := source.locate(p.graph)
	if err != nil {
		return err
	}
	graphPath := p.dump.Name + "/" + dir
	var brief *briefer
	if style == Brief && p.dump.Graphs != nil {
		if brief, err = newBriefer(ctx, p, title); err != nil {
			return err
		}
	}
	var chunk, line []byte
	err = source.search(ctx, m, p.graph, func(found match) {
		if ctx.Err() != nil {
			return
		}
		switch {
		case style == AsJSON:
			line = appendJSON(line[:0], p, title, graphPath, found)
		case brief != nil:
			line = brief.appendRows(line[:0], found.(*graphNode))
		default:
			line = append(line[:0], graphPath...)
			line = found.appendLine(append(line, '\t'))
		}
		if len(chunk) > 0 && len(chunk)+len(line) > chunkBytes {
			emit(chunk, len(chunk))
			chunk = make([]byte, 0, chunkBytes)
		}
		chunk = append(chunk, line...)
	})
	if len(chunk) > 0 {
		emit(chunk, len(chunk))
	}
	return cmp.Or(err, ctx.Err())
}

func appendJSON(dst []byte, p graphRef, title, graphPath string, found match) []byte {
	_, dir := found.link()
	id, class, label := found.describe()
	dst = fmt.Appendf(dst, `{"dump":%s,"graph":%d,"title":%s,"path":%s,"id":%d,"class":%s,"label":%s,"props":{`,
		quoted(p.dump.Name), p.graph, quoted(title), quoted(graphPath+"/"+dir), id, quoted(class), quoted(label))
	return append(found.appendProps(dst), "}}\n"...)
}

func quoted[T string | []byte](text T) []byte {
	out, _ := plain.AppendJSONString(make([]byte, 0, len(text)+2), text)
	return out
}
