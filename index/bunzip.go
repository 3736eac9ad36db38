package index

import (
	"compress/bzip2"
	"errors"
	"io"
)

// This file reads bzip2 that may be followed by other bytes, such as the padding of a
// tape block. compress/bzip2 has no option for that. After a stream it reads two bytes,
// and has a distinct error if they start no other stream, but it takes a single byte for
// truncation. So two zeros are added to its input, and that error marks every sound end.

const errAfterBzip2 = bzip2.StructuralError("bad magic value in continuation file")

// bunzipper reads concatenated bzip2 streams, and ignores what follows the last of them.
type bunzipper struct {
	in      *zeroPadded
	streams io.Reader
	err     error
}

func newBunzipper(in *input) *bunzipper {
	padded := &zeroPadded{input: in}
	return &bunzipper{in: padded, streams: bzip2.NewReader(padded)}
}

func (b *bunzipper) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	n, b.err = b.streams.Read(p)
	switch {
	case errors.Is(b.err, errAfterBzip2):
		b.err = b.in.skipRest()
	case b.in.zeros > 0: // the zeros were taken for a part of the stream
		n, b.err = 0, io.ErrUnexpectedEOF
	}
	return n, b.err
}

// zeroPadded adds two zeros to an input. compress/bzip2 calls only its ReadByte.
type zeroPadded struct {
	*input
	zeros int // how many have been read
}

func (z *zeroPadded) ReadByte() (byte, error) {
	next, err := z.input.ReadByte()
	if err != nil && errors.Is(err, io.EOF) && z.zeros < 2 {
		z.zeros++
		return 0, nil
	}
	return next, err
}
