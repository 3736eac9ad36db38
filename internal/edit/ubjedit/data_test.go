package ubjedit

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bgvfs/codec"
	"bgvfs/internal/edit"
	"bgvfs/testdata"
)

func parse(lines ...string) (edits []edit.Edit) {
	for i, line := range lines {
		verb, rest, _ := strings.Cut(line, " ")
		path, text, _ := strings.Cut(rest, " ")
		edits = append(edits, edit.Edit{Verb: edit.Verb(verb), Path: strings.Split(path, "/"), Value: text, Where: fmt.Sprint("line ", i+1)})
	}
	return edits
}

func opener(source []byte) codec.Opener {
	return func() (io.Reader, error) { return bytes.NewReader(source), nil }
}

func apply(source []byte, lines ...string) ([]byte, error) {
	var out bytes.Buffer
	err := Apply(&out, opener(source), parse(lines...), false)
	return out.Bytes(), err
}

func TestData(t *testing.T) {
	for _, c := range []struct{ source, lines, want string }{
		{"i\x01", "set data 300", "I\x01\x2c"},
		{"[$i#i\x03\x01\xff\x03", "set data/0 200", "[$I#i\x03\x00\xc8\xff\xff\x00\x03"},
		{"{$U#i\x02i\x01a\xffU\x01b\x02", "set data/b -1", "{$I#i\x02i\x01a\x00\xffU\x01b\xff\xff"},
		{"[$T#i\x03", "set data/1 false", "[#i\x03TFT"},
		{"[$i#i\x03\x01\x02\x03", "set data 4, 5", "[$i#i\x02\x04\x05"},
		{"[Si\x01a]", "set data x, y\nz", "[Si\x04x, ySi\x01z]"},
		{"[U\x01]", "set data/1 2;set data/2 3", "[U\x01U\x02U\x03]"},
		{"{}", "set data/a%2Fb 007;set data/n 1;set data/n 7", "{i\x03a/bSi\x03007i\x01ni\x07}"},
		{"{i\x01aTi\x01aT}", "drop data/a~2", "{i\x01aT}"},
		{"N[NTNFN]N\n", "set data/1 true", "N[NTNTN]N\n"},
		{"T{}F\n", "drop data/0;set data/1/a null", "{i\x01aZ}F\n"},
		{"[$[#i\x02T]F]", "drop data/0;set data/1/0 true", "[$[#i\x01T]"},
		{"Si\x00", "set data " + strings.Repeat("x", 128), "SI\x00\x80" + strings.Repeat("x", 128)},
	} {
		got, err := apply([]byte(c.source), strings.Split(c.lines, ";")...)
		if err != nil || string(got) != c.want {
			t.Errorf("%q on %q gives %q (%v), want %q", c.lines, c.source, got, err, c.want)
		}
	}
}

func TestDataErrors(t *testing.T) {
	source := []byte("{i\x01ai\x01i\x01b[T]i\x01cd\x00\x00\x00\x00}")
	for line, want := range map[string]string{
		"set data/a 1.5":  "line 1: the value must be an integer",
		"set data/c 1e50": "fits a 32-bit float",
		"set data/b/2 x":  "must be number 1",
		"set data/x/y 1":  "there is no data/x",
		"set data 1":      "is a directory",
		"drop data":       "the whole document",
		"keep data/a":     "only a model's trees",
		"drop nodes/0":    "below data/",
	} {
		_, err := apply(source, line)
		testdata.WantError(t, err, want)
	}
	_, err := apply(source[:8], "set data/a 2")
	testdata.WantError(t, err, "damaged")
	_, err = apply([]byte("TF"), "drop data/0", "drop data/1")
	testdata.WantError(t, err, "every document")
}

// sample is a random value that records every choice of its encoding. A test changes the sample
// as it edits the file, so that encoding the sample again gives the exact bytes to expect.
type sample struct {
	key            string
	marker, length byte // length is the type of the key's length, a string's length and a count
	number         int64
	typed, counted bool
	members        []*sample
}

