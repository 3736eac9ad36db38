package bgv

import (
	"iter"
	"strconv"

	"bgvfs/codec"
)

// Value is the value of a property: nil, one of the scalar or array types
// below, a pool object ([*String], [*Enum], [*Class], [*Method], [*Field],
// [*Signature], [*Position], [*NodeClass], [*NodeRef]) or a [*Graph].
type Value interface {
	appendText(dst []byte) []byte
}

type (
	// Int is a Java int.
	Int int32
	// Long is a Java long.
	Long int64
	// Float is a Java float.
	Float float32
	// Double is a Java double.
	Double float64
	// Bool is a Java boolean.
	Bool bool
	// Ints is an array, which is null if it is nil.
	Ints []int32
	// Doubles is an array, which is null if it is nil.
	Doubles []float64
	// List is an array of pool objects and nils, which is null if it is nil.
	List []Value
)

// AppendText appends v as one item of text. The items of an array or a
// position are joined by ", ".
func AppendText(dst []byte, v Value) []byte {
	if v == nil {
		return append(dst, "null"...)
	}
	return v.appendText(dst)
}

// Items yields the lines of text that v stands for: the elements of an array,
// the frames and guest locations of a position, or else the value itself. Each
// is appended to scratch, and is valid until the next.
func Items(v Value, scratch []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) { yieldItems(v, scratch[:0], yield) }
}

func yieldItems(v Value, scratch []byte, yield func([]byte) bool) bool {
	switch v := v.(type) {
	case Ints:
		return yieldElements(v, scratch, yield, func(n int32) bool { return yield(Int(n).appendText(scratch)) })
	case Doubles:
		return yieldElements(v, scratch, yield, func(f float64) bool { return yield(Double(f).appendText(scratch)) })
	case List:
		return yieldElements(v, scratch, yield, func(e Value) bool { return yieldItems(e, scratch, yield) })
	case *Position:
		for p := v; p != nil; p = p.Caller {
			if !yield(append(scratch, p.text...)) {
				return false
			}
		}
		for location := range v.Guests() {
			if !yield(location.AppendText(scratch)) {
				return false
			}
		}
		return true
	}
	return yield(AppendText(scratch, v))
}

func yieldElements[E any](elements []E, scratch []byte, yield func([]byte) bool, each func(E) bool) bool {
	if elements == nil {
		return yield(AppendText(scratch, nil))
	}
	for _, e := range elements {
		if !each(e) {
			return false
		}
	}
	return true
}

func appendItems(dst []byte, v Value) []byte {
	separator := ""
	for item := range Items(v, make([]byte, 0, 128)) {
		dst = append(dst, separator...)
		dst = append(dst, item...)
		separator = ", "
	}
	return dst
}

func (v Int) appendText(dst []byte) []byte       { return strconv.AppendInt(dst, int64(v), 10) }
func (v Long) appendText(dst []byte) []byte      { return strconv.AppendInt(dst, int64(v), 10) }
func (v Float) appendText(dst []byte) []byte     { return codec.AppendFloat(dst, float64(v), 32) }
func (v Double) appendText(dst []byte) []byte    { return codec.AppendFloat(dst, float64(v), 64) }
func (v Bool) appendText(dst []byte) []byte      { return strconv.AppendBool(dst, bool(v)) }
func (v Ints) appendText(dst []byte) []byte      { return appendItems(dst, v) }
func (v Doubles) appendText(dst []byte) []byte   { return appendItems(dst, v) }
func (v List) appendText(dst []byte) []byte      { return appendItems(dst, v) }
func (p *Position) appendText(dst []byte) []byte { return appendItems(dst, p) }

func (g *Graph) appendText(dst []byte) []byte {
	dst = strconv.AppendInt(append(dst, "graph of "...), int64(len(g.Nodes)), 10)
	return append(dst, " nodes"...)
}
