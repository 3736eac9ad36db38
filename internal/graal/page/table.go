package page

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"
)

// anyText lets the encoder accept text that is not UTF-8, which a dump may have.
var anyText = jsontext.AllowInvalidUTF8(true)

// table is a JSON array in which no row repeats. It keeps the first error, as a bufio.Writer does.
type table[Row any] struct {
	rows    []byte
	numbers map[xxh3.Uint128]int
	err     error
}

// add returns the number of a row, and appends the row if the table lacks it.
func (t *table[Row]) add(row Row) int {
	encoded, err := json.Marshal(&row, anyText)
	if err != nil {
		t.err = err
		return none
	}
	key := xxh3.Hash128(encoded)
	if number, known := t.numbers[key]; known {
		return number
	}
	if t.numbers == nil {
		t.numbers = map[xxh3.Uint128]int{}
	} else {
		t.rows = append(t.rows, ',')
	}
	t.rows = append(t.rows, encoded...)
	t.numbers[key] = len(t.numbers)
	return t.numbers[key]
}

// MarshalJSON implements json.Marshaler.
func (t *table[Row]) MarshalJSON() ([]byte, error) {
	array := append([]byte{'['}, t.rows...)
	return append(array, ']'), t.err
}
