package run

import (
	"context"

	"bgvfs/internal/graal/beside"
	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/ir"
)

// Span is the memory that some installed code took. Its Start is 0 if the code was not installed.
type Span struct {
	Start uint64
	Bytes int
}

// SpanOf returns the span of a compilation in a .cfg file.
func SpanOf(c *cfg.Compilation) Span { return Span{c.Start, c.Bytes} }

// Holds reports whether an address lies in the span.
func (s Span) Holds(address uint64) bool {
	return s.Start != 0 && address >= s.Start && address-s.Start < uint64(s.Bytes)
}

// Spans returns where the code of each compilation was installed. It reads only the index of the
// .cfg files, so [Compilation.Backend] may still refuse the file that a span came from.
func Spans(ctx context.Context, all []*Compilation) (map[*Compilation][]Span, error) {
	byFile := map[*beside.File]map[string][]Span{}
	spans := map[*Compilation][]Span{}
	for _, c := range all {
		for _, f := range c.cfgs {
			if byFile[f] == nil {
				byFile[f] = spansByID(ctx, f)
			}
			spans[c] = append(spans[c], byFile[f][c.ID]...)
		}
	}
	return spans, ctx.Err()
}

func spansByID(ctx context.Context, f *beside.File) map[string][]Span {
	inFile, _ := f.Compilations(ctx) // The status file tells why a file cannot be read.
	byID := map[string][]Span{}
	for _, c := range inFile {
		if c.Start != 0 {
			id := ir.IDWithin(c.Title)
			byID[id] = append(byID[id], SpanOf(c))
		}
	}
	return byID
}
