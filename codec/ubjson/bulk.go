package ubjson

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"bgvfs/internal/ubjtype"
)

// This file has the fast paths of a Cursor, which read many members in one step: runs
// of identical members, scalars of a fixed size, and typed arrays of numbers. They use
// only the bytes that are already in the window, and stop before any member that is
// not whole there. Fetching more and reporting errors are left to Next.

// atHand returns the unread bytes that are already in the window and precede any
// damage.
func (c *Cursor) atHand() []byte {
	return c.in.window[:max(0, min(int64(len(c.in.window)), c.end-c.in.offset))]
}

// atMost returns members, or the number of members that remain in a counted container
// if that is smaller.
func (f *frame) atMost(members int) int {
	if f.left == uncounted {
		return members
	}
	return int(min(int64(members), f.left))
}

// pass moves over members of the innermost container, and returns their bytes.
func (c *Cursor) pass(members, size int) []byte {
	if f := &c.open[len(c.open)-1]; f.left != uncounted {
		f.left -= int64(members)
	}
	return c.in.advance(size)
}

// copies returns how many times the first size bytes of data are repeated right after
// themselves, rounded down to a multiple of 64. It compares data with itself shifted by
// size, a block at a time.
func copies(data []byte, size int) (count int) {
	const step = 64
	for block := step * size; size > 0 && size+block <= len(data); data = data[block:] {
		if !bytes.Equal(data[:block], data[size:size+block]) {
			break
		}
		count += step
	}
	return count
}

// mark is where a cursor stood before a member.
type mark struct {
	window []byte
	offset int64
}

func (c *Cursor) mark() mark { return mark{c.atHand(), c.in.offset} }

// copiesSince counts the copies, up to limit, that directly follow the single member
// read since m. It also returns that member's size in bytes.
func (c *Cursor) copiesSince(m mark, limit int) (count, size int) {
	if c.in.offset-m.offset > maxCopied || len(c.open) == 0 {
		return 0, 0
	}
	size = int(c.in.offset - m.offset)
	limit = c.open[len(c.open)-1].atMost(min(limit, len(m.window)))
	return copies(m.window[:min(len(m.window), (limit+1)*size)], size), size
}

// appendCopies skips copies of the scalar that was read since m. dst[start:] is the
// output for that scalar, and is appended again for each copy, up to room bytes.
func (c *Cursor) appendCopies(dst []byte, start int, m mark, room int) []byte {
	text := dst[start:]
	if c.token.Opens() || c.token.Closes() || room < len(text) {
		return dst
	}
	count, size := c.copiesSince(m, room/len(text))
	if count == 0 {
		return dst
	}
	c.pass(count, count*size)
	return append(dst, bytes.Repeat(text, count)...)
}

// scalarSizes has the size, with its marker, of each scalar of a fixed size.
var scalarSizes = [256]uint8{'Z': 1, 'T': 1, 'F': 1, 'i': 2, 'U': 2, 'C': 2, 'I': 3, 'l': 5, 'd': 5, 'L': 9, 'D': 9}

// skipScalars passes over scalars of a fixed size in an untyped array, and counts them.
func (c *Cursor) skipScalars() (count int) {
	f := &c.open[len(c.open)-1]
	data := c.atHand()
	if f.closer != ']' || f.element != 0 || len(data) == 0 {
		return 0
	}
	limit := f.atMost(len(data))
	first := int(scalarSizes[data[0]])
	count = copies(data[:min(len(data), limit*first)], first)
	end := count * first
	for at := end; at < len(data) && count < limit; {
		if data[at] == 'N' {
			at++
			continue
		}
		size := int(scalarSizes[data[at]])
		if size == 0 || at+size > len(data) {
			break
		}
		at += size
		end = at
		count++
	}
	c.pass(count, end)
	return count
}

// packed returns the type and count of the elements at hand, if the cursor is in a typed array of numbers.
func (c *Cursor) packed() (element byte, count int) {
	if len(c.open) == 0 {
		return 0, 0
	}
	f := &c.open[len(c.open)-1]
	if f.closer != ']' || f.unsigned || f.element == 'C' || ubjtype.Width(f.element) == 0 {
		return 0, 0
	}
	return f.element, f.atMost(len(c.atHand()) / ubjtype.Width(f.element))
}

// AppendNumbers reads the next elements of a typed array of numbers, at most 65,536,
// and appends their values as [Token.Number] would give them. It may read none, and
// always does outside such an array, so a caller must alternate it with Next.
func (c *Cursor) AppendNumbers(dst []float64) []float64 {
	element, count := c.packed()
	if count == 0 {
		return dst
	}
	data := c.pass(count, count*ubjtype.Width(element))
	dst = slices.Grow(dst, count)
	numbers := dst[len(dst) : len(dst)+count]
	switch element {
	case 'd':
		for i := range numbers {
			numbers[i] = float64(math.Float32frombits(binary.BigEndian.Uint32(data[4*i:])))
		}
	case 'D':
		for i := range numbers {
			numbers[i] = math.Float64frombits(binary.BigEndian.Uint64(data[8*i:]))
		}
	case 'l':
		for i := range numbers {
			numbers[i] = float64(int32(binary.BigEndian.Uint32(data[4*i:])))
		}
	case 'U':
		for i := range numbers {
			numbers[i] = float64(data[i])
		}
	default:
		for i := range numbers {
			numbers[i] = float64(ubjtype.Integer(element, data[i*ubjtype.Width(element):]))
		}
	}
	return dst[:len(dst)+count]
}

// SkipContainer reads past the end of the container that was just opened.
func (c *Cursor) SkipContainer() error {
	for outer := len(c.open) - 1; len(c.open) > outer; {
		element, count := c.packed()
		c.pass(count, count*ubjtype.Width(element))
		c.skipScalars()
		if _, err := c.Next(); err != nil {
			return err
		}
	}
	return nil
}

// SkipSame moves two cursors in typed arrays of numbers past elements that have the
// same bytes in both, and returns how many. It may stop before the first difference, or
// skip nothing, so a caller must alternate it with Next.
func (c *Cursor) SkipSame(other *Cursor) int {
	element, count := c.packed()
	otherElement, otherCount := other.packed()
	count = min(count, otherCount)
	if count == 0 || element != otherElement {
		return 0
	}
	width := ubjtype.Width(element)
	count = commonPrefix(c.in.window[:count*width], other.in.window[:count*width]) / width
	c.pass(count, count*width)
	other.pass(count, count*width)
	return count
}

// commonPrefix returns the number of leading bytes that are equal in two slices of the
// same length.
func commonPrefix(a, b []byte) (n int) {
	const block = 64
	for n+block <= len(a) && bytes.Equal(a[n:n+block], b[n:n+block]) {
		n += block
	}
	for n < len(a) && a[n] == b[n] {
		n++
	}
	return n
}
