// Package jsonio reads JSON as people and XGBoost save it, and appends JSON text.
//
// A [Reader] streams tokens from the jsontext decoder. A filter in front of the
// decoder admits bare NaN and Infinity and counts lines, so that every [Error] has a
// line and a jq path. A [Tree] holds one value in memory, for callers that read its
// members in any order.
package jsonio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bgvfs/internal/text/jq"
)

// MaxDepth is the deepest nesting of arrays and objects.
const MaxDepth = 1000

// maxKeyInPath is how many bytes of a key an error shows.
const maxKeyInPath = 80

// Kind is the first character of a token, with '0' for every number.
type Kind = jsontext.Kind

// Token is a token of JSON. It is valid only until the next token is read.
type Token struct {
	Kind Kind
	// Raw is the text of a string, with its quotes, or of a number, which may
	// be NaN, Infinity or -Infinity.
	Raw []byte
}

// Error is a fault in the input, with its position.
type Error struct {
	Line, Column int // Column counts bytes, and is 0 if unknown
	Offset       int64
	Path         string // as jq writes it; may be empty
	Err          error
}

func (e *Error) Error() string {
	where := fmt.Sprint("line ", e.Line)
	if e.Column > 0 {
		where += fmt.Sprint(", column ", e.Column)
	}
	if e.Path != "" {
		where += ", at " + e.Path
	}
	return where + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// ErrEmpty means that the input ends where a document should start.
var ErrEmpty = errors.New("there is no JSON value in it")

type cutShort struct{}

func (cutShort) Error() string { return "the JSON ends before it is complete" }
func (cutShort) Unwrap() error { return io.ErrUnexpectedEOF }

// Reader reads any number of top-level values, with repeated keys and bare
// NaN and Infinity, after an optional byte-order mark.
type Reader struct {
	decoder *jsontext.Decoder
	input   *filter
}

// NewReader returns a reader that insists on well-formed Unicode.
func NewReader(r io.Reader) *Reader { return newReader(r, false) }

// NewLenientReader returns a reader that leaves it to the caller to check
// strings, which may hold lone surrogates and invalid UTF-8.
func NewLenientReader(r io.Reader) *Reader { return newReader(r, true) }

func newReader(r io.Reader, lenient bool) *Reader {
	text := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	input := &filter{source: bufio.NewReaderSize(text, 64<<10), lineStarts: []int64{0}}
	decoder := jsontext.NewDecoder(input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(lenient))
	input.consumed = decoder.InputOffset
	return &Reader{decoder, input}
}

// Peek returns the kind of the next token, or 0 if Next would fail.
func (r *Reader) Peek() Kind { return r.decoder.PeekKind() }

// Depth returns the number of open arrays and objects.
func (r *Reader) Depth() int { return r.decoder.StackDepth() }

// Next returns the next token, or io.EOF after the last top-level value.
func (r *Reader) Next() (Token, error) {
	kind := r.decoder.PeekKind()
	if kind != '"' && kind != '0' {
		if _, err := r.decoder.ReadToken(); err != nil {
			return Token{}, r.explain(err)
		}
		if r.Depth() > MaxDepth {
			return Token{}, r.errorAt(r.decoder.InputOffset()-1, "", fmt.Errorf("nesting is deeper than the limit of %d", MaxDepth))
		}
		return Token{Kind: kind}, nil
	}
	raw, err := r.decoder.ReadValue()
	if err != nil {
		return Token{}, r.explain(err)
	}
	if words := r.input.words; kind == '0' && len(words) > 0 && words[0].offset < r.decoder.InputOffset() {
		if len(raw) > 1 {
			return Token{}, r.errorAt(words[0].offset, "", fmt.Errorf("%s cannot be part of a number", words[0].text))
		}
		raw = words[0].text
		r.input.words = words[1:]
	}
	return Token{kind, raw}, nil
}

// Skip passes over the next value.
func (r *Reader) Skip() error {
	for depth := r.Depth(); ; {
		if _, err := r.Next(); err != nil || r.Depth() <= depth {
			return err
		}
	}
}

// Members reads an object. For each key it calls member, which must read the value.
func (r *Reader) Members(member func(key string) error) error {
	return r.container('{', '}', "an object", func() error {
		key, err := r.Next()
		if err != nil {
			return err
		}
		return member(string(Unquote(key.Raw)))
	})
}

// Elements reads an array. It calls element to read each value.
func (r *Reader) Elements(element func() error) error {
	return r.container('[', ']', "an array", element)
}

func (r *Reader) container(open, closing Kind, name string, item func() error) error {
	token, err := r.Next()
	if errors.Is(err, io.EOF) {
		return ErrEmpty
	}
	if err == nil && token.Kind != open {
		return r.Errorf("expected %s", name)
	}
	for err == nil && r.Peek() != closing {
		err = item()
	}
	if err == nil {
		_, err = r.Next()
	}
	return err
}

// End checks that nothing follows the value just read.
func (r *Reader) End() error {
	_, err := r.Next()
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err == nil:
		return r.Errorf("more JSON follows the end of the document")
	}
	return err
}

