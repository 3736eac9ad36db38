package outline

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"math"
	"slices"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/ubjtype"
)

// This file writes the changed document. It walks the outline in the order of the file, copies the bytes
// between its values, and writes new bytes for a changed scalar and for the header of a container
// whose count or type changes. A typed container keeps its type if it can. An integer that does
// not fit widens all members, and any other value that does not fit gives each member a marker.

// A buffer is no larger than its document needs, because each edited tree of a model is written as a document.
const (
	minBuffer = 512
	maxBuffer = 64 << 10
)

// splicer copies a source forward. After its first error it does nothing more.
type splicer struct {
	source       *bufio.Reader
	offset       int64
	out          io.Writer
	lengthMarker byte // for new keys and strings
	scratch      []byte
	err          error
}

// Write copies the source of an outline, with the changes made. The source starts at root.Lead.
// New keys and strings get lengths of the type lengthMarker, if they fit.
func Write(w io.Writer, source io.Reader, root *Value, lengthMarker byte) error {
	size := int(min(max(root.End, minBuffer), maxBuffer))
	out := bufio.NewWriterSize(w, size)
	s := splicer{source: bufio.NewReaderSize(source, size), offset: root.Lead, out: out, lengthMarker: lengthMarker}
	s.value(root, 0)
	if s.err != nil {
		return s.err
	}
	if _, err := io.Copy(out, s.source); err != nil {
		return err
	}
	return out.Flush()
}

func (s *splicer) write(data []byte) {
	if s.err == nil {
		_, s.err = s.out.Write(data)
	}
}

// take returns the next n bytes, which are valid until the next read. After an error they are zeros.
func (s *splicer) take(n int) []byte {
	s.offset += int64(n)
	data, err := s.source.Peek(n)
	if err == nil {
		_, err = s.source.Discard(n)
	}
	if err != nil {
		s.err = cmp.Or(s.err, err)
		return make([]byte, n)
	}
	return data
}

func (s *splicer) copyTo(offset int64) {
	for s.offset < offset && s.err == nil {
		s.write(s.take(int(min(offset-s.offset, int64(s.source.Size())))))
	}
}

func (s *splicer) skipTo(offset int64) {
	for s.offset < offset && s.err == nil {
		s.take(int(min(offset-s.offset, int64(s.source.Size()))))
	}
}

// value writes a value. element is the type that its parent now gives all members, or 0.
func (s *splicer) value(v *Value, element byte) {
	isUnmarked := v.Parent != nil && v.Parent.Element != 0
	if isUnmarked {
		s.copyTo(v.Payload)
	} else {
		s.copyTo(v.Payload - 1)
	}
	switch {
	case v.replacement != nil:
		s.skipTo(v.Payload)
		lengthMarker := s.lengthMarker
		if !v.isNew && (v.Marker == 'S' || v.Marker == 'H') {
			lengthMarker = s.take(1)[0]
		}
		s.skipTo(v.End)
		s.scalar(v.replacement, element, lengthMarker)
	case v.rewrite != nil:
		s.rewritten(v)
	default:
		if isUnmarked && element != v.Parent.Element {
			s.retype(v.Marker, element)
		}
		s.members(v)
	}
}

func (s *splicer) scalar(t *ubjson.Token, element, lengthMarker byte) {
	s.scratch = s.scratch[:0]
	if element == 0 {
		s.scratch = append(s.scratch, t.Marker)
	}
	s.scratch = appendPayload(s.scratch, t, cmp.Or(element, t.Marker), lengthMarker)
	s.write(s.scratch)
}

// retype starts an unchanged member of a container whose type changes. The member gets a marker of
// its own, or is an integer that is widened.
func (s *splicer) retype(from, to byte) {
	if to == 0 {
		s.write([]byte{from})
		return
	}
	s.scalar(&ubjson.Token{Int: ubjtype.Integer(from, s.take(ubjtype.Width(from)))}, to, 0)
}

func (s *splicer) rewritten(v *Value) {
	out := s.out
	var encoded bytes.Buffer
	encoded.Grow(int(v.End - v.Lead))
	s.out = &encoded
	s.members(v)
	s.out = out
	if s.err != nil {
		return
	}
	var changed []byte
	changed, s.err = v.rewrite(encoded.Bytes())
	s.write(changed)
}

// members writes the rest of a value, with the changes to any members.
func (s *splicer) members(v *Value) {
	element, growth := v.changedHeader()
	s.copyTo(v.Payload)
	if v.Body > v.Payload {
		s.header(v, element, growth)
	}
	slices.SortStableFunc(v.Members, func(a, b *Value) int { return cmp.Compare(a.Index, b.Index) })
	next := 0
	for _, member := range v.Members {
		s.between(v, element, min(member.Index, v.Length)-next)
		next = member.Index + 1
		s.copyTo(member.Lead)
		if member.dropped {
			s.skipTo(member.End)
			continue
		}
		if member.isNew && v.Marker == '{' {
			s.write(append(appendLength(nil, s.lengthMarker, int64(len(member.Key))), member.Key...))
		}
		s.value(member, element)
	}
	s.between(v, element, v.Length-next)
	s.copyTo(v.End)
}

// between writes the elements of a packed array that the outline lacks, if their type changes.
func (s *splicer) between(v *Value, element byte, count int) {
	for i := 0; i < count && element != v.Element && s.err == nil; i++ {
		s.retype(v.Element, element)
	}
}

// header writes the type and the count of a counted container.
func (s *splicer) header(v *Value, element byte, growth int) {
	if v.Element != 0 {
		s.take(len("$i"))
	}
	if element != 0 {
		s.write([]byte{'$', element})
	}
	marker := s.take(len("#i"))[1]
	if s.err == nil {
		count := ubjtype.Integer(marker, s.take(ubjtype.Width(marker)))
		s.write(appendLength([]byte{'#'}, marker, count+int64(growth)))
	}
}

// changedHeader returns the type that all members of a container have after the changes, or 0, and
// by how much their number grows.
func (v *Value) changedHeader() (element byte, growth int) {
	element = v.Element
	for _, member := range v.Members {
		if member.isNew {
			growth++
		}
		switch t := member.replacement; {
		case member.dropped:
			growth--
		case t == nil || element == 0 || t.Marker == element:
		case ubjtype.IsInteger(element) && ubjtype.IsInteger(t.Marker):
			element = widened(element, t.Int)
		default:
			element = 0
		}
	}
	return element, growth
}

// NewLength returns the number of members that a container has after the changes.
func (v *Value) NewLength() int {
	_, growth := v.changedHeader()
	return v.Length + growth
}

// appendLength appends a length or a count, in the given type if it fits.
func appendLength(dst []byte, marker byte, n int64) []byte {
	marker = widened(marker, n)
	return ubjtype.AppendBits(append(dst, marker), marker, uint64(n))
}

// appendPayload appends a scalar without its marker, as a value of the given type.
func appendPayload(dst []byte, t *ubjson.Token, marker, lengthMarker byte) []byte {
	switch marker {
	case 'S', 'H':
		return append(appendLength(dst, lengthMarker, int64(len(t.Text))), t.Text...)
	case 'C':
		return append(dst, t.Text...)
	case 'd':
		return ubjtype.AppendBits(dst, marker, uint64(math.Float32bits(float32(t.Float))))
	case 'D':
		return ubjtype.AppendBits(dst, marker, math.Float64bits(t.Float))
	}
	return ubjtype.AppendBits(dst, marker, uint64(t.Int))
}
