package mixview

import (
	"fmt"

	"bgvfs/codec/mix"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/plain"
)

// table is a file with a row for each frame, or for some.
type table struct {
	header    string
	blocks    []int // those to read, or nil for all
	appendRow func(dst []byte, f *mix.Frame) []byte
}

func (c *capture) pieces(t table) *tree.Pieces { return tree.NewPieces(c.source.Cache, c.piece(t, 0)) }

func (c *capture) piece(t table, first int) tree.Piece {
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

var header = func() string {
	header := "frame"
	for _, f := range fields {
		header += "\t" + f.name
	}
	return header + "\n"
}()

func appendRow(dst []byte, f *mix.Frame) []byte {
	if f.Err != nil {
		return fmt.Appendf(dst, "# bad frame %d: at byte %d: %v\n", f.Number, f.Offset, f.Err)
	}
	dst = appendInt(dst, f.Number)
	for _, field := range fields {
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

func (c *capture) openWeights() (tree.Content, error) {
	return c.weights.Get(struct{}{}, func() (tree.Bytes, int, error) {
		server, err := c.replay()
		if err != nil {
			return nil, 0, err
		}
		out := []byte("group\tfeature_type\tfeature\talgorithm\tweight\tcovariance\tclock\n")
		for _, w := range server.Weights {
			for _, text := range [...]string{w.Group.String(), w.Feature.Type.String(), w.Feature.String(), w.Algorithm.String()} {
				out = append(plain.AppendEscaped(out, text), '\t')
			}
			weight, covariance := w.Value()
			out = append(appendFloat(out, weight), '\t')
			out = append(appendFloat(out, covariance), '\t')
			out = append(appendInt(out, w.Clock), '\n')
		}
		return out, cap(out), nil
	})
}

func (c *capture) replay() (*mix.Server, error) {
	l, err := c.layout()
	server := &mix.Server{}
	for block := 0; err == nil && block < l.NumBlocks(); block++ {
		err = l.Visit(c.source.Store, block, func(f *mix.Frame) {
			if f.Err == nil {
				server.Receive(&f.Message)
			}
		})
	}
	return server, err
}
