package mixview

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"bgvfs/codec"
	"bgvfs/codec/mix"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/source/pcap/timed"
	"bgvfs/internal/text/plain"
)

// field is one value of a frame. It is both a column of the tables and a file in the
// frame's directory.
type field struct {
	name string
	// Either text or appendPlain is set. The output of appendPlain needs no escaping.
	text        func(f *mix.Frame) string
	appendPlain func(dst []byte, f *mix.Frame) []byte
}

var offsetField = field{name: "offset", appendPlain: func(dst []byte, f *mix.Frame) []byte { return appendInt(dst, f.Offset) }}

var fields = []field{
	offsetField,
	{name: "event", text: func(f *mix.Frame) string { return f.Event.String() }},
	{name: "feature_type", text: func(f *mix.Frame) string { return f.Feature.Type.String() }},
	{name: "feature", text: func(f *mix.Frame) string { return f.Feature.String() }},
	{name: "weight", appendPlain: func(dst []byte, f *mix.Frame) []byte { return appendFloat(dst, f.Weight) }},
	{name: "covariance", appendPlain: func(dst []byte, f *mix.Frame) []byte { return appendFloat(dst, f.Covariance) }},
	{name: "clock", appendPlain: func(dst []byte, f *mix.Frame) []byte { return appendInt(dst, f.Clock) }},
	{name: "delta_updates", appendPlain: func(dst []byte, f *mix.Frame) []byte { return appendInt(dst, f.DeltaUpdates) }},
	{name: "cancel", text: func(f *mix.Frame) string { return strconv.FormatBool(f.Cancel) }},
	{name: "group", text: func(f *mix.Frame) string { return f.Group.String() }},
}

var timedFields = append(slices.Clip(fields),
	field{name: "time", appendPlain: func(dst []byte, f *mix.Frame) []byte { return f.Time.AppendFormat(dst, timed.Layout) }})

func fieldsOf(hasTime bool) []field {
	if hasTime {
		return timedFields
	}
	return fields
}

var badFrameFields = []field{offsetField, {name: "error", text: func(f *mix.Frame) string { return f.Err.Error() }}}

func appendInt[T int | int16 | int32 | int64](dst []byte, n T) []byte {
	return strconv.AppendInt(dst, int64(n), 10)
}

func appendFloat(dst []byte, f float32) []byte { return codec.AppendFloat(dst, float64(f), 32) }

func (c *capture) frameFiles(number int) (tree.Fixed, error) {
	frame, err := c.frame(number)
	if err != nil {
		return nil, err
	}
	shown := fieldsOf(c.summary.Timed)
	if frame.Err != nil {
		shown = badFrameFields
	}
	files := make(tree.Fixed, len(shown))
	for i, f := range shown {
		files[i] = tree.Entry{Name: f.name, File: tree.Rendered(func(context.Context) ([]byte, error) {
			if f.text != nil {
				return []byte(f.text(&frame) + "\n"), nil
			}
			return append(f.appendPlain(nil, &frame), '\n'), nil
		})}
	}
	return files, nil
}

func (c *capture) frame(number int) (mix.Frame, error) {
	l, err := c.layout()
	if err != nil {
		return mix.Frame{}, err
	}
	block := l.BlockOf(number)
	frames, err := c.blocks.Get(block, func() (frames []mix.Frame, size int, err error) {
		const frameSize = 184
		err = l.Visit(c.source.Store, block, func(f *mix.Frame) {
			frames = append(frames, *f)
			size += frameSize + 2*(len(f.Feature.String())+len(f.Group.String()))
		})
		return frames, size, err
	})
	if err != nil {
		return mix.Frame{}, err
	}
	return frames[number-frames[0].Number], nil
}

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
