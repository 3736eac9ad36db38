package bgv

import (
	"encoding/binary"
	"fmt"
	"io"
)

// cursor reads big-endian fields from a slice. It keeps its first error, and every read
// after that returns zero, so a parser need only check for errors in loops. Running out
// of bytes is io.ErrUnexpectedEOF.
type cursor struct {
	data   []byte
	pos    int
	err    error
	errPos int
	// claimed is the least number of bytes needed by the items of all counts read so
	// far. It must not exceed len(data), or nested counts could each allocate memory on
	// the strength of the same bytes.
	claimed int
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err, c.errPos = err, c.pos
	}
	c.pos = len(c.data)
}

func (c *cursor) failf(format string, args ...any) { c.fail(fmt.Errorf(format, args...)) }

func (c *cursor) left() int { return len(c.data) - c.pos }

func (c *cursor) take(n int) []byte {
	if n > c.left() {
		c.fail(io.ErrUnexpectedEOF)
		return nil
	}
	c.pos += n
	return c.data[c.pos-n : c.pos]
}

func (c *cursor) u8() byte {
	if c.left() < 1 {
		c.fail(io.ErrUnexpectedEOF)
		return 0
	}
	c.pos++
	return c.data[c.pos-1]
}

func (c *cursor) u16() int {
	if c.left() < 2 {
		c.fail(io.ErrUnexpectedEOF)
		return 0
	}
	c.pos += 2
	return int(binary.BigEndian.Uint16(c.data[c.pos-2:]))
}

func (c *cursor) i32() int32 {
	if c.left() < 4 {
		c.fail(io.ErrUnexpectedEOF)
		return 0
	}
	c.pos += 4
	return int32(binary.BigEndian.Uint32(c.data[c.pos-4:]))
}

func (c *cursor) u64() uint64 { return uint64(c.i32())<<32 | uint64(uint32(c.i32())) }

// fits checks a count before memory is allocated for it. It returns n if n items of at
// least size bytes each can follow. Otherwise it fails the cursor and returns 0.
func (c *cursor) fits(n, size int) int {
	switch {
	case n < 0:
		c.failf("negative count %d", n)
	case n*size > maxRecord:
		c.failf("a count of %d is over the limit of %d MiB for one graph", n, maxRecord>>20)
	case n*size > c.left() || c.claimed+n*size > len(c.data):
		c.fail(io.ErrUnexpectedEOF)
	default:
		c.claimed += n * size
		return n
	}
	return 0
}

// nullableCount reads a 32-bit count, of which -1 means null.
func (c *cursor) nullableCount(size int) (n int, present bool) {
	n = int(c.i32())
	if n == -1 {
		return 0, false
	}
	return c.fits(n, size), true
}

func (c *cursor) count(size int) int {
	n, _ := c.nullableCount(size)
	return n
}

// bytes reads a counted string, or nil for null.
func (c *cursor) bytes() []byte {
	n := int(c.i32())
	if n > maxString {
		c.failf("a string of %d bytes is over the limit of %d MiB", n, maxString>>20)
	}
	if n == -1 {
		return nil
	}
	return c.take(c.fits(n, 1))
}
