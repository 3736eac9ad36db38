package ubjson

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"bgvfs/internal/ubjtype"
	"bgvfs/testdata"
)

// inventRuns returns a container, or the top level, with long runs of equal members.
func inventRuns(r *rand.Rand) []byte {
	values := []string{"Z", "T", "NNF", "i\x01", "I\x01N", "Si\x01a", "[]", "{}", "[ZZ]", "[$Z#i\x02", "{i\x01k[[]]}"}
	isObject := r.IntN(3) == 0
	var body []byte
	count := 0
	for range 1 + r.IntN(5) {
		member := values[r.IntN(len(values))]
		if isObject {
			member = "i\x01k" + member
		}
		n := 1 + r.IntN(1<<r.IntN(14))
		body = append(body, strings.Repeat(member, n)...)
		count += n
	}
	opener := byte('[')
	if isObject {
		opener = '{'
	}
	switch {
	case r.IntN(2) == 0: // what follows a counted container looks like more of it
		tail := bytes.Repeat([]byte("Z"), 200)
		return slices.Concat(appendSmallest([]byte{opener, '#'}, int64(count)), body, tail)
	case isObject || r.IntN(2) == 0:
		return slices.Concat([]byte{opener}, body, []byte{opener + 2})
	}
	return body
}

// A stream that comes a byte at a time never has a run at hand.
func TestRunsReadAsSingleMembersDo(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		data := inventRuns(r)
		if seed%2 == 0 {
			data = data[:len(data)-r.IntN(len(data)/2+1)]
		}
		slowly := func() (io.Reader, error) { return iotest.OneByteReader(bytes.NewReader(data)), nil }
		stream, _ := slowly()
		want, wantErr := Scan(stream, nil)
		got, err := Scan(bytes.NewReader(data), nil)
		if !reflect.DeepEqual(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Fatalf("seed %d: got %+v, %v; want %+v, %v", seed, got, err, want, wantErr)
		}
		var wantText bytes.Buffer
		_ = ToJSON(&wantText, slowly) // the damage has been compared
		if text, _ := checkReaders(t, data); !bytes.Equal(text, wantText.Bytes()) {
			t.Fatalf("seed %d: the JSON differs", seed)
		}
	}
}

func TestAppendNumbers(t *testing.T) {
	const count = 70_000 // more than a page holds
	r := rand.New(rand.NewPCG(1, 0))
	for _, element := range []byte("iUIlLdD") {
		data := typedArrayHead(element, count)
		for range count + 1 { // the last is not the array's
			data = ubjtype.AppendBits(data, element, r.Uint64())
		}
		single := NewCursor(bytes.NewReader(data))
		bulk := NewCursor(bytes.NewReader(data))
		next := func(c *Cursor) *Token {
			token, err := c.Next()
			testdata.Must(t, err)
			return token
		}
		next(single)
		var got []float64
		steps := 0
		for token := next(bulk); !token.Closes(); token = next(bulk) {
			if number, ok := token.Number(); ok {
				got = append(got, number)
			}
			got = bulk.AppendNumbers(got)
			steps++
		}
		if len(got) != count || steps > count/100 {
			t.Fatalf("%c: %d numbers in %d steps", element, len(got), steps)
		}
		for i, number := range got {
			if want, _ := next(single).Number(); math.Float64bits(number) != math.Float64bits(want) {
				t.Fatalf("%c: element %d is %v, not %v", element, i, number, want)
			}
		}
	}
}
