package ubjson

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"bgvfs/codec"
	"bgvfs/codec/internal/jsonio"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/ubjtype"
)

// This file writes exact JSON, which exact.go describes. The writer is a state machine
// that handles one member at a time, so that its output can be produced in pieces and
// resumed from a clone. It calls the cursor's lower-level methods and not Next, because
// it must see the no-ops and the markers of lengths, which Next hides.

const (
	// jq 1.6 parses at most 256 levels of nesting, and counts an object as two levels.
	// A container that lies deeper than maxJQDepth is therefore written as hexadecimal
	// bytes.
	maxJQDepth = 240
	// Integers from this size on are written as strings, because jq may print them with
	// an exponent, and rounds those above 2^53.
	inexactInJQ = 1e15
)

// ExactWriter renders a file as JSON that [FromJSON] turns back into the same
// bytes, a piece at a time.
type ExactWriter struct {
	cursor  *Cursor
	habits  habits
	several bool // top-level values
	stage   exactStage
	levels  []exactLevel // the open containers, but for those given in hex
}

type exactStage int

const (
	atStart exactStage = iota
	inValues
	inHex
	inSpace
	atFinish
)

// exactLevel is the writer's state for one open container.
type exactLevel struct {
	tagged  bool
	jqDepth int
	members int
	keys    keySet
}

// ExactJSON returns a writer at the start of the file.
func (d *Document) ExactJSON() (*ExactWriter, error) {
	page, err := d.fetch(0)
	if err != nil {
		return nil, err
	}
	return newExactWriter(d.summary, input{fetch: d.fetch}, page[:min(len(page), headSize)]), nil
}

func newExactWriter(summary Summary, in input, head []byte) *ExactWriter {
	c := summary.cursor(in, Value{})
	c.xgboost = false // unsigned categories stay as the wire has them
	c.open = []frame{{closer: ']', left: int64(summary.TopLevel)}}
	return &ExactWriter{cursor: c, habits: habitsOf(head), several: summary.TopLevel > 1, levels: []exactLevel{{jqDepth: 3}}}
}

// ToExactJSON is [ToJSON] for the JSON of an [ExactWriter].
func ToExactJSON(w io.Writer, open codec.Opener) error {
	summary, r, err := checkAndReopen(open)
	if err != nil {
		return err
	}
	buffered := bufio.NewReaderSize(r, headSize)
	head, _ := buffered.Peek(headSize) // the scan has met any error
	writer := newExactWriter(summary, streamInput(buffered), head)
	return writePieces(w, summary.Damage, writer.Append)
}

// Clone returns an independent writer at the same position.
func (w *ExactWriter) Clone() *ExactWriter {
	clone := *w
	clone.cursor = w.cursor.Clone()
	clone.levels = slices.Clone(w.levels)
	for i := range clone.levels {
		clone.levels[i].keys = maps.Clone(clone.levels[i].keys)
	}
	return &clone
}

// Append appends about size more bytes, and reports whether that was the end.
func (w *ExactWriter) Append(dst []byte, size int) (out []byte, done bool, err error) {
	for limit := len(dst) + size; len(dst) < limit && w.stage != atFinish && err == nil; {
		switch w.stage {
		case atStart:
			dst = w.appendStart(dst)
		case inValues:
			dst, err = w.appendMember(dst)
		case inHex:
			dst, err = w.appendHex(dst)
		default:
			dst, err = w.appendSpace(dst)
		}
	}
	return dst, w.stage == atFinish, unexpected(err)
}

func (w *ExactWriter) appendStart(dst []byte) []byte {
	w.stage = inValues
	dst = fmt.Appendf(dst, `{%q:1,"lengths":"%c","integers":"%c",`, exactField, w.habits.lengths, w.habits.integers)
	if w.several {
		return append(dst, `"values":[`...)
	}
	return append(dst, `"value":`...)
}

