package ubjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/internal/ubjtype"
	"bgvfs/testdata"
)

// toExact also wants a mount's pieces to say what the stream says.
func toExact(t testing.TB, data []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := ToExactJSON(&out, opener(data)); !errors.As(err, new(*codec.Damage)) {
		testdata.Must(t, err)
	}
	store := testdata.NewStore(data)
	summary, err := Scan(bytes.NewReader(data), store)
	testdata.Must(t, err)
	w, err := NewDocument(store, summary, cache.New(8<<20)).ExactJSON()
	testdata.Must(t, err)
	var pieces []byte
	for done := false; !done; w = w.Clone() {
		pieces, done, err = w.Append(pieces, 1+out.Len()/20)
		testdata.Must(t, err)
	}
	if !bytes.Equal(pieces, out.Bytes()) {
		t.Fatalf("the document reads\n%.300s\nbut the stream\n%.300s", pieces, &out)
	}
	return pieces
}

// checkExact sends all files through one run of jq, which is slow to start.
func checkExact(t *testing.T, files ...[]byte) {
	t.Helper()
	var all []byte
	for _, data := range files {
		text := toExact(t, data)
		if got := fromJSON(t, text); !bytes.Equal(got, data) {
			t.Fatalf("%.300q came back as\n%.300q from\n%.600s", data, got, text)
		}
		all = append(all, text...)
	}
	lines := bytes.Split(testdata.JQ(t, all, "-c", "."), []byte("\n"))
	for i, data := range files {
		if got := fromJSON(t, lines[i]); !bytes.Equal(got, data) {
			t.Fatalf("after jq, %.300q came back as\n%.300q from\n%.600s", data, got, lines[i])
		}
	}
}

// wireInventor makes every choice that Draft 12 leaves to a writer.
type wireInventor struct {
	*rand.Rand
	out []byte
}

func (w *wireInventor) oneOf(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w *wireInventor) noOps() {
	w.out = append(w.out, w.oneOf("", "", "", "", "", "", "N", "NNN")...)
}

func (w *wireInventor) length(n int) {
	w.out = appendWidened(w.out, "iiUUIlL"[w.IntN(7)], int64(n))
}

func (w *wireInventor) text(text string) {
	w.length(len(text))
	w.out = append(w.out, text...)
}

func (w *wireInventor) anyText() {
	w.text(w.oneOf("", "a", "a", "ubj", "value", "a~ubj 1", "~ubj N", exactField, "NaN", "\xff\xc3", "\xed\xa0\x80", "é\x00\x7f\n😀\uFFFD", strings.Repeat("k", 200)))
}

func (w *wireInventor) marker(depth int) byte {
	if depth > 0 && w.IntN(2) == 0 {
		return "[{"[w.IntN(2)]
	}
	return "ZTFiUIlLdDHCS"[w.IntN(13)]
}

func (w *wireInventor) value(depth int) {
	w.noOps()
	marker := w.marker(depth)
	w.out = append(w.out, marker)
	w.payload(marker, depth)
}

func (w *wireInventor) payload(marker byte, depth int) {
	switch {
	case marker == 'S':
		w.anyText()
	case marker == 'H':
		w.text(w.oneOf("1", "-0", "1.50", "1E400", "18446744073709551616"))
	case ubjtype.IsContainer(marker):
		w.container(marker, depth-1)
	case ubjtype.Width(marker) > 0:
		tops := []uint64{0, 1 << 63, 0x7FF << 52, 0xFFF8 << 48, usualNaN64, 0x7FF0000000000001, 0x7F800001 << 32, 0xFF8 << 52, usualNaN32 << 32, 0x4 << 60}
		choices := []uint64{w.Uint64(), w.Uint64() >> w.IntN(64), tops[w.IntN(len(tops))] >> (64 - 8*ubjtype.Width(marker))}
		w.out = ubjtype.AppendBits(w.out, marker, choices[w.IntN(len(choices))])
	}
}

func (w *wireInventor) container(marker byte, depth int) {
	count := w.IntN(6)
	form := w.oneOf("plain", "counted", "typed")
	var element byte
	if form == "typed" {
		element = w.marker(depth)
		if w.IntN(12) == 0 {
			element = 'N'
		}
		w.out = append(w.out, '$', element)
	}
	if form != "plain" {
		w.out = append(w.out, '#')
		w.length(count)
	}
	for range count {
		if marker == '{' {
			w.noOps()
			w.anyText()
		}
		if element == 0 {
			w.value(depth)
		} else {
			w.payload(element, depth)
		}
	}
	if form == "plain" {
		w.noOps()
		w.out = append(w.out, marker+2)
	}
}

