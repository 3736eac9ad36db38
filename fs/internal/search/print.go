package search

import (
	"context"
	"errors"
	"fmt"
	"io"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/library"
	"bgvfs/internal/plain"
	"bgvfs/internal/query"
)

// Print writes a line for each match: the graph's path and the node's line of
// text, or else a JSON object. It reports whether there was any.
func Print(w io.Writer, m *query.Matcher, dumps []*library.Dump, asJSON bool) (found bool, err error) {
	texts := newStream(m, dumps, func(ctx context.Context, p place) ([]byte, error) {
		return searchableOf(p.dump).lines(ctx, m, p.graph, asJSON)
	})
	for {
		out, err := texts.next(context.Background())
		if errors.Is(err, io.EOF) {
			return found, nil
		}
		if len(out) > 0 {
			found = true
			_, err = w.Write(out)
		}
		if err != nil {
			return found, err
		}
	}
}

const jsonHead = `{"dump":%s,"graph":%d,"title":%s,"path":%s,"id":%d,"class":%s,"label":%s,"props":{`

func appendJSON(dst []byte, p place, title, graphPath string, m match) []byte {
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
