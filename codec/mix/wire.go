package mix

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"bgvfs/codec"
)

const (
	prefixSize = 4
	maxFrame   = 1 << 20 // with its prefix, as in Hivemall's decoder
	maxDelta   = 127
)

// Frame is a message, or the reason why a frame holds none.
type Frame struct {
	Number int
	Offset int64
	Message
	Err error
}

// frames yields each frame of r, whose first has the given number and offset.
// It ends with a *codec.Damage if the last is cut short.
func frames(r io.Reader, number int, offset int64) iter.Seq2[*Frame, error] {
	return func(yield func(*Frame, error) bool) {
		in := bufio.NewReaderSize(r, 32<<10)
		var body []byte
		var frame Frame
		for ; ; number++ {
			frame = Frame{Number: number, Offset: offset}
			size, err := readFrame(in, &body, &frame)
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(nil, codec.NewDamage(offset, fmt.Sprint("frame ", number), err))
				return
			}
			offset += prefixSize + size
			if !yield(&frame, nil) {
				return
			}
		}
	}
}

func readFrame(in io.Reader, buffer *[]byte, frame *Frame) (size int64, err error) {
	prefix := slices.Grow((*buffer)[:0], prefixSize)[:prefixSize]
	if _, err := io.ReadFull(in, prefix); err != nil {
		return 0, err
	}
	size = int64(binary.BigEndian.Uint32(prefix))
	if size > maxFrame-prefixSize {
		frame.Err = fmt.Errorf("its length of %d bytes is over the limit of 1 MiB", size)
		_, err = io.CopyN(io.Discard, in, size)
		if errors.Is(err, io.EOF) {
			err = fmt.Errorf("%w, and past the end of the file", frame.Err)
		}
		return size, err
	}
	*buffer = slices.Grow(prefix[:0], int(size))[:size]
	_, err = io.ReadFull(in, *buffer)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err == nil {
		frame.Message, frame.Err = parseMessage(*buffer)
	}
	return size, err
}

// fields reads a frame's body. Its first error sticks.
type fields struct {
	data []byte
	err  error
}

var errShortFrame = errors.New("the frame is too short for its fields")

func (f *fields) take(n int) []byte {
	if f.err == nil && n > len(f.data) {
		f.err = errShortFrame
	}
	if f.err != nil {
		return nil
	}
	b := f.data[:n]
	f.data = f.data[n:]
	return b
}

func (f *fields) uint(size int) (n uint64) {
	for _, b := range f.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (f *fields) check(ok bool, format string, n int64) {
	if !ok && f.err == nil {
		f.err = fmt.Errorf(format, n)
	}
}

func (f *fields) text(utf16 bool) Text {
	n := int64(int32(f.uint(4)))
	if n == -1 && utf16 {
		return Text{Null: true}
	}
	f.check(n >= 0, "a string has the negative length %d", n)
	f.check(n <= int64(len(f.data)), "a string of %d bytes runs past the end of the frame", n)
	raw := f.take(int(n))
	if utf16 {
		raw = raw[:len(raw)&^1] // Hivemall drops an odd byte
	}
	return Text{raw: string(raw), utf16: utf16}
}

func parseMessage(body []byte) (m Message, err error) {
	f := fields{data: body}
	m.Event = Event(f.uint(1))
	f.check(m.Event >= average && m.Event <= closeGroup, "unknown event %d", int64(m.Event))
	m.Feature.Type = FeatureType(f.uint(1))
	switch m.Feature.Type {
	case typeInteger, typeIntWritable:
		m.Feature.number = int64(int32(f.uint(4)))
	case typeLongWritable:
		m.Feature.number = int64(f.uint(8))
	case typeText, typeString:
		m.Feature.text = f.text(m.Feature.Type == typeString)
	default:
		f.check(false, "unknown feature type %d", int64(m.Feature.Type))
	}
	m.Weight = math.Float32frombits(uint32(f.uint(4)))
	m.Covariance = math.Float32frombits(uint32(f.uint(4)))
	m.Clock = int16(f.uint(2))
	m.DeltaUpdates = int32(f.uint(4))
	m.Cancel = f.uint(1) != 0
	m.Group = f.text(true)
	f.check(m.DeltaUpdates >= 0 && m.DeltaUpdates <= maxDelta, "delta updates of %d are outside 0 to 127", int64(m.DeltaUpdates))
	return m, f.err
}

func (m *Message) appendFrame(dst []byte) []byte {
	start := len(dst)
	order := binary.BigEndian
	dst = append(dst, 0, 0, 0, 0, byte(m.Event), byte(m.Feature.Type))
	switch m.Feature.Type {
	case typeInteger, typeIntWritable:
		dst = order.AppendUint32(dst, uint32(m.Feature.number))
	case typeLongWritable:
		dst = order.AppendUint64(dst, uint64(m.Feature.number))
	default:
		dst = m.Feature.text.appendWire(dst)
	}
	dst = order.AppendUint32(dst, math.Float32bits(m.Weight))
	dst = order.AppendUint32(dst, math.Float32bits(m.Covariance))
	dst = order.AppendUint16(dst, uint16(m.Clock))
	dst = order.AppendUint32(dst, uint32(m.DeltaUpdates))
	dst = append(dst, 0)
	if m.Cancel {
		dst[len(dst)-1] = 1
	}
	dst = m.Group.appendWire(dst)
	order.PutUint32(dst[start:], uint32(len(dst)-start-prefixSize))
	return dst
}

func (t Text) appendWire(dst []byte) []byte {
	if t.Null {
		return binary.BigEndian.AppendUint32(dst, math.MaxUint32)
	}
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(t.raw)))
	return append(dst, t.raw...)
}