func pick(random *rand.Rand, markers string) byte { return markers[random.IntN(len(markers))] }

func randomSample(random *rand.Rand, marker byte, depth int) *sample {
	s := &sample{marker: marker, length: pick(random, "iUIlL"), number: random.Int64N(100)}
	if marker != '[' && marker != '{' || depth == 0 {
		return s
	}
	s.counted = random.IntN(2) == 0
	next := pick(random, "UIldS[{{")
	s.typed = s.counted && random.IntN(2) == 0
	for i := range 1 + random.IntN(4) {
		member := randomSample(random, next, depth-1)
		member.key = fmt.Sprint("k", i)
		s.members = append(s.members, member)
		if !s.typed {
			next = pick(random, "UIldS[{{")
		}
	}
	return s
}

func appendNumber(dst []byte, marker byte, n int64) []byte {
	size := map[byte]int{'i': 1, 'U': 1, 'I': 2, 'l': 4, 'd': 4, 'L': 8}[marker]
	if marker == 'd' {
		n = int64(math.Float32bits(float32(n)))
	}
	return append(dst, binary.BigEndian.AppendUint64(nil, uint64(n))[8-size:]...)
}

func (s *sample) appendText(dst []byte, text string) []byte {
	return append(appendNumber(append(dst, s.length), s.length, int64(len(text))), text...)
}

func (s *sample) appendPayload(dst []byte) []byte {
	switch s.marker {
	case 'S':
		return s.appendText(dst, strconv.FormatInt(s.number, 10))
	case 'U', 'I', 'l', 'd':
		return appendNumber(dst, s.marker, s.number)
	}
	if s.typed {
		dst = append(dst, '$', s.members[0].marker)
	}
	if s.counted {
		dst = appendNumber(append(dst, '#', s.length), s.length, int64(len(s.members)))
	}
	for _, member := range s.members {
		if s.marker == '{' {
			dst = member.appendText(dst, member.key)
		}
		if !s.typed {
			dst = append(dst, member.marker)
		}
		dst = member.appendPayload(dst)
	}
	if !s.counted {
		dst = append(dst, s.marker+2)
	}
	return dst
}

// change edits some members at random, and returns the lines that make the same edits.
func (s *sample) change(random *rand.Rand, path string) (lines []string) {
	var remaining []*sample
	for i, member := range s.members {
		below := path + "/" + member.key
		if s.marker == '[' {
			below = fmt.Sprint(path, "/", i)
		}
		switch {
		case i > 0 && random.IntN(5) == 0:
			lines = append(lines, "drop "+below)
			continue
		case member.marker == '[' || member.marker == '{':
			lines = append(lines, member.change(random, below)...)
		case random.IntN(3) == 0:
			member.number = []int64{7, 255, 256, -1, 40000}[random.IntN(5)]
			lines = append(lines, fmt.Sprint("set ", below, " ", member.number))
			s.widen(member)
		}
		remaining = append(remaining, member)
	}
	s.members = remaining
	return lines
}

func (s *sample) widen(changed *sample) {
	marker := changed.marker
	if marker == 'U' && (changed.number < 0 || changed.number > math.MaxUint8) {
		marker = 'I'
	}
	if marker == 'I' && changed.number > math.MaxInt16 {
		marker = 'l'
	}
	for _, member := range s.members {
		if s.typed || member == changed {
			member.marker = marker
		}
	}
}

func TestRandomEditsChangeOnlyTheirBytes(t *testing.T) {
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 1))
		root := randomSample(random, '{', 4)
		source := root.appendPayload([]byte{'{'})
		lines := root.change(random, "data")
		slices.Reverse(lines)
		got, err := apply(source, lines...)
		if want := root.appendPayload([]byte{'{'}); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("seed %d: %q on %q gives\n%q (%v), want\n%q", seed, lines, source, got, err, want)
		}
	}
}