func inventWire(seed int) []byte {
	w := wireInventor{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
	for range 1 + w.IntN(5)/4 {
		w.value(seed % 6)
	}
	w.noOps()
	return append(w.out, w.oneOf("", "", "\n", " \t\r\n")...)
}

func TestExactRandomDocuments(t *testing.T) {
	var files [][]byte
	for seed := range 400 {
		data := inventWire(seed)
		files = append(files, data)
		cut := data[:len(data)*2/3]
		if whole, _ := checkReaders(t, cut); whole != nil {
			testdata.Same(t, "what is whole", string(toJSON(t, fromJSON(t, toExact(t, cut)))), string(whole))
		}
	}
	checkExact(t, files...)
}

func TestExactAtTheLimits(t *testing.T) {
	wide := []byte("{")
	for i := range maxTrackedKeys + 10 {
		wide = append(appendText(wide, fmt.Append(nil, i%(maxTrackedKeys+5))), 'T')
	}
	long := "Sl\x00\x03\x00\x00" + strings.Repeat("x", 3<<16)
	checkExact(t, append(wide, '}'),
		[]byte(strings.Repeat("[", maxDepth)+long+strings.Repeat("N]", maxDepth)),
		[]byte(strings.Repeat("{#i\x01i\x01a", maxDepth)+"Z"),
		[]byte("["+strings.Repeat("$[#U\x01", maxDepth-1)+"]"))
}

func TestExactCorpus(t *testing.T) {
	paths := testdata.Corpus(t, "ubjson/*.ubj")
	if cases := os.Getenv("BGVFS_CASES"); cases != "" {
		more, err := filepath.Glob(filepath.Join(cases, "*", "*.ubj"))
		testdata.Must(t, err)
		paths = append(paths, more...)
	}
	var files [][]byte
	for _, path := range paths {
		files = append(files, testdata.Read(t, path))
	}
	checkExact(t, files...)
}

func TestExactFrozen(t *testing.T) {
	got := fromJSON(t, testdata.Read(t, testdata.Path("frozen/wire.exact.json")))
	testdata.Same(t, "wire.ubj", string(got), string(testdata.Read(t, testdata.Path("frozen/wire.ubj"))))
}

func TestExactEdits(t *testing.T) {
	const data = "{U\x01aI\x00\x05U\x01b[$U#U\x02\x01\x02U\x01cCxU\x01dd\x3f\x80\x00\x00}\n"
	text := toExact(t, []byte(data))
	for filter, change := range map[string][2]string{
		`.value.a.value = 6`:      {"I\x00\x05", "I\x00\x06"},
		`.value.a.value = 65536`:  {"I\x00\x05", "l\x00\x01\x00\x00"},
		`.value.b.value += [255]`: {"\x02\x01\x02", "\x03\x01\x02\xff"},
		`.value.c.value = "xy"`:   {"Cx", "SU\x02xy"},
		`.value.d.value = 2`:      {"\x3f\x80", "\x40\x00"},
		`.value.e = [7, "s"]`:     {"}", "U\x01e[U\x07SU\x01s]}"},
		`del(.value.c)`:           {"U\x01cCx", ""},

		`to_entries | reverse | from_entries`: {"", ""},
	} {
		testdata.Same(t, filter, string(fromJSON(t, testdata.JQ(t, text, filter))), strings.Replace(data, change[0], change[1], 1))
	}
	for filter, want := range map[string]string{
		`.value.b.value[1] = 256`:          "at .value.b.value[1]: 256 does not fit its container's type, $U",
		`.value.a.value = 1.5`:             "at .value.a.value: 1.5 is not an integer",
		`.value.d.value = 1e39`:            "at .value.d.value: 1e+39 is out of range",
		`.value.a.ubj = "u"`:               "at .value.a.ubj: expected UBJSON markers",
		`.value.b.x = 1`:                   `at .value.b.x: unknown field`,
		`.noops = 1e12`:                    "at .noops: a file may have",
		`.value.a = {ubj: "[", hex: "5a"}`: "at .value.a.hex: unexpected EOF",
		`.bgvfs_exact_ubjson = 2`:          "reads version 1",
		`del(.value)`:                      "the document is missing",
	} {
		testdata.WantError(t, FromJSON(io.Discard, opener(testdata.JQ(t, text, filter))), want)
	}
}

func TestTagsMeanNothingInPlainJSON(t *testing.T) {
	const text = `{"value":{"ubj":"l","value":5,"bgvfs_exact_ubjson":1},"a~ubj L":1}` + "\n"
	testdata.Same(t, "it", string(toJSON(t, fromJSON(t, []byte(text)))), text)
}

func FuzzExactRoundTrip(f *testing.F) {
	for seed := range 30 {
		f.Add(inventWire(seed))
	}
	for data := range relativeSamples {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if ToExactJSON(new(smallOutput), opener(data)) != nil {
			return
		}
		if got := fromJSON(t, toExact(t, data)); !bytes.Equal(got, data) {
			t.Fatalf("it came back as %q", got)
		}
	})
}

func FuzzExactJSON(f *testing.F) {
	for seed := range 30 {
		f.Add(toExact(f, inventWire(seed)))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var encoded bytes.Buffer
		if FromJSON(&encoded, opener(text)) != nil {
			return
		}
		if summary, err := Scan(bytes.NewReader(encoded.Bytes()), nil); err != nil || summary.Damage != nil {
			t.Fatalf("%q is not sound: %v, %v", &encoded, err, summary.Damage)
		}
	})
}
