// Package timed frames one direction of a connection, so that a stream of bytes
// can say when each part arrived and where parts are missing. The stream is
// [Magic] and then chunks. It is no format for users' files, and may change.
package timed

import "encoding/binary"

// Magic starts a stream.
const Magic = "\x89timed\r\n"

// Layout is how a time is shown. Its width is fixed, so that times sort as text.
const Layout = "2006-01-02T15:04:05.000000000Z"

// HeaderSize is the size of what precedes a chunk's bytes.
const HeaderSize = 16

// Header describes a chunk.
type Header struct {
	Time int64  // nanoseconds since 1970
	Lost uint32 // bytes that were sent before the chunk, and not captured
	Size uint32
}

// Append appends the header as the stream has it.
func (h Header) Append(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint64(dst, uint64(h.Time))
	dst = binary.BigEndian.AppendUint32(dst, h.Lost)
	return binary.BigEndian.AppendUint32(dst, h.Size)
}

// Parse reads a header from the first [HeaderSize] bytes.
func Parse(data []byte) Header {
	return Header{
		Time: int64(binary.BigEndian.Uint64(data)),
		Lost: binary.BigEndian.Uint32(data[8:]),
		Size: binary.BigEndian.Uint32(data[12:]),
	}
}
