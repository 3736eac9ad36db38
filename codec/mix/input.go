package mix

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"bgvfs/internal/source/pcap/timed"
)

const (
	readSize = 32 << 10
	maxChunk = 64 << 20
)

// input is a window on the bytes of a capture, which grows as the scanner looks ahead.
//
// A plain capture is just the bytes that were sent. A timed capture, which comes from a
// pcap, is in the framing of package timed: chunks of those bytes, each with its time
// of arrival and the number of bytes lost before it. input removes that framing. Its
// window never reaches across lost bytes, so no frame is joined across them.
type input struct {
	r      *bufio.Reader
	timed  bool
	window bytes.Buffer
	offset int64 // of the window, among the bytes that were sent
	lost   int64 // the size of the hole that ends the window
	err    error // why no more can be read, such as io.EOF

	chunks   []chunk      // those in the window
	position int64        // in the file, of the next chunk
	waiting  timed.Header // of the chunk after the hole
}

// chunk says where some bytes of a timed capture are, and when they came.
type chunk struct {
	position    int64 // of its header in the file
	offset, end int64
	time        int64
}

func newInput(r io.Reader) *input {
	in := &input{r: bufio.NewReaderSize(r, readSize)}
	head, err := in.r.Peek(len(timed.Magic))
	switch {
	case err != nil:
		in.window.Write(head)
		in.err = err
	case string(head) == timed.Magic:
		in.timed = true
		in.position = int64(len(head))
		_, in.err = in.r.Discard(len(head))
	}
	return in
}

// resumeInput reads from the start of a block.
func resumeInput(capture io.ReaderAt, start blockStart) *input {
	const toTheEnd = 1 << 62
	in := &input{timed: start.position > 0, offset: start.offset}
	if !in.timed {
		in.r = bufio.NewReaderSize(io.NewSectionReader(capture, start.offset, toTheEnd), readSize)
		return in
	}
	in.r = bufio.NewReaderSize(io.NewSectionReader(capture, start.position, toTheEnd), readSize)
	in.position = start.position
	in.offset -= start.intoChunk
	in.fill()
	if in.lost > 0 { // the block starts in the chunk after a hole
		in.offset -= in.lost
		in.crossHole()
	}
	in.skip(start.intoChunk)
	return in
}

// peek returns the window, with at least n bytes if so many come before a hole or the end.
func (in *input) peek(n int) []byte {
	for in.window.Len() < n && in.lost == 0 && in.err == nil {
		in.fill()
	}
	return in.window.Bytes()
}

func (in *input) fill() {
	if !in.timed {
		_, in.err = io.CopyN(&in.window, in.r, readSize)
		return
	}
	var header [timed.HeaderSize]byte
	_, in.err = io.ReadFull(in.r, header[:])
	if in.err != nil {
		return
	}
	in.waiting = timed.Parse(header[:])
	in.lost = int64(in.waiting.Lost)
	if in.lost == 0 {
		in.readChunk()
	}
}

func (in *input) readChunk() {
	size := int64(in.waiting.Size)
	if size > maxChunk {
		in.err = errors.New("a packet is over the limit of 64 MiB")
		return
	}
	offset := in.offset + int64(in.window.Len())
	if size > 0 {
		in.chunks = append(in.chunks, chunk{in.position, offset, offset + size, in.waiting.Time})
	}
	in.position += timed.HeaderSize + size
	_, in.err = io.CopyN(&in.window, in.r, size)
	if errors.Is(in.err, io.EOF) {
		in.err = io.ErrUnexpectedEOF
	}
}

// crossHole skips the bytes that a timed capture lost, and reads the chunk after them.
// The window must be empty.
func (in *input) crossHole() {
	in.offset += in.lost
	in.lost = 0
	in.readChunk()
}

// skip drops n bytes, and reports whether there were that many. It keeps the chunk of
// the last byte dropped, which arrival needs.
func (in *input) skip(n int64) bool {
	for n > 0 && len(in.peek(1)) > 0 {
		step := min(n, int64(in.window.Len()))
		in.window.Next(int(step))
		in.offset += step
		n -= step
		for len(in.chunks) > 0 && in.chunks[0].end < in.offset {
			in.chunks = in.chunks[1:]
		}
	}
	return n == 0
}

// arrival returns the time at which the last skipped byte arrived, or the zero Time if
// the capture has no times.
func (in *input) arrival() time.Time {
	if len(in.chunks) == 0 {
		return time.Time{}
	}
	return time.Unix(0, in.chunks[0].time).UTC()
}

// here returns the blockStart for a frame with the given number at the start of the
// window.
func (in *input) here(number int) blockStart {
	start := blockStart{number: number, offset: in.offset}
	for _, c := range in.chunks {
		if c.end > in.offset {
			start.position = c.position
			start.intoChunk = in.offset - c.offset
			break
		}
	}
	return start
}

// sizeAt returns the size, with its prefix, of a frame at an offset in the window.
func (in *input) sizeAt(at int) (size int64, ok bool) {
	data := in.peek(at + prefixSize)
	if len(data) < at+prefixSize {
		return 0, false
	}
	return prefixSize + int64(binary.BigEndian.Uint32(data[at:])), true
}

// bodyAt returns the body of a frame at an offset in the window, if it is whole and within the limit.
func (in *input) bodyAt(at int) (body []byte, ok bool) {
	size, ok := in.sizeAt(at)
	if !ok || size > maxFrame {
		return nil, false
	}
	end := at + int(size)
	data := in.peek(end)
	if len(data) < end {
		return nil, false
	}
	return data[at+prefixSize : end], true
}

// exactAt reports whether an exact frame (see wire.go) starts at the given offset in
// the window.
func (in *input) exactAt(at int) bool {
	body, ok := in.bodyAt(at)
	return ok && exactGroup(body) != nil
}

// cutShort returns why a frame is not whole.
func (in *input) cutShort() error {
	if in.err == nil || errors.Is(in.err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return in.err
}
