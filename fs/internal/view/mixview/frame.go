package mixview

import (
	"context"
	"slices"
	"strconv"

	"bgvfs/codec"
	"bgvfs/codec/mix"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/source/pcap/timed"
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
