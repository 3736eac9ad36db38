package check

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"strconv"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/outline"
	"bgvfs/internal/xgboost/layout"
)

// Encode writes a model's JSON as UBJSON. It repairs the counts and lists that follow
// from an edit, and returns at most one note, which names them all. If the error is
// [*Faults], nothing was written.
func Encode(w io.Writer, json io.Reader) (notes, warnings []string, err error) {
	c := &checker{repairing: true}
	var encoded chunks
	err = ubjson.ModelFromJSON(&encoded, json, func(path, text string) {
		c.repairs.add("string", "%s (now the string %s)", path, quote(text))
	})
	if err != nil {
		return nil, nil, err
	}
	faults, err := c.run(ubjson.NewCursor(encoded.reader()))
	if err != nil {
		return nil, nil, err
	}
	if faults != nil {
		return nil, nil, faults
	}
	return c.repairs.asOneNote(), c.warnings.counted(), outline.Write(w, encoded.reader(), c.root, 'L')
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

// keepForRepair reports whether a tree has been repaired or needs a new id. Of such a tree it keeps
// only what was repaired, and the id or else the member after which the id belongs.
func keepForRepair(v *outline.Value, t tree) bool {
	if t.id == v.Index && !v.IsChanged() {
		return false
	}
	var kept []*outline.Value
	for i, member := range v.Members { // ModelFromJSON sorts the keys.
		if member.IsChanged() || member.Key <= "id" && (i+1 == len(v.Members) || v.Members[i+1].Key > "id") {
			member.Numbers = nil
			kept = append(kept, member)
		}
	}
	v.Members = kept
	return true
}

// follow requires the parameter under key to be n, written as a string, and repairs it
// if repairs are on. It reports whether the parameter was wrong.
func (c *checker) follow(params *outline.Value, key string, n int, why string) bool {
	text := strconv.Itoa(n)
	switch v := params.Get(key); {
	case v.Is('S') && v.Text == text:
		return false
	case c.repairing:
		putCount(params.Ensure(key), n)
		c.repairs.add(key, "%s (now %d)", key, n)
	default:
		c.fault(params.PathUnder(key), "it must be the string %q, %s", text, why)
	}
	return true
}

func putCount(v *outline.Value, n int) {
	v.Replace(&ubjson.Token{Marker: 'S', Text: []byte(strconv.Itoa(n))})
}

// replaceList repairs an untyped list. Only weight_drop holds floats. A list to which lines of an
// edits file have given a new length stays as they made it.
func (c *checker) replaceList(v *outline.Value, numbers []float64) {
	if v.NewLength() != v.Length {
		return
	}
	list := layout.AppendLength([]byte("[#"), len(numbers))
	for _, n := range numbers {
		if v.Key == "weight_drop" {
			list = binary.BigEndian.AppendUint32(append(list, 'd'), math.Float32bits(float32(n)))
		} else {
			list = layout.AppendInteger(list, int64(n))
		}
	}
	v.Rewrite(func([]byte) ([]byte, error) { return list, nil })
	c.repairs.add(v.Key, "%s", v.Key)
}
