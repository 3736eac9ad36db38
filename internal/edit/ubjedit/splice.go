package ubjedit

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"maps"
	"slices"

	"bgvfs/codec/ubjson"
)

// This file writes the output. It walks the outline in the order of the file, copies the bytes
// between its values, and writes new bytes for a changed scalar and for the header of a container
// whose count or type changes. A typed container keeps its type if it can. An integer that does
// not fit widens all members, and any other value that does not fit gives each member a marker.

const copyBuffer = 64 << 10

// splicer copies a source forward. After its first error it does nothing more.
type splicer struct {
	source       *bufio.Reader
	offset       int64
	out          io.Writer
	lengthMarker byte // for new keys and strings
	scratch      []byte
	err          error
}

func splice(w io.Writer, source io.Reader, root *value, isModel bool) error {
	out := bufio.NewWriterSize(w, copyBuffer)
	s := splicer{source: bufio.NewReaderSize(source, copyBuffer), out: out, lengthMarker: 'i'}
	if isModel { // XGBoost reads no other type of length.
		s.lengthMarker = 'L'
	}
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
		s.write(s.take(int(min(offset-s.offset, copyBuffer))))
	}
}

func (s *splicer) skipTo(offset int64) {
	for s.offset < offset && s.err == nil {
		s.take(int(min(offset-s.offset, copyBuffer)))
	}
}

// value writes a value of the source. element is the type that its parent now gives all members, or 0.
func (s *splicer) value(v *value, element byte) {
	s.copyTo(v.start)
	switch {
	case v.rewrite != nil:
		s.rewritten(v)
	case v.isContainer():
		s.container(v)
	case v.replacement != nil:
		s.skipTo(v.payload)
		lengthMarker := s.lengthMarker
		if v.marker == 'S' || v.marker == 'H' {
			lengthMarker = s.take(1)[0]
		}
		s.skipTo(v.end)
		s.scalar(v.replacement, element, lengthMarker)
	case v.start == v.payload && element != v.marker:
		s.retype(v.marker, element)
	}
	s.copyTo(v.end)
}

func (s *splicer) scalar(t *ubjson.Token, element, lengthMarker byte) {
	s.scratch = s.scratch[:0]
	if element == 0 {
		s.scratch = append(s.scratch, t.Marker)
	}
	s.scratch = appendPayload(s.scratch, t, cmp.Or(element, t.Marker), lengthMarker)
	s.write(s.scratch)
}

// retype writes an unchanged member of a container whose type changes. Only integers change to
// another type, and only types with no payload lose their type.
func (s *splicer) retype(from, to byte) {
	if to == 0 {
		s.scalar(&ubjson.Token{Marker: from}, 0, 0)
		return
	}
	s.scalar(&ubjson.Token{Int: decodeInteger(from, s.take(widths[from]))}, to, 0)
}

func (s *splicer) rewritten(v *value) {
	out := s.out
	var encoded bytes.Buffer
	encoded.Grow(int(v.end - v.start))
	s.out = &encoded
	s.container(v)
	s.copyTo(v.end)
	s.out = out
	if s.err != nil {
		return
	}
	var changed []byte
	changed, s.err = v.rewrite(encoded.Bytes())
	s.write(changed)
}

func (s *splicer) container(v *value) {
	element, growth := v.editedHeader()
	s.copyTo(v.payload)
	if v.body > v.payload {
		s.header(v, element, growth)
	}
	next := 0
	for _, i := range slices.Sorted(maps.Keys(v.members)) {
		s.between(v, element, i-next)
		next = i + 1
		member := v.members[i]
		s.copyTo(member.lead)
		if member.dropped {
			s.skipTo(member.end)
		} else {
			s.value(member, element)
		}
	}
	s.between(v, element, v.length-next)
	s.copyTo(v.bodyEnd)
	for _, member := range v.added {
		if member.dropped {
			continue
		}
		if v.marker == '{' {
			s.write(append(appendLength(nil, s.lengthMarker, int64(len(member.key))), member.key...))
		}
		s.scalar(member.replacement, element, s.lengthMarker)
	}
}

// between writes the elements of a packed array that the outline lacks, if their type changes.
func (s *splicer) between(v *value, element byte, count int) {
	for i := 0; i < count && element != v.element && s.err == nil; i++ {
		s.retype(v.element, element)
	}
}

// header writes the type and the count of a counted container.
func (s *splicer) header(v *value, element byte, growth int) {
	if v.element != 0 {
		s.take(len("$i"))
	}
	if element != 0 {
		s.write([]byte{'$', element})
	}
	marker := s.take(len("#i"))[1]
	if s.err == nil {
		count := decodeInteger(marker, s.take(widths[marker]))
		s.write(appendLength([]byte{'#'}, marker, count+int64(growth)))
	}
}

// editedHeader returns the type that all members of a container have after the edits, or 0, and
// by how much their number grows.
func (v *value) editedHeader() (element byte, growth int) {
	element = v.element
	growth = len(v.added)
	for _, member := range slices.AppendSeq(slices.Clip(v.added), maps.Values(v.members)) {
		switch t := member.replacement; {
		case member.dropped:
			growth--
		case t == nil || element == 0 || t.Marker == element:
		case isInteger(element):
			element = widened(element, t.Int)
		default:
			element = 0
		}
	}
	return element, growth
}
