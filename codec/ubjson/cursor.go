package ubjson

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bgvfs/codec/internal/jsonio"
	"bgvfs/internal/ubjtype"
)

// This file is the tokenizer. A Cursor keeps a stack of the open containers, each with
// the type and the number of its remaining elements if the file gives those. That stack
// and an offset are its whole position, so a cursor can start at any value and is cheap
// to clone. A file is read as an imaginary array of its top-level values.

// docs/reference/limits.md states these limits, and must change with them.
const (
	maxDepth  = jsonio.MaxDepth
	maxString = 64 << 20
	maxCount  = 1 << 40
	// Elements of [$Z#, [$T# and [$F# take no bytes, so the size of the file does not
	// limit their number.
	maxEmptyElements = 1 << 24
)

const (
	uncounted = -1
	noEnd     = math.MaxInt64
)

// Cursor reads the tokens of one value.
type Cursor struct {
	in   input
	open []frame
	// first is the value that the next call of Next starts, if its marker is not 0.
	first Value
	// end is where a damaged document stops being whole. Open containers close there.
	end int64
	// xgboost is set for an XGBoost model, which stores unsigned categories in signed
	// types.
	xgboost bool
	// empties counts the elements that are subject to maxEmptyElements.
	empties int64
	key     []byte
	token   Token
	// lengthMarker is the type of the last length or count.
	lengthMarker byte
}

// frame is an open container.
type frame struct {
	closer   byte
	element  byte  // the type of all elements, or 0
	left     int64 // the members still to be read, or uncounted
	topLevel bool  // it stands for the whole file, and ends with it
	unsigned bool  // XGBoost: an array of unsigned categories, or the object around it
}

// Clone returns an independent cursor at the same position. It works only for a cursor
// of a [Document], because a stream cannot be read twice.
func (c *Cursor) Clone() *Cursor {
	return &Cursor{
		in:   input{offset: c.in.offset, fetch: c.in.fetch},
		open: slices.Clone(c.open), first: c.first, end: c.end, xgboost: c.xgboost,
	}
}

// Next returns the next token, which is valid until Next is called again. It
// returns io.EOF after the value's last token.
func (c *Cursor) Next() (*Token, error) {
	c.token = Token{}
	var err error
	switch first := c.first; {
	case first.marker == topLevel:
		c.first = Value{}
		c.token.Marker = '['
		c.open = append(c.open, frame{closer: ']', left: uncounted, topLevel: true})
	case first.marker != 0:
		c.first = Value{}
		err = c.payload(first.marker, first.unsigned)
	case len(c.open) == 0:
		err = io.EOF
	default:
		err = c.member(&c.open[len(c.open)-1])
	}
	return &c.token, err
}

func (c *Cursor) inObject() bool { return len(c.open) > 0 && c.open[len(c.open)-1].closer == '}' }

func (c *Cursor) member(f *frame) error {
	for {
		done, err := c.atEnd(f)
		if err != nil {
			return err
		}
		if done {
			c.token.Marker = f.closer
			c.open = c.open[:len(c.open)-1]
			return nil
		}
		if f.left != uncounted {
			f.left--
		}
		if f.closer == '}' {
			key, err := c.text()
			if err != nil {
				return err
			}
			c.key = append(c.key[:0], key...)
			c.token.Key = c.key
		}
		if f.element != 'N' {
			return c.element(f)
		}
	}
}

func (c *Cursor) element(f *frame) (err error) {
	marker := f.element
	if marker == 0 {
		if marker, err = c.peekPastNoOps(); err != nil {
			return unexpected(err)
		}
		c.in.advance(1)
	}
	err = c.payload(marker, f.unsigned && (f.closer == ']' || string(c.key) == "values"))
	if c.xgboost && f.closer == '}' && string(c.key) == "type" && ubjtype.IsInteger(marker) {
		f.unsigned = isUnsignedType(c.token.Int)
	}
	return err
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (c *Cursor) peekPastNoOps() (byte, error) {
	for {
		if marker, err := c.in.peek(); err != nil || marker != 'N' {
			return marker, err
		}
		c.in.skipAll("N")
	}
}

// atEnd reports whether a container has no more members. It consumes any no-ops, and
// the closing marker if there is one.
func (c *Cursor) atEnd(f *frame) (bool, error) {
	switch {
	case f.left == 0:
		return true, nil
	case f.closer == ']' && ubjtype.IsEmpty(f.element):
		return false, nil
	case c.in.offset >= c.end:
		return true, nil
	case f.closer == ']' && f.element != 0:
		return false, nil
	}
	marker, err := c.peekPastNoOps()
	switch {
	case f.topLevel && errors.Is(err, io.EOF):
		return true, nil
	case f.topLevel && err == nil && isSpace(marker):
		return true, c.skipLastSpace()
	case err == nil && marker == f.closer && f.left == uncounted && !f.topLevel:
		c.in.advance(1)
		return true, nil
	}
	return false, unexpected(err)
}

const whiteSpace = " \t\r\n"

func isSpace(b byte) bool { return strings.IndexByte(whiteSpace, b) >= 0 }

// skipLastSpace skips the white space that editors and shells add to the end of a file.
// It fails if any other byte follows.
func (c *Cursor) skipLastSpace() error {
	for {
		b, err := c.in.peek()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case !isSpace(b):
			return fmt.Errorf("%q follows white space, which may only end a file", []byte{b})
		}
		c.in.skipAll(whiteSpace)
	}
}

func isNumber(text jsontext.Value) bool { return text.Kind() == '0' && text.IsValid() }