func (w *ExactWriter) appendMember(dst []byte) ([]byte, error) {
	c := w.cursor
	f := &c.open[len(c.open)-1]
	start := c.in.offset
	done, err := c.atEnd(f)
	if err != nil {
		return dst, err
	}
	noOps := c.in.offset - start
	if done {
		return w.appendEnd(dst, max(noOps-1, 0)) // without the closing marker
	}
	if f.left != uncounted {
		f.left--
	}
	level := &w.levels[len(w.levels)-1]
	if level.members > 0 {
		dst = append(dst, ',')
	}
	level.members++
	if f.closer == '}' {
		if dst, err = w.appendKey(dst, level, noOps); err != nil {
			return dst, err
		}
		noOps = 0
	}
	if f.element != 0 {
		return w.appendValue(dst, wireValue{marker: f.element, implied: true})
	}
	start = c.in.offset
	marker, err := c.peekPastNoOps()
	if err != nil {
		return dst, err
	}
	noOps += c.in.offset - start
	c.in.advance(1)
	return w.appendValue(dst, wireValue{marker: marker, noOps: noOps})
}

func (w *ExactWriter) appendEnd(dst []byte, noOps int64) ([]byte, error) {
	c := w.cursor
	last := len(w.levels) - 1
	if last == 0 {
		return w.appendAfterValues(dst)
	}
	level := w.levels[last]
	closer := c.open[last].closer
	w.levels = w.levels[:last]
	c.open = c.open[:last]
	if noOps > 0 {
		if level.members > 0 {
			dst = append(dst, ',')
		}
		if closer == '}' {
			dst = fmt.Appendf(dst, `%q:%d`, lastNoOpsKey, noOps)
		} else {
			dst = fmt.Appendf(dst, `{%q:"N","value":%d}`, tagField, noOps)
		}
	}
	return endTag(append(dst, closer), level.tagged), nil
}

func (w *ExactWriter) appendAfterValues(dst []byte) ([]byte, error) {
	c := w.cursor
	if w.several {
		dst = append(dst, ']')
	}
	w.stage = atFinish
	if c.end != noEnd {
		return append(dst, "}\n"...), nil
	}
	start := c.in.offset
	_, err := c.peekPastNoOps()
	if c.in.offset > start {
		dst = fmt.Appendf(dst, `,"noops":%d`, c.in.offset-start)
	}
	if errors.Is(err, io.EOF) {
		return append(dst, "}\n"...), nil
	}
	w.stage = inSpace
	return append(dst, `,"space":"`...), err
}

// appendSpace appends one byte of the white space that ends the file.
func (w *ExactWriter) appendSpace(dst []byte) ([]byte, error) {
	b, err := w.cursor.in.peek()
	if errors.Is(err, io.EOF) {
		w.stage = atFinish
		return append(dst, "\"}\n"...), nil
	}
	if err != nil {
		return dst, err
	}
	w.cursor.in.advance(1)
	quoted := strconv.Quote(string(rune(b)))
	return append(dst, quoted[1:len(quoted)-1]...), nil
}

// wireValue is what precedes a value's payload.
type wireValue struct {
	marker  byte
	implied bool // by a typed container
	noOps   int64
}

// startTag appends the start of a tag, up to where the value of field belongs. markers
// are those that follow the value's own marker, such as "$d#L".
func (v wireValue) startTag(dst, markers []byte, field string) []byte {
	dst = append(dst, `{"`+tagField+`":"`...)
	dst = append(dst, v.marker)
	dst = append(dst, markers...)
	dst = append(dst, '"')
	if v.noOps > 0 {
		dst = fmt.Appendf(dst, `,"noops":%d`, v.noOps)
	}
	dst = append(dst, `,"`...)
	dst = append(dst, field...)
	return append(dst, `":`...)
}

func endTag(dst []byte, tagged bool) []byte {
	if tagged {
		return append(dst, '}')
	}
	return dst
}

func (w *ExactWriter) appendValue(dst []byte, v wireValue) ([]byte, error) {
	switch v.marker {
	case '[', '{':
		return w.appendContainer(dst, v)
	case 'd', 'D':
		return w.appendFloat(dst, v)
	}
	t := &w.cursor.token
	if err := w.cursor.payload(v.marker, false); err != nil {
		return dst, err
	}
	if !ubjtype.IsInteger(v.marker) && !ubjtype.IsEmpty(v.marker) {
		return w.appendText(dst, v, t.Text), nil
	}
	large := v.marker == 'L' && (t.Int >= inexactInJQ || t.Int <= -inexactInJQ)
	unusual := ubjtype.IsInteger(v.marker) && (large || v.marker != widened(w.habits.integers, t.Int))
	tagged := v.noOps > 0 || unusual && !v.implied
	if tagged {
		dst = v.startTag(dst, nil, "value")
	}
	switch {
	case v.marker == 'N':
		dst = append(dst, "null"...)
	case large:
		dst = fmt.Appendf(dst, `"%d"`, t.Int)
	default:
		dst = t.AppendText(dst)
	}
	return endTag(dst, tagged), nil
}

