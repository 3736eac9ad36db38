package mix

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"

	"bgvfs/codec"
)

// This file finds the frames in a capture that may have holes. MIX has no marker
// between frames, so after missing bytes a length cannot be trusted. The scanner relies
// on exact frames (see wire.go), which other bytes almost never form by chance.
//
// At any other bytes it looks ahead for the next exact frame. If following the lengths
// from here arrives exactly there, the bytes are frames, although they may be bad ones.
// If not, they are a hole.
//
// A hole can also fall inside a frame, and join the start of one frame to the end of
// another so that the result looks exact. An exact frame that no exact frame follows is
// therefore judged by what comes after it and by its group, which is its last field. A
// timed capture says where bytes are missing, and needs no such check.

// maxLookahead is the number of bytes that the scanner looks ahead, past bad frames,
// for an exact frame.
const maxLookahead = 4 * maxFrame

// hole is a stretch of a capture in which no frame is whole.
type hole struct {
	offset, size int64
	lost         int64 // the part of its size that a timed capture knows to be missing
}

func (h *hole) Error() string {
	if h.lost > 0 {
		return fmt.Sprintf("a hole of %d bytes, of which %d were not captured", h.size, h.lost)
	}
	return fmt.Sprintf("a hole, with %d bytes left of frames that are not whole", h.size)
}

// scanner divides a capture into frames and holes.
type scanner struct {
	in    *input
	start blockStart // of the frame last yielded

	groups       map[string]bool // those seen, as the wire has them
	groupsOfSize map[int]int
	checked      int64 // the frames up to this offset are known to lead to an exact one
	doubted      int64 // the end of the last exact frame that was refused
}

func newScanner(r io.Reader) *scanner {
	return &scanner{in: newInput(r), groups: map[string]bool{}, groupsOfSize: map[int]int{}}
}

// frames yields each frame, and a *hole for each hole. It ends with a
// *codec.Damage if the last frame is cut short.
func (s *scanner) frames() iter.Seq2[*Frame, error] {
	return func(yield func(*Frame, error) bool) {
		var frame Frame
		for number := 0; ; {
			offset := s.in.offset
			var err error
			switch {
			case len(s.in.peek(1)) == 0 && s.in.lost == 0:
				if errors.Is(s.in.err, io.EOF) {
					return
				}
				err = s.in.err
			case s.atFrame():
				s.start = s.in.here(number)
				err = readFrame(s.in, number, &frame)
			default:
				err = s.skipHole(number == 0)
			}
			switch err.(type) { //nolint:errorlint // a hole is never wrapped
			case nil:
				number++
				if !yield(&frame, nil) {
					return
				}
			case *hole:
				if !yield(nil, err) {
					return
				}
			default:
				yield(nil, codec.NewDamage(offset, fmt.Sprint("frame ", number), err))
				return
			}
		}
	}
}

// atFrame reports whether the window starts with a frame, good or bad, and not with a
// hole.
func (s *scanner) atFrame() bool {
	body, whole := s.in.bodyAt(0)
	if group := exactGroup(body); group != nil {
		return s.acceptExact(prefixSize+len(body), group)
	}
	if m, err := parseMessage(body); whole && err == nil && !s.in.timed {
		// Hivemall's decoder would accept this frame, but its encoder never writes it.
		// It is believed only if its group has been seen before, or if no group has.
		if len(s.groups) > 0 && !s.groups[string(m.Group.appendWire(nil))] {
			return false
		}
	}
	if s.in.offset < s.checked {
		return true
	}
	next, outcome := s.lookAhead(0)
	if outcome == badFrames || outcome == nothingMore {
		s.checked = s.in.offset + int64(next)
		return true
	}
	return false
}

// acceptExact reports whether to believe the exact frame at the start of the window,
// and remembers its group if so. It refuses a frame that may have been joined across a
// hole.
func (s *scanner) acceptExact(size int, wireGroup []byte) bool {
	known := s.groups[string(wireGroup)]
	groupSize := len(wireGroup) // looking ahead may move the window
	if !s.in.timed && !s.in.exactAt(size) && !s.endIsItsOwn(size, known, groupSize) {
		return false
	}
	if !known {
		s.groups[string(s.in.peek(size)[size-groupSize:size])] = true
		s.groupsOfSize[groupSize]++
	}
	return true
}

