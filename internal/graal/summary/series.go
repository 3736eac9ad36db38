package summary

import "bgvfs/internal/graal/ir"

// Series writes the summaries of one graph after another, of which many are
// unchanged. The zero Series is ready for use, by one goroutine.
type Series struct {
	latest  *ir.Graph
	text    []byte // of latest
	scratch []byte
}

// Text is [Text], but graphs may share the result, so nobody may change it.
func (s *Series) Text(g *ir.Graph) []byte {
	if s.latest != nil && g.Repeats(s.latest) {
		return s.text
	}
	s.scratch = appendText(s.scratch[:0], g)
	s.latest = g
	s.text = append([]byte(nil), s.scratch...)
	return s.text
}
