package bgv

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/text/plain"
)

// This file does the reverse of Items: it makes a value from text. Text does not show a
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
	ordinal, found := class.ordinals[name]
	if !found {
		return nil, fmt.Errorf("%.80q is not a constant of %s, which has %s", name, class.Name, plain.Cut(strings.Join(class.Constants, ", "), 400))
	}
	constant := &Enum{Class: class, Ordinal: ordinal}
	return constant, new(sealer).seal(constant)
}
