package pickle

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"

	"bgvfs/internal/source/booster"
)

// This file reads the arguments of opcodes. A short string is kept, as it may be a key or the
// name of a class. A long string may be a booster or another pickle, and is otherwise skipped.

const (
	maxText   = 128 // the longest string that is kept
	startSize = 16  // enough for Starts
)

var truthsOfProtocol0 = map[string]*value{"00": pythonFalse, "01": pythonTrue}

func (m *machine) readArgument(op *operation) (*value, error) {
	switch op.argument {
	case integer:
		n, err := m.readInteger(op.size)
		return &value{kind: number, number: n}, err
	case signed:
		n, err := m.readInteger(op.size)
		return &value{kind: number, number: int64(int32(n))}, err
	case binaryFloat:
		n, err := m.readInteger(op.size)
		return floatOf(math.Float64frombits(bits.ReverseBytes64(uint64(n)))), err
	case decimalFloat:
		text, err := m.readLine()
		f, _ := strconv.ParseFloat(text, 64) // Python writes no other text here.
		return floatOf(f), err
	case decimal:
		text, err := m.readLine()
		if truth := truthsOfProtocol0[text]; truth != nil && op.effect == pushArgument {
			return truth, err
		}
		n, _ := strconv.ParseInt(strings.TrimSuffix(text, "L"), 10, 64) // an integer that is too large is no size or index
		return &value{kind: number, number: n}, err
	case line:
		_, err := m.readLine()
		return opaque, err
	case twoLines:
		module, err := m.readLine()
		if err != nil {
			return nil, err
		}
		name, err := m.readLine()
		return classNamed(module, name), err
	case counted, countedText:
		size, err := m.readInteger(op.size)
		if err != nil {
			return nil, err
		}
		if size < 0 {
			return nil, errors.New("a length is negative")
		}
		return m.readContent(booster.Exactly(m.in, size), op.argument == countedText)
	case escapedText:
		v, err := m.readContent(&unescaper{in: m.in}, false)
		if err == nil && v.kind == text { // The other protocols give the same characters as UTF-8.
			v.text, err = charmap.ISO8859_1.NewDecoder().String(v.text)
		}
		return v, err
	default:
		return opaque, nil
	}
}

func (m *machine) readInteger(size int) (int64, error) {
	var buffer [8]byte
	_, err := io.ReadFull(m.in, buffer[:size])
	return int64(binary.LittleEndian.Uint64(buffer[:])), err
}

// readLine consumes a line, and returns no more of it than maxText bytes.
func (m *machine) readLine() (string, error) {
	start, err := m.in.ReadSlice('\n')
	text := string(bytes.TrimSuffix(start[:min(len(start), maxText)], []byte("\n")))
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = m.in.ReadSlice('\n')
	}
	return text, err
}

// readContent consumes a string or a bytes object.
func (m *machine) readContent(content io.Reader, isUTF8 bool) (*value, error) {
	m.content.Reset(content)
	head, err := m.content.Peek(maxText + 1)
	if errors.Is(err, io.EOF) && !booster.Starts(head) {
		return &value{kind: text, text: string(head)}, nil
	}
	raw := m.content
	if isUTF8 { // protocols before 3 have no bytes, and write a character for each
		raw = bufio.NewReaderSize(transform.NewReader(m.content, charmap.ISO8859_1.NewEncoder()), maxText)
	}
	first := len(m.boosters)
	if start, _ := raw.Peek(startSize); Starts(start) {
		// Bytes may start as a pickle does by chance, so damage counts only after a booster.
		err := m.walk(bufio.NewReader(raw))
		if errors.Is(err, errTooLarge) || err != nil && len(m.boosters) > first {
			return nil, err
		}
	} else if err := booster.Offer(raw, false, m.visitBooster); err != nil {
		return nil, err
	}
	_, err = io.Copy(io.Discard, content)
	return &value{boosters: span{first, len(m.boosters)}}, err
}

func (f *findings) visitBooster(model io.Reader, saved *booster.Saved) error {
	if err := f.keep(boosterBytes); err != nil {
		return err
	}
	f.limitSettings(saved)
	f.boosters = append(f.boosters, &found{saved: saved})
	return f.visit(model, saved)
}

// unescaper reads a line of protocol 0, in which each byte stands for itself or is written
// as \u00XX. Other characters are no bytes, and only their low byte is given.
type unescaper struct {
	in    *bufio.Reader
	ended bool
}

func (u *unescaper) Read(p []byte) (n int, err error) {
	for n < len(p) && !u.ended {
		b, err := u.in.ReadByte()
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return n, err
		}
		if b == '\n' {
			u.ended = true
			break
		}
		if b == '\\' {
			b = u.readEscape()
		}
		p[n] = b
		n++
	}
	if u.ended {
		return n, io.EOF
	}
	return n, nil
}

// readEscape returns the byte that a backslash and what follows it stand for.
func (u *unescaper) readEscape() byte {
	escape, err := u.in.Peek(len("u0000"))
	if err != nil || escape[0] != 'u' {
		return '\\'
	}
	code, err := strconv.ParseUint(string(escape[1:]), 16, 16)
	if err != nil {
		return '\\'
	}
	_, _ = u.in.Discard(len(escape)) // they are buffered
	return byte(code)
}
