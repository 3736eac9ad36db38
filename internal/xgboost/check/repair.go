package check

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/xgboost/layout"
)

// Encode writes a model's JSON as UBJSON. It repairs the counts and lists that follow
// from an edit, and returns at most one note, which names them all. If the error is
// [*Faults], nothing was written.
func Encode(w io.Writer, json io.Reader) (notes, warnings []string, err error) {
	c := &checker{mode: repairing}
	var encoded chunks
	err = ubjson.ModelFromJSON(&encoded, json, func(path, text string) {
		c.repairs.add("string", "%s (now the string %s)", path, quote(text))
	})
	if err != nil {
		return nil, nil, err
	}
	c.cursor = ubjson.NewCursor(encoded.reader())
	faults, err := c.run()
	if err != nil {
		return nil, nil, err
	}
	if faults != nil {
		return nil, nil, faults
	}
	return c.repairs.asOneNote(), c.warnings.counted(), applySplices(w, encoded.reader(), c.splices)
}

// chunks collects what is written to it. A bytes.Buffer would hold the model twice
// while it grows.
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

// place is the span of bytes that a value takes. For a missing member it is the empty
// span at which missingKey belongs.
type place struct {
	start, end int64
	missingKey string
}

func (v *value) place() place { return place{start: v.start, end: v.end} }

func (v *value) keys() []string { return slices.Sorted(maps.Keys(v.members)) }

// placeOf returns the place of a member. A missing member is placed so that the keys
// stay sorted.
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

// splice is a repair: the bytes that replace a place.
type splice struct {
	place
	with []byte
}

func (c *checker) replace(p place, with []byte) {
	if p.missingKey != "" {
		with = append(layout.AppendKey(nil, p.missingKey), with...)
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

// follow requires the parameter under key to be n, written as a string, and repairs it
// if repairs are on. It reports whether the parameter was wrong.
func (c *checker) follow(params *value, key string, n int, why string) bool {
	text := strconv.Itoa(n)
	switch v := params.get(key); {
	case v != nil && v.marker == 'S' && v.text == text:
		return false
	case c.mode == repairing:
		c.replace(params.placeOf(key), layout.String(text))
		c.repairs.add(key, "%s (now %d)", key, n)
	default:
		c.fault(params.under(key), "it must be the string %q, %s", text, why)
	}
	return true
}

func encodeList(numbers []float64, asFloats bool) []byte {
	list := layout.AppendLength([]byte("[#"), len(numbers))
	for _, n := range numbers {
		if asFloats {
			list = binary.BigEndian.AppendUint32(append(list, 'd'), math.Float32bits(float32(n)))
		} else {
			list = layout.AppendInteger(list, int64(n))
		}
	}
	return list
}
