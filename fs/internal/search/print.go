package search

import (
	"context"
	"fmt"
	"io"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/library"
	"bgvfs/internal/parallel"
	"bgvfs/internal/query"
	"bgvfs/internal/text/plain"
)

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
