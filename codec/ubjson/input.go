package ubjson

import (
	"bytes"
	"io"
)

const pageSize = 64 << 10

// input is a window on a stream or on a document's cached pages.
type input struct {
	window []byte
	offset int64 // of window[0]
	// fetch returns some bytes at an offset, or an error. A stream is asked
	// only for the offset that it has reached.
	fetch  func(offset int64) ([]byte, error)
	joined []byte
}

func streamInput(r io.Reader) input {
	page := make([]byte, pageSize)
	return input{fetch: func(int64) ([]byte, error) {
		n, err := io.ReadAtLeast(r, page, 1)
		return page[:n], err
	}}
}

// peek returns io.EOF at the end.
func (in *input) peek() (byte, error) {
	if len(in.window) == 0 {
		window, err := in.fetch(in.offset)
		if err != nil {
			return 0, err
		}
		in.window = window
	}
	return in.window[0], nil
}

// need returns the next byte as peek does, but returns io.ErrUnexpectedEOF at the end
// of the input.
func (in *input) need() (byte, error) {
	b, err := in.peek()
	return b, unexpected(err)
}

func (in *input) advance(n int) []byte {
	b := in.window[:n]
	in.window, in.offset = in.window[n:], in.offset+int64(n)
	return b
}

// skipAll skips the bytes at the start of the window that are in among. The first byte
// of the window must be such a byte.
func (in *input) skipAll(among string) {
	in.advance(copies(in.window, 1))
	in.advance(len(in.window) - len(bytes.TrimLeft(in.window, among)))
}

// take returns the next n bytes, which are valid until the next call. Its buffer grows
// only as bytes arrive, so a false length cannot make it allocate.
func (in *input) take(n int) ([]byte, error) {
	if n <= len(in.window) {
		return in.advance(n), nil
	}
	in.joined = in.joined[:0]
	for len(in.joined) < n {
		if _, err := in.need(); err != nil {
			return nil, err
		}
		in.joined = append(in.joined, in.advance(min(n-len(in.joined), len(in.window)))...)
	}
	return in.joined, nil
}

func (in *input) skip(n int64) error {
	for n > 0 {
		if _, err := in.need(); err != nil {
			return err
		}
		n -= int64(len(in.advance(int(min(n, int64(len(in.window)))))))
	}
	return nil
}
