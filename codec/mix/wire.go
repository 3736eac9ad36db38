package mix

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"time"
)

// This file reads and writes one frame. All numbers are big-endian:
//
//	length         4 bytes, which count the bytes that follow
//	event          1
//	feature type   1
//	feature        4 or 8 for a number, or else a string
//	weight         4
//	covariance     4
//	clock          2
//	delta updates  4
//	cancel         1
//	group          a string
//
// A string is its length in bytes, and then those bytes. A Text feature is UTF-8. The
// other strings are UTF-16, and are null if their length is -1.
//
// parseMessage is as lenient as Hivemall's decoder. exactGroup is stricter: it accepts
// only an exact frame, which is a frame as Hivemall's encoder writes it.

const (
	prefixSize = 4
	maxFrame   = 1 << 20 // with its prefix, as in Hivemall's decoder
	minFrame   = 29
	maxDelta   = 127
)

// Frame is a message, or the reason why a frame holds none.
type Frame struct {
	Number int
	Offset int64
	Message
	Err  error
	Time time.Time // when it had arrived whole; zero unless the capture is from a pcap
}

// readFrame reads the frame at the start of the input's window. A frame that is whole
// but holds no valid message has its Err set. readFrame returns an error only if the
// frame is not whole.
func readFrame(in *input, number int, frame *Frame) error {
	*frame = Frame{Number: number, Offset: in.offset}
	size, ok := in.sizeAt(0)
	if !ok {
		return in.cutShort()
	}
	if size > maxFrame {
		frame.Err = fmt.Errorf("its length of %d bytes is over the limit of 1 MiB", size-prefixSize)
	} else if body, whole := in.bodyAt(0); whole {
		frame.Message, frame.Err = parseMessage(body)
	}
	if in.skip(size) {
		frame.Time = in.arrival()
		return nil
	}
	if frame.Err != nil && errors.Is(in.err, io.EOF) {
		return fmt.Errorf("%w, and past the end of the file", frame.Err)
	}
	return in.cutShort()
}

// exactGroup returns the group field, with its length, if body is that of an exact
// frame, and nil otherwise. It takes constant time, because the search for a frame
// calls it at every byte.
func exactGroup(body []byte) []byte {
	if len(body) < minFrame-prefixSize || !Event(body[0]).known() || !FeatureType(body[1]).known() {
		return nil
	}
	f := fieldReader{data: body[2:]}
	switch kind := FeatureType(body[1]); {
	case kind.textual():
		f.skipText(kind == typeString)
	case kind == typeLongWritable:
		f.take(8)
	default:
		f.take(4)
	}
	f.take(4 + 4 + 2) // any weight, covariance and clock
	delta := f.uint(4)
	cancel := f.uint(1)
	group := f.data
	f.skipText(true)
	if f.err != nil || delta > maxDelta || cancel > 1 || len(f.data) > 0 {
		return nil
	}
	return group
}

func (f *fieldReader) skipText(utf16 bool) {
	switch n := int32(f.uint(4)); {
	case n == -1 && utf16:
	case n < 0 || utf16 && n%2 != 0:
		f.err = errShortFrame
	default:
		f.take(int(n))
	}
}

// fieldReader reads the fields of a frame's body. It keeps its first error, and returns
// zeros after that.
type fieldReader struct {
	data []byte
	err  error
}

var errShortFrame = errors.New("the frame is too short for its fields")

func (f *fieldReader) take(n int) []byte {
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

func (f *fieldReader) uint(size int) (n uint64) {
	for _, b := range f.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (f *fieldReader) check(ok bool, format string, n int64) {
	if !ok && f.err == nil {
		f.err = fmt.Errorf(format, n)
	}
}

func (f *fieldReader) text(utf16 bool) Text {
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
	f := fieldReader{data: body}
	m.Event = Event(f.uint(1))
	f.check(m.Event.known(), "unknown event %d", int64(m.Event))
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
