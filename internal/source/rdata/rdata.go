// Package rdata takes the XGBoost models out of the files that R's saveRDS and save write.
//
// Such a file is a tree of items in big-endian order. Each item starts with a word that gives
// its type, and says whether it has attributes and a tag. A booster is the content of a raw
// vector. Only the classes of the objects around it matter besides (objects.go), so [Walk] counts
// the items that are still to come, and keeps none of them.
package rdata

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"bgvfs/internal/source/booster"
)

// ErrNoModel means that no XGBoost booster was found in a file of R.
var ErrNoModel = errors.New("it is a file of R in which no XGBoost booster is found; one in the legacy binary format must be saved with xgb.save")

// Starts reports whether head starts an .rds or .RData file, of version 2 or 3.
func Starts(head []byte) bool { return headerSize(head) > 0 }

// headerSize returns the length of the header up to and including its version, or 0.
func headerSize(head []byte) int {
	for _, header := range []string{"X\n\x00\x00\x00\x02", "X\n\x00\x00\x00\x03", "RDX2\nX\n\x00\x00\x00\x02", "RDX3\nX\n\x00\x00\x00\x03"} {
		if bytes.HasPrefix(head, []byte(header)) {
			return len(header)
		}
	}
	return 0
}

// The types of items.
const (
	symbol, pairList, closure, environment, promise, language = 1, 2, 3, 4, 5, 6
	special, builtin, characters, logicals                    = 7, 8, 9, 10
	integers, reals, complexes, stringVector, dots            = 13, 14, 15, 16, 17
	list, expressions, byteCode, pointer, weakReference       = 19, 20, 21, 22, 23
	raw, s4                                                   = 24, 25
	altrep, attributedList, attributedLanguage                = 238, 239, 240
	baseEnvironment, emptyEnvironment                         = 241, 242
	sharedReference, sharedDefinition                         = 243, 244
	persistent, rPackage, namespace, baseNamespace            = 247, 248, 249, 250
	missingArgument, unbound, globalEnvironment, null         = 251, 252, 253, 254
	reference                                                 = 255
)

var elementSizes = map[uint32]int64{special: 1, builtin: 1, logicals: 4, integers: 4, reals: 8, complexes: 16}

const maxDepth = 10000 // of byte code, and of objects

// walker keeps its first error, after which every word reads as 0.
type walker struct {
	in    *bufio.Reader
	visit booster.Visitor
	depth int
	err   error
	objects
}

// Walk visits each booster of an uncompressed file.
func Walk(r io.Reader, visit booster.Visitor) error {
	w := &walker{in: bufio.NewReader(r), visit: visit}
	head, _ := w.in.Peek(16)
	size := headerSize(head)
	if size == 0 {
		return ErrNoModel
	}
	namesEncoding := head[size-1] == 3
	w.skip(int64(size) + 8) // the releases of R that wrote it, and that can read it
	if namesEncoding {
		w.skip(int64(w.word()))
	}
	w.items(1)
	if errors.Is(w.err, io.EOF) {
		w.err = io.ErrUnexpectedEOF
	}
	if w.err != nil {
		return fmt.Errorf("the file of R cannot be read to its end: %w", w.err)
	}
	return nil
}

func (w *walker) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *walker) word() uint32 {
	var word [4]byte
	if w.err == nil {
		_, w.err = io.ReadFull(w.in, word[:])
	}
	return binary.BigEndian.Uint32(word[:])
}

func (w *walker) skip(size int64) {
	if w.err == nil {
		_, w.err = io.CopyN(io.Discard, w.in, size)
	}
}

// text reads a string, and returns no more of it than a name needs.
func (w *walker) text(size uint32) string {
	const maxName = 100
	start, _ := w.in.Peek(int(min(size, maxName))) // The skip meets any error again.
	text := string(start)
	w.skip(int64(size))
	return text
}

// absent stands for the length of a missing string, and precedes a length of two words.
const absent = 0xffffffff

func (w *walker) length() int64 {
	short := w.word()
	if short != absent {
		return int64(short)
	}
	high := w.word()
	if high > 1<<16 {
		w.fail(errors.New("a vector has an impossible length"))
		return 0
	}
	return int64(high)<<32 | int64(w.word())
}

func (w *walker) items(count int64) {
	outer := len(w.open)
	for count > 0 && w.err == nil {
		count--
		flags := w.word()
		w.enter(flags, count)
		count += w.item(flags)
		w.leave(outer, count)
	}
}

// item reads the start of an item, and returns how many items follow as its parts.
func (w *walker) item(flags uint32) (parts int64) {
	attributes := int64(flags >> 9 & 1)
	tag := int64(flags >> 10 & 1)
	switch kind := flags & 0xff; kind {
	case null, globalEnvironment, unbound, missingArgument, baseNamespace, emptyEnvironment, baseEnvironment:
		return 0
	case reference:
		index := flags >> 8
		if index == 0 { // it does not fit in the flags
			index = w.word()
		}
		w.noteReference(index)
		return 0
	case persistent, rPackage, namespace:
		w.word()
		return int64(w.word())
	case symbol:
		return 1
	case altrep:
		return 3 // its class, its state and its attributes
	case environment:
		w.word() // whether it is locked
		return 4
	case pairList, closure, promise, language, dots:
		parts = tag + 2
	case pointer:
		parts = 2
	case weakReference, s4:
	case characters:
		if size := w.word(); size != absent {
			w.noteText(w.text(size))
		}
	case special, builtin, logicals, integers, reals, complexes:
		w.skip(w.length() * elementSizes[kind])
	case stringVector, list, expressions:
		parts = w.length()
	case raw:
		w.rawVector()
	case byteCode:
		w.word() // the number of shared cells
		w.code()
	default:
		w.fail(fmt.Errorf("unknown type of item %d", kind))
	}
	return parts + attributes
}

func (w *walker) rawVector() {
	content := booster.Exactly(w.in, w.length())
	if w.err == nil {
		w.err = booster.Offer(bufio.NewReader(content), true, func(model io.Reader, saved *booster.Saved) error {
			w.boosters = append(w.boosters, saved)
			return w.visit(model, saved)
		})
	}
	if w.err == nil {
		_, w.err = io.Copy(io.Discard, content)
	}
}

// code skips a compiled function's instructions and constants.
func (w *walker) code() {
	w.deeper(func() {
		w.items(1)
		for left := w.word(); left > 0 && w.err == nil; left-- {
			if kind := w.word(); kind == byteCode {
				w.code()
			} else {
				w.constant(kind)
			}
		}
	})
}

// constant skips a constant of byte code, in which calls have an encoding of their own.
func (w *walker) constant(kind uint32) {
	for w.err == nil {
		if kind == sharedDefinition {
			w.word()
			kind = w.word()
		}
		switch kind {
		case sharedReference:
			w.word()
			return
		case attributedLanguage, attributedList:
			w.items(2) // the attributes and the tag
		case language, pairList:
			w.items(1)
		default:
			w.items(1)
			return
		}
		w.deeper(func() { w.constant(w.word()) })
		kind = w.word()
	}
}

func (w *walker) deeper(read func()) {
	if w.depth == maxDepth {
		w.fail(errors.New("byte code is nested too deeply"))
		return
	}
	w.depth++
	read()
	w.depth--
}