func (c *Cursor) payload(marker byte, unsigned bool) (err error) {
	t := &c.token
	t.Marker = marker
	t.offset = c.in.offset
	switch {
	case ubjtype.IsContainer(marker):
		return c.enter(marker, unsigned)
	case ubjtype.IsInteger(marker):
		t.Int, err = c.integer(marker)
		if unsigned && t.Int < 0 {
			t.asUnsigned()
		}
	case ubjtype.Width(marker) > 0:
		err = c.fixed(marker)
	case marker == 'S' || marker == 'H':
		t.Text, err = c.text()
		if err == nil && marker == 'H' && !isNumber(t.Text) {
			err = fmt.Errorf("the high-precision number %.40q is not a number", t.Text)
		}
	case !ubjtype.IsEmpty(marker):
		c.in.offset--
		err = fmt.Errorf("unknown type marker %q", []byte{marker})
	}
	return err
}

// asUnsigned reads a negative integer as the unsigned number with the same bits, which
// is how XGBoost stores categories. A number too large for an int64 becomes an H.
func (t *Token) asUnsigned() {
	if width := ubjtype.Width(t.Marker); width < 8 {
		t.Int += 1 << (8 * width)
	} else {
		t.Marker, t.Text = 'H', strconv.AppendUint(nil, uint64(t.Int), 10)
	}
}

func (c *Cursor) fixed(marker byte) error {
	b, err := c.in.take(ubjtype.Width(marker))
	switch {
	case err != nil:
	case marker == 'd':
		c.token.Float = float64(math.Float32frombits(binary.BigEndian.Uint32(b)))
	case marker == 'D':
		c.token.Float = math.Float64frombits(binary.BigEndian.Uint64(b))
	default:
		c.token.Text = b
	}
	return err
}

func (c *Cursor) integer(marker byte) (int64, error) {
	b, err := c.in.take(ubjtype.Width(marker))
	if err != nil {
		return 0, err
	}
	return ubjtype.Integer(marker, b), nil
}

func (c *Cursor) length(what string, limit int64) (int64, error) {
	marker, err := c.in.need()
	if err != nil {
		return 0, err
	}
	if !ubjtype.IsInteger(marker) {
		return 0, fmt.Errorf("expected the integer type of %s, found %q", what, []byte{marker})
	}
	c.in.advance(1)
	c.lengthMarker = marker
	n, err := c.integer(marker)
	switch {
	case n < 0:
		return 0, fmt.Errorf("%s is negative: %d", what, n)
	case n > limit:
		return 0, fmt.Errorf("%s of %d is over the limit of %d", what, n, limit)
	}
	return n, err
}

func (c *Cursor) text() ([]byte, error) {
	n, err := c.length("a string's length", maxString)
	if err != nil {
		return nil, err
	}
	return c.in.take(int(n))
}

func (c *Cursor) enter(marker byte, unsigned bool) error {
	if len(c.open) > maxDepth {
		return fmt.Errorf("nesting is deeper than the limit of %d", maxDepth)
	}
	f := frame{closer: marker + 2, left: uncounted, unsigned: unsigned} // ASCII has ] and } two after [ and {
	next, err := c.in.need()
	if err == nil && next == '$' {
		f.element, err = c.elementType()
		if err == nil {
			next, err = c.in.need()
		}
		if err == nil && next != '#' {
			err = errors.New("a container has a type but no count")
		}
	}
	if err == nil && next == '#' {
		c.in.advance(1)
		f.left, err = c.length("a container's count", maxCount)
	}
	if err == nil && marker == '[' && ubjtype.IsEmpty(f.element) {
		c.empties += f.left
		if c.empties > maxEmptyElements {
			err = fmt.Errorf("arrays claim %d elements of no bytes, over the limit of %d", c.empties, maxEmptyElements)
		}
	}
	if err == nil {
		c.open = append(c.open, f)
	}
	return err
}

func (c *Cursor) elementType() (byte, error) {
	b, err := c.in.take(2)
	if err != nil {
		return 0, err
	}
	if !isType(b[1]) {
		return 0, fmt.Errorf("unknown element type %q", b[1:])
	}
	return b[1], nil
}

// AllScalars reports whether the array that was just opened holds no container. It
// reads ahead without moving c, so it works only for a cursor of a [Document].
func (c *Cursor) AllScalars() (bool, error) {
	f := c.open[len(c.open)-1]
	if f.element != 0 && !ubjtype.IsContainer(f.element) {
		return true, nil
	}
	ahead := Cursor{in: input{window: c.in.window, offset: c.in.offset, fetch: c.in.fetch}, open: []frame{f}, end: c.end}
	for {
		ahead.skipScalars()
		if t, err := ahead.Next(); err != nil || t.Opens() || t.Closes() {
			return t.Closes(), err
		}
	}
}

// NewCursor returns a cursor for the first value of a stream. After that value's tokens
// it returns one more, a ']'. It reads unsigned categories as in an XGBoost model.
func NewCursor(r io.Reader) *Cursor {
	return &Cursor{in: streamInput(r), end: noEnd, xgboost: true, open: []frame{{closer: ']', left: 1}}}
}

// Span returns the offsets of the last token's marker and of its end. For an element of
// a typed container, which has no marker, start is not meaningful.
func (c *Cursor) Span() (start, end int64) { return c.token.offset - 1, c.in.offset }

// ArrayType returns the type of all elements of the array that was just opened, or 0.
func (c *Cursor) ArrayType() byte { return c.open[len(c.open)-1].element }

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
