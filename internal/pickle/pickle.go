// Package pickle takes an XGBoost model out of a Python pickle or a joblib file.
//
// It runs nothing, and does not even follow the opcodes: joblib puts raw arrays
// between them. It looks for the bytes object that is a booster's state.
package pickle

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"
)

// ErrNoModel is for a pickle of something else.
var ErrNoModel = errors.New("it is a Python pickle in which no XGBoost booster is found; one in the legacy binary format, or pickled with protocol 0, must be saved with save_model")

// Starts reports whether head starts a pickle. Before protocol 2 it knows only that of an object.
func Starts(head []byte) bool {
	return len(head) >= 2 && head[0] == 0x80 && head[1] >= 2 && head[1] <= 5 || bytes.HasPrefix(head, []byte("ccopy_reg\n"))
}

// A booster's state is the object {Config, Model}: in UBJSON, or in JSON in older releases.
type layout struct {
	start, modelKey string
	isJSON          bool
}

var layouts = []layout{
	{"{L\x00\x00\x00\x00\x00\x00\x00\x06Config{", "L\x00\x00\x00\x00\x00\x00\x00\x05Model", false},
	{`{"Config":{"learner":`, `},"Model":`, true},
}

const (
	// window is more than a Config ever takes.
	window = 1 << 20
	// An opcode and a length come before a state.
	longestPrefix = 9
	longestStart  = 32
)

// Reader finds the models of a pickle, one after another.
type Reader struct {
	in    *bufio.Reader
	model io.Reader // the one that Next gave last
}

// NewReader returns a Reader of an uncompressed pickle.
func NewReader(r io.Reader) *Reader { return &Reader{in: bufio.NewReaderSize(r, window)} }

// Next returns the next model as save_model would write it, or io.EOF.
func (r *Reader) Next() (model io.Reader, isJSON bool, err error) {
	if r.model != nil {
		if _, err := io.Copy(io.Discard, r.model); err != nil {
			return nil, false, err
		}
	}
	for {
		ahead, err := r.in.Peek(window)
		if state, l := r.enterState(ahead); state != nil {
			r.model, err = modelIn(state, l)
			return r.model, l.isJSON, err
		}
		if err != nil {
			return nil, false, err
		}
		_, _ = r.in.Discard(len(ahead) - longestPrefix - longestStart) // they are buffered
	}
}

// enterState goes to the first state in what lies ahead, and returns its bytes.
func (r *Reader) enterState(ahead []byte) (io.Reader, layout) {
	for at := 0; ; at++ {
		skipped := bytes.IndexByte(ahead[at:], '{')
		if skipped < 0 {
			return nil, layout{}
		}
		at += skipped
		for _, l := range layouts {
			if !bytes.HasPrefix(ahead[at:], []byte(l.start)) {
				continue
			}
			if state := r.objectAfter(ahead[:at]); state != nil {
				_, _ = r.in.Discard(at)
				return state, l
			}
		}
	}
}

// objectAfter returns the content of the object whose opcode and length end before, or nil.
func (r *Reader) objectAfter(before []byte) io.Reader {
	const binBytes, binUnicode, binString, binBytes8, byteArray8 = 'B', 'X', 'T', 0x8e, 0x96
	if long := before[max(0, len(before)-9):]; len(long) == 9 && (long[0] == binBytes8 || long[0] == byteArray8) && long[8] == 0 && long[7] == 0 {
		return &exactly{r.in, int64(binary.LittleEndian.Uint64(long[1:]))}
	}
	if len(before) < 5 {
		return nil
	}
	short := before[len(before)-5:]
	content := &exactly{r.in, int64(binary.LittleEndian.Uint32(short[1:]))}
	switch short[0] {
	case binBytes, binString:
		return content
	case binUnicode: // protocol 2 has no bytes, and writes a character for each
		return transform.NewReader(content, charmap.ISO8859_1.NewEncoder())
	}
	return nil
}

// exactly is io.LimitedReader, but fails if there is less.
type exactly struct {
	r    io.Reader
	left int64
}

func (e *exactly) Read(p []byte) (int, error) {
	if e.left == 0 {
		return 0, io.EOF
	}
	n, err := e.r.Read(p[:min(int64(len(p)), e.left)])
	e.left -= int64(n)
	if errors.Is(err, io.EOF) && e.left > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func modelIn(state io.Reader, l layout) (io.Reader, error) {
	buffered := bufio.NewReaderSize(state, window)
	ahead, err := buffered.Peek(window)
	at := bytes.Index(ahead, []byte(l.modelKey))
	if at < 0 && errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("the pickle ends before its booster's model starts: %w", err)
	}
	if at < 0 {
		return nil, errors.New("the pickle's booster has settings, but no model")
	}
	_, _ = buffered.Discard(at + len(l.modelKey))
	return allButLast{buffered}, nil
}

// allButLast leaves out the brace that closes the state.
type allButLast struct{ r *bufio.Reader }

func (a allButLast) Read(p []byte) (int, error) {
	if ahead, err := a.r.Peek(2); len(ahead) < 2 {
		return 0, err
	}
	return a.r.Read(p[:min(len(p), a.r.Buffered()-1)])
}
