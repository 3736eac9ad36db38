package pickle

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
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

func (m *machine) readArgument(op *operation) (*value, error) {
	switch op.argument {
	case integer:
		n, err := m.readInteger(op.size)
		return &value{kind: number, number: n}, err
	case decimal:
		text, err := m.readLine()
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
		return m.readContent(&unescaper{in: m.in}, false)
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
	if errors.Is(err, io.EOF) && !bytes.HasPrefix(head, []byte("{")) {
		return &value{kind: text, text: string(head)}, nil
	}
	raw := m.content
	if isUTF8 { // protocols before 3 have no bytes, and write a character for each
		raw = bufio.NewReaderSize(transform.NewReader(m.content, charmap.ISO8859_1.NewEncoder()), maxText)
	}
	first := len(m.stepsBefore)
	if start, _ := raw.Peek(startSize); Starts(start) {
		// Bytes may start as a pickle does by chance, so damage counts only after a booster.
		err := m.walk(bufio.NewReader(raw))
		if errors.Is(err, errTooLarge) || err != nil && len(m.stepsBefore) > first {
			return nil, err
		}
	} else if err := booster.Offer(raw, false, m.visitBooster); err != nil {
		return nil, err
	}
	_, err = io.Copy(io.Discard, content)
	return &value{boosters: span{first, len(m.stepsBefore)}}, err
}

func (f *findings) visitBooster(model io.Reader, isJSON bool) error {
	if err := f.keep(boosterBytes); err != nil {
		return err
	}
	f.stepsBefore = append(f.stepsBefore, nil)
	return f.visit(model, isJSON)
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
