package bgv

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec"
	"bgvfs/internal/text/plain"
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

// Parsing is the reverse of Items: it makes a value from text. Text does not show a
// type, so the type is taken from the value that is to be replaced.

// ParseValue returns a value that has the type of like, and whose [Items] are the lines of
// text. If like is nil, the value is a string. The numbers of an array may also be separated
// by commas. A method, a field, a position and the like hold more than their text shows, so
// only their own text is accepted for them.
func ParseValue(text string, like Value) (Value, error) {
	if len(text) > maxString {
		return nil, fmt.Errorf("the value is over the limit of %d bytes", maxString)
	}
	if like != nil && text == linesOf(like) {
		return like, nil
	}
	word := strings.TrimSpace(text)
	switch like := like.(type) {
	case nil, *String:
		return newString(text), nil
	case Int:
		n, err := parseInt(word)
		return Int(n), err
	case Long:
		n, err := strconv.ParseInt(word, 10, 64)
		return Long(n), notA("a long", word, err)
	case Float:
		f, err := strconv.ParseFloat(word, 32)
		return Float(f), notA("a float", word, err)
	case Double:
		f, err := parseDouble(word)
		return Double(f), err
	case Bool:
		if word != "true" && word != "false" {
			return nil, fmt.Errorf("%.80q is not a boolean: write true or false", word)
		}
		return Bool(word == "true"), nil
	case Ints:
		numbers, err := parseNumbers(word, parseInt)
		return Ints(numbers), err
	case Doubles:
		numbers, err := parseNumbers(word, parseDouble)
		return Doubles(numbers), err
	case List:
		return parseList(text, like)
	case *Enum:
		return parseEnum(word, like.Class)
	case *Class:
		if word == "" {
			return nil, errors.New("a class needs a name")
		}
		class := &Class{Name: word}
		return class, new(sealer).seal(class)
	case Object:
		return nil, fmt.Errorf("the value is a %v, which holds more than its text shows: change it in the JSON", like.pooled().kind)
	}
	return nil, errors.New("the value is a graph, which cannot be given as text")
}

func linesOf(v Value) string {
	var lines []string
	for item := range Items(v, nil) {
		lines = append(lines, string(item))
	}
	return strings.Join(lines, "\n")
}

// notA rewords an error of strconv. It returns nil if err is nil.
func notA(typeName, word string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("%.80s is out of the range of %s", word, typeName)
	}
	return fmt.Errorf("%.80q is not %s", word, typeName)
}

func parseInt(word string) (int32, error) {
	n, err := strconv.ParseInt(word, 10, 32)
	return int32(n), notA("an int", word, err)
}

func parseDouble(word string) (float64, error) {
	f, err := strconv.ParseFloat(word, 64)
	return f, notA("a double", word, err)
}

func parseNumbers[N int32 | float64](text string, parse func(string) (N, error)) ([]N, error) {
	if text == "null" {
		return nil, nil
	}
	numbers := []N{}
	for word := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		n, err := parse(word)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, n)
	}
	return numbers, nil
}

// parseList reuses the elements of like whose text is a line, and gives any other line the
// type of the first element that is not null.
func parseList(text string, like List) (Value, error) {
	switch text {
	case "null":
		return List(nil), nil
	case "":
		return List{}, nil
	}
	var model Value
	known := map[string]Value{"null": nil}
	for _, element := range slices.Backward(like) {
		if element != nil {
			model = element
			known[linesOf(element)] = element
		}
	}
	var list List
	for line := range strings.SplitSeq(text, "\n") {
		element, found := known[line]
		if !found {
			var err error
			if element, err = ParseValue(line, model); err != nil {
				return nil, err
			}
		}
		list = append(list, element)
	}
	return list, nil
}

func parseEnum(name string, class *Class) (Value, error) {
	ordinal, found := class.ordinalOf(name)
	if !found {
		return nil, fmt.Errorf("%.80q is not a constant of %s, which has %s", name, class.Name, plain.Cut(strings.Join(class.Constants, ", "), 400))
	}
	constant := &Enum{Class: class, Ordinal: ordinal}
	return constant, new(sealer).seal(constant)
}
