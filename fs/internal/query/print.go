package query

import (
	"errors"
	"fmt"
	"io"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/internal/graal/lines"
	"bgvfs/internal/plain"
)

// Print writes a line for each match: the graph's path and the node's line of
// text, or else a JSON object. It reports whether there was any.
func (m *Matcher) Print(w io.Writer, dumps []*library.Dump, asJSON bool) (found bool, err error) {
	stream := NewStream(m, dumps, func(p Place) (out []byte, err error) {
		err = m.Visit(p, func(c *bgvview.Contents, matches []Match) {
			graphPath := p.Dump.Name + "/" + c.GraphPath(p.Graph)
			for _, match := range matches {
				if asJSON {
					out = appendJSON(out, p, c.Graph(p.Graph).Title, graphPath, match)
				} else {
					out = lines.AppendNode(append(append(out, graphPath...), '\t'), match.Prefix, match.Node)
				}
			}
		})
		return out, err
	})
	for {
		out, err := stream.Next()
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

func appendJSON(dst []byte, p Place, title, graphPath string, match Match) []byte {
	n := match.Node
	dst = appendQuoted(append(dst, `{"dump":`...), p.Dump.Name)
	dst = appendQuoted(fmt.Appendf(dst, `,"graph":%d,"title":`, p.Graph), title)
	dst = appendQuoted(append(dst, `,"path":`...), graphPath+"/"+match.Path)
	dst = appendQuoted(fmt.Appendf(dst, `,"id":%d,"class":`, n.ID), n.ClassName())
	dst = appendQuoted(append(dst, `,"label":`...), n.AppendLabel(nil))
	dst = append(dst, `,"props":{`...)
	for i, prop := range n.Props {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendValue(append(appendQuoted(dst, prop.Key), ':'), prop.Value)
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
			dst, separator = appendQuoted(append(dst, separator...), item), ","
		}
		return append(dst, ']')
	}
	return appendQuoted(dst, bgv.AppendText(nil, v))
}

func appendQuoted[T string | []byte](dst []byte, text T) []byte {
	dst, _ = plain.AppendJSONString(dst, text)
	return dst
}
