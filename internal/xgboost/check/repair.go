package check

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"bgvfs/codec/ubjson"
)

// Encode writes a model's JSON as UBJSON, with what follows from an edit filled
// in, and returns a note on each kind of change. If the error is [*Faults],
// nothing was written.
func Encode(w io.Writer, json io.Reader) ([]string, error) {
	c := &checker{mode: repairing}
	var encoded chunks
	err := ubjson.ModelFromJSON(&encoded, json, func(path, text string) {
		c.notes.add("string", "%s is now the string %s, as XGBoost wants", path, quote(text))
	})
	if err != nil {
		return nil, err
	}
	c.cursor = ubjson.NewCursor(encoded.reader())
	faults, err := c.run()
	if err != nil {
		return nil, err
	}
	if faults != nil {
		return nil, faults
	}
	return c.notes.texts(), applySplices(w, encoded.reader(), c.splices)
}

// chunks holds what is written, and unlike a buffer never holds it twice to grow.
type chunks [][]byte

func (c *chunks) Write(p []byte) (int, error) {
	*c = append(*c, bytes.Clone(p))
	return len(p), nil
}

func (c *chunks) reader() io.Reader {
	readers := make([]io.Reader, len(*c))
	for i, chunk := range *c {
		readers[i] = bytes.NewReader(chunk)
	}
	return io.MultiReader(readers...)
}

// place is where a value is, or where a missing one belongs.
type place struct {
	start, end int64
	missingKey string
}

func (v *value) place() place { return place{start: v.start, end: v.end} }

func (v *value) keys() []string { return slices.Sorted(maps.Keys(v.members)) }

// placeOf keeps the keys of an object sorted.
func (v *value) placeOf(key string) place {
	if member := v.get(key); member != nil {
		return member.place()
	}
	at := v.start + 1
	for other, member := range v.members {
		if other < key {
			at = max(at, member.end)
		}
	}
	return place{at, at, key}
}

type splice struct {
	place
	with []byte
}

func (c *checker) replace(p place, with []byte) {
	if p.missingKey != "" {
		with = append(appendText(nil, p.missingKey), with...)
	}
	c.splices = append(c.splices, splice{p, with})
}

func applySplices(w io.Writer, r io.Reader, splices []splice) error {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	buffer := make([]byte, 64<<10)
	var offset int64
	for _, s := range splices {
		if _, err := io.CopyBuffer(w, io.LimitReader(r, s.start-offset), buffer); err != nil {
			return err
		}
		if _, err := w.Write(s.with); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, r, s.end-s.start); err != nil {
			return err
		}
		offset = s.end
	}
	_, err := io.Copy(w, r)
	return err
}

// follow makes a count, which is a string, say n, and reports whether it did not.
func (c *checker) follow(params *value, key string, n int, why string) bool {
	text := strconv.Itoa(n)
	switch v := params.get(key); {
	case v != nil && v.marker == 'S' && v.text == text:
		return false
	case c.mode == repairing:
		c.replace(params.placeOf(key), appendString(nil, text))
		c.notes.add(key, "%s is now %d, %s", params.under(key), n, why)
	default:
		c.fault(params.under(key), "it must be the string %q, %s", text, why)
	}
	return true
}

func appendLength(dst []byte, n int) []byte {
	return binary.BigEndian.AppendUint64(append(dst, 'L'), uint64(n))
}

func appendText(dst []byte, text string) []byte { return append(appendLength(dst, len(text)), text...) }

func appendString(dst []byte, text string) []byte { return appendText(append(dst, 'S'), text) }

// appendInteger takes a count. XGBoost leaves out the top of each type's range.
func appendInteger(dst []byte, n int) []byte {
	switch {
	case n < math.MaxInt8:
		return append(dst, 'i', byte(n))
	case n < math.MaxInt16:
		return binary.BigEndian.AppendUint16(append(dst, 'I'), uint16(n))
	}
	return binary.BigEndian.AppendUint32(append(dst, 'l'), uint32(n))
}

func encodeList(numbers []float64, asFloats bool) []byte {
	list := appendLength([]byte("[#"), len(numbers))
	for _, n := range numbers {
		if asFloats {
			list = binary.BigEndian.AppendUint32(append(list, 'd'), math.Float32bits(float32(n)))
		} else {
			list = appendInteger(list, int(n))
		}
	}
	return list
}

// notes tells of the first repair of each kind, and counts the others.
type notes []note

type note struct {
	kind, text string
	more       int
}

func (n *notes) add(kind, format string, args ...any) {
	if i := slices.IndexFunc(*n, func(known note) bool { return known.kind == kind }); i >= 0 {
		(*n)[i].more++
		return
	}
	*n = append(*n, note{kind: kind, text: fmt.Sprintf(format, args...)})
}

func (n *notes) texts() []string {
	var texts []string
	for _, note := range *n {
		if note.more > 0 {
			note.text += fmt.Sprintf(" (and %d more like it)", note.more)
		}
		texts = append(texts, note.text)
	}
	return texts
}