// Path returns the jq path of the token just read. It is empty for a top-level value.
func (r *Reader) Path() string { return r.pathOf(r.decoder.StackPointer()) }

// Errorf reports a fault in the token just read.
func (r *Reader) Errorf(format string, args ...any) error {
	return r.errorAt(max(r.decoder.InputOffset()-1, 0), r.Path(), fmt.Errorf(format, args...))
}

func (r *Reader) explain(err error) error {
	var syntax *jsontext.SyntacticError
	switch {
	case r.input.err != nil && !errors.As(err, &syntax) && !errors.Is(r.input.err, io.EOF):
		return r.errorAt(r.input.offset, "", r.input.err)
	case !errors.As(err, &syntax):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return r.errorAt(syntax.ByteOffset, r.pathOf(syntax.JSONPointer), cutShort{})
	case endsWithComma(r.decoder.UnreadBuffer()):
		comma := bytes.IndexByte(r.decoder.UnreadBuffer(), ',')
		return r.errorAt(r.decoder.InputOffset()+int64(comma), "", errTrailingComma)
	}
	return r.errorAt(syntax.ByteOffset, r.pathOf(syntax.JSONPointer), syntax.Err)
}

var errTrailingComma = errors.New("JSON allows no comma before a closing bracket: remove this trailing comma")

// endsWithComma reports whether the next two tokens are a comma and a closing bracket.
var endsWithComma = regexp.MustCompile(`^\s*,\s*[\]}]`).Match

func (r *Reader) errorAt(offset int64, path string, err error) *Error {
	line, column := r.input.lineAndColumn(offset)
	return &Error{line, column, offset, path, err}
}

// pathOf turns the decoder's pointer into a jq path, which is empty for the root. A
// pointer spells the key "404" and the index 404 alike, so the decoder is asked
// which of the open containers are arrays.
func (r *Reader) pathOf(pointer jsontext.Pointer) string {
	var path jq.Path
	level := 0
	for step := range pointer.Tokens() {
		level = min(level+1, r.Depth())
		container, _ := r.decoder.StackIndex(level)
		if index, err := strconv.Atoi(step); err == nil && container == '[' {
			path = path.Index(index)
		} else {
			path = path.KeyInMessage(step, maxKeyInPath)
		}
	}
	return string(path)
}

// Unquote returns the content of a string token, sharing its memory if it can.
// What is not well-formed Unicode may be replaced.
func Unquote(raw []byte) []byte {
	if slices.Contains(raw, '\\') {
		text, _ := jsontext.AppendUnquote(nil, raw) // the reader has checked the syntax
		return text
	}
	return raw[1 : len(raw)-1]
}