// endIsItsOwn reports whether an exact frame that no exact frame follows really ends
// with its own bytes. A hole in the frame would have changed its group, so a known
// group is evidence that there was none.
func (s *scanner) endIsItsOwn(size int, known bool, groupSize int) bool {
	_, outcome := s.lookAhead(size)
	switch outcome {
	case badFrames:
		return true
	case nothingMore:
		return known || len(s.groups) == 0 || mayStartFrame(s.in.peek(size)[size:])
	default:
		// If two known ids have this length, one wrong byte could have turned one id
		// into the other.
		return known && s.groupsOfSize[groupSize] == 1
	}
}

// outlook says what lies between a position and the next exact frame.
type outlook int

const (
	badFrames   outlook = iota // frames whose lengths lead to the exact frame
	broken                     // a hole
	nothingMore                // the capture ends first
)

// lookAhead searches the window from a position for the next exact frame. It returns
// where the search ended, and what lies before that.
func (s *scanner) lookAhead(from int) (int, outlook) {
	boundary := int64(from)
	for at := from; at < from+maxLookahead; at++ {
		size, ok := s.in.sizeAt(at)
		switch {
		case !ok && s.in.lost > 0:
			return at, broken
		case !ok:
			return s.in.window.Len(), nothingMore
		case !s.in.exactAt(at):
			if boundary == int64(at) {
				boundary += size
			}
		case boundary == int64(at) && !s.isDebris(from, at):
			return at, badFrames
		default:
			return at, broken
		}
	}
	return from + maxLookahead, broken
}

// isDebris reports whether bytes whose lengths lead to an exact frame are nevertheless
// not frames. There are two such cases. Some tools fill a hole with zeros, which read
// as empty frames. And the group at the end of a cut frame has a length before it, so
// it reads as a frame too.
func (s *scanner) isDebris(from, to int) bool {
	next, _ := s.in.bodyAt(to)
	data := s.in.peek(to)[from:to]
	if bytes.HasPrefix(data, make([]byte, 2*prefixSize)) {
		return true
	}
	if len(data) >= minFrame && (Event(data[4]).known() || FeatureType(data[5]).known()) {
		return false
	}
	atStart := s.in.offset == 0 && from == 0
	if atStart || bytes.HasSuffix(data, exactGroup(next)) {
		return true
	}
	for at := max(0, len(data)-longGroup); at < len(data); at++ {
		if s.groups[string(data[at:])] {
			return true
		}
	}
	return false
}

// longGroup is more than the size of any id that Hadoop gives a job.
const longGroup = 256

// mayStartFrame reports whether data, however short, agrees with the head of a message.
func mayStartFrame(data []byte) bool {
	head := []byte{0, 0, 0, math.MaxUint8, byte(average), byte(typeInteger)}
	copy(head, data)
	size := prefixSize + int64(binary.BigEndian.Uint32(head))
	return size >= minFrame && size <= maxFrame && Event(head[4]).known() && FeatureType(head[5]).known()
}

// skipHole moves to the next exact frame, or to the end, and returns the *hole. At the
// start of the input it gives up with another error after maxFrame bytes, because such
// a file is not a capture.
func (s *scanner) skipHole(atStart bool) error {
	h := &hole{offset: s.in.offset}
	step := int64(1)
	if s.in.exactAt(0) {
		size, _ := s.in.sizeAt(0)
		// This frame lies within one that was refused too. It is skipped whole, because
		// judging each of many nested frames would take quadratic time.
		if s.in.offset < s.doubted {
			step = size
		}
		s.doubted = max(s.doubted, s.in.offset+size)
	}
	s.in.skip(step)
	for !s.in.exactAt(0) {
		if atStart && s.in.offset-h.lost > maxFrame {
			return errors.New("no frame starts in the first MiB")
		}
		if s.in.skip(1) {
			continue
		}
		if s.in.lost == 0 {
			break
		}
		h.lost += s.in.lost
		s.in.crossHole()
	}
	h.size = s.in.offset - h.offset
	return h
}
