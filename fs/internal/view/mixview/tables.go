package mixview

import (
	"fmt"

	"bgvfs/codec/mix"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/text/plain"
)

// frameTable describes a file that has a row for each frame, or for some frames.
type frameTable struct {
	header    string
	blocks    []int // those to read, or nil for all
	appendRow func(dst []byte, f *mix.Frame) []byte
}

func (c *capture) pieces(t frameTable) *tree.Pieces {
	return tree.NewPieces(c.source.Cache, c.piece(t, 0))
}

// piece renders a table's blocks from the position first, until it has about
// tree.PieceSize bytes. It also returns the piece that follows.
func (c *capture) piece(t frameTable, first int) tree.Piece {
	return func() (out []byte, next tree.Piece, err error) {
		l, err := c.layout()
		if err != nil {
			return nil, nil, err
		}
		if first == 0 {
			out = append(out, t.header...)
		}
		for i := first; i < l.NumBlocks() && (t.blocks == nil || i < len(t.blocks)); i++ {
			if len(out) >= tree.PieceSize {
				return out, c.piece(t, i), nil
			}
			block := i
			if t.blocks != nil {
				block = t.blocks[i]
			}
			if err := l.Visit(c.source.Store, block, func(f *mix.Frame) { out = t.appendRow(out, f) }); err != nil {
				return nil, nil, err
			}
		}
		return out, nil, nil
	}
}

func (c *capture) header() string {
	header := "frame"
	for _, f := range fieldsOf(c.summary.Timed) {
		header += "\t" + f.name
	}
	return header + "\n"
}

func appendRow(dst []byte, f *mix.Frame) []byte {
	if f.Err != nil {
		return fmt.Appendf(dst, "# bad frame %d: at byte %d: %v\n", f.Number, f.Offset, f.Err)
	}
	dst = appendInt(dst, f.Number)
	for _, field := range fieldsOf(!f.Time.IsZero()) {
		dst = append(dst, '\t')
		if field.text != nil {
			dst = plain.AppendEscaped(dst, field.text(f))
		} else {
			dst = field.appendPlain(dst, f)
		}
	}
	return append(dst, '\n')
}

func appendJSON(dst []byte, f *mix.Frame) []byte {
	if f.Err != nil {
		return dst
	}
	return f.AppendJSON(dst)
}
