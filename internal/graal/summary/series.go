package summary

import "bgvfs/internal/graal/ir"

// Series writes the summaries of successive graphs, and reuses the last text when a phase
// changed nothing. The zero Series is ready for use. It is not safe for concurrent use.
type Series struct {
	latest  *ir.Graph
	text    []byte // of latest
	scratch []byte
}

// Text returns the same bytes as [Text]. Several graphs may share the result, so the caller
// must not change it.
func (s *Series) Text(g *ir.Graph) []byte {
	if s.latest != nil && g.Repeats(s.latest) {
		return s.text
	}
	s.scratch = appendText(s.scratch[:0], g)
	s.latest = g
	s.text = append([]byte(nil), s.scratch...)
	return s.text
}