func (w *ExactWriter) appendFloat(dst []byte, v wireValue) ([]byte, error) {
	payload, err := w.cursor.in.take(ubjtype.Width(v.marker))
	if err != nil {
		return dst, err
	}
	var f float64
	var usualNaN bool
	if v.marker == 'd' {
		bits := binary.BigEndian.Uint32(payload)
		f = float64(math.Float32frombits(bits))
		usualNaN = bits == usualNaN32
	} else {
		bits := binary.BigEndian.Uint64(payload)
		f = math.Float64frombits(bits)
		usualNaN = bits == usualNaN64
	}
	// jq writes a whole float as an integer.
	tagged := !v.implied && (v.noOps > 0 || v.marker == 'd' || f == math.Trunc(f) || math.IsNaN(f))
	if tagged {
		dst = v.startTag(dst, nil, "value")
	}
	if math.IsNaN(f) && !usualNaN {
		dst = fmt.Appendf(dst, `"NaN:%x"`, payload)
	} else {
		dst = jsonio.AppendFloat(dst, f, 8*len(payload))
	}
	return endTag(dst, tagged), nil
}

func (w *ExactWriter) appendText(dst []byte, v wireValue, text []byte) []byte {
	var length []byte
	if v.marker != 'C' && !w.isUsualLength(text) {
		length = []byte{w.cursor.lengthMarker}
	}
	if !utf8.Valid(text) {
		return fmt.Appendf(v.startTag(dst, length, "hex"), `"%x"}`, text)
	}
	tagged := v.noOps > 0 || length != nil || v.marker != 'S' && !v.implied
	if tagged {
		dst = v.startTag(dst, length, "value")
	}
	dst, _ = plain.AppendJSONString(dst, text)
	return endTag(dst, tagged)
}

// isUsualLength reports whether the text that was just read had the length marker that
// the file's habits predict.
func (w *ExactWriter) isUsualLength(text []byte) bool {
	return w.cursor.lengthMarker == widened(w.habits.lengths, int64(len(text)))
}

func (w *ExactWriter) appendContainer(dst []byte, v wireValue) ([]byte, error) {
	c := w.cursor
	if err := c.enter(v.marker, false); err != nil {
		return dst, err
	}
	f := c.open[len(c.open)-1]
	var markers []byte
	if f.element != 0 {
		markers = append(markers, '$', f.element)
	}
	if f.left != uncounted {
		markers = append(markers, '#', c.lengthMarker)
	}
	level := exactLevel{tagged: markers != nil || v.noOps > 0, jqDepth: w.levels[len(w.levels)-1].jqDepth + 1}
	if level.jqDepth > maxJQDepth {
		w.stage = inHex
		dst = append(v.startTag(dst, nil, "hex"), '"')
		if f.left != uncounted {
			markers = ubjtype.AppendBits(markers, c.lengthMarker, uint64(f.left))
		}
		return hex.AppendEncode(dst, markers), nil
	}
	if v.marker == '{' {
		level.jqDepth++
	}
	if level.tagged {
		level.jqDepth += 2
		dst = v.startTag(dst, markers, "value")
	}
	w.levels = append(w.levels, level)
	return append(dst, v.marker), nil
}

// appendHex appends the bytes of one token of a container that lies too deep.
func (w *ExactWriter) appendHex(dst []byte) ([]byte, error) {
	c := w.cursor
	fetch := c.in.fetch
	window := c.in.window
	c.in.fetch = func(offset int64) (next []byte, err error) {
		dst = hex.AppendEncode(dst, window)
		window, err = fetch(offset)
		return window, err
	}
	_, err := c.Next()
	c.in.fetch = fetch
	if err != nil {
		return dst, err
	}
	dst = hex.AppendEncode(dst, window[:len(window)-len(c.in.window)])
	if len(c.open) == len(w.levels) {
		w.stage = inValues
		dst = append(dst, `"}`...)
	}
	return dst, nil
}
