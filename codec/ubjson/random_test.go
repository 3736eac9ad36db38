package ubjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"bgvfs/codec/internal/jsonio"
	"bgvfs/internal/text/plain"
	"bgvfs/testdata"
)

func inventString(r *rand.Rand) string {
	choices := []string{"", "a", "NaN", `"-Infinity\`, "é\x00\n😀", strings.Repeat("k", r.IntN(300))}
	text, _ := plain.AppendJSONString(nil, choices[r.IntN(len(choices))])
	return string(text)
}

func inventJSON(r *rand.Rand, depth int) string {
	if depth == 0 || r.IntN(4) == 0 {
		choices := []string{
			"null", "true", "false", "NaN", "-Infinity", inventString(r), fmt.Sprint(int64(r.Uint64()) >> r.IntN(64)),
			fmt.Sprint(math.Float64frombits(r.Uint64() &^ (1 << 52))), fmt.Sprintf("%d%d.%de-7", 1+r.Uint32()/2, r.Uint64(), r.Uint32()),
		}
		return choices[r.IntN(len(choices))]
	}
	members, object := make([]string, r.IntN(7)), r.IntN(2) == 0
	for i := range members {
		if members[i] = inventJSON(r, depth-1); object {
			members[i] = inventString(r) + ":" + members[i]
		}
	}
	if object {
		return "{" + strings.Join(members, ",") + "}"
	}
	return "[" + strings.Join(members, ", ") + "]"
}

func invent(seed int) []byte {
	return []byte(inventJSON(rand.New(rand.NewPCG(uint64(seed), 0)), seed%9))
}

func TestRandomDocuments(t *testing.T) {
	for seed := range 200 {
		text := invent(seed)
		data := fromJSON(t, text)
		got, damage := checkReaders(t, data)
		if damage != nil || !slices.Equal(tokens(t, got), tokens(t, text)) {
			t.Fatalf("seed %d: %v\n got %.300s\nwant %.300s", seed, damage, got, text)
		}
		_, _ = checkReaders(t, data[:len(data)*2/3])
	}
}

func TestPyUBJSONLoadsOurs(t *testing.T) {
	const script = `
import decimal, json, sys, ubjson
def plain(v):
    if isinstance(v, dict): return {k: plain(e) for k, e in v.items()}
    if isinstance(v, list): return [plain(e) for e in v]
    return repr(float(v)) if isinstance(v, (float, decimal.Decimal)) or type(v) is int and abs(v) > 2**62 else v
assert ubjson.EXTENSION_ENABLED
ours, theirs = ubjson.load(sys.stdin.buffer), json.load(open(sys.argv[1], "rb"))
print([i for i, (a, b) in enumerate(zip(ours, theirs, strict=True)) if plain(a) != plain(b)])`
	compare := func(t *testing.T, documents [][]byte) {
		text := slices.Concat([]byte("["), bytes.Join(documents, []byte(",")), []byte("]"))
		python := testdata.Peer(t, "UBJSON_PYTHON", "-c", script, testdata.Save(t, "all.json", text))
		python.Stdin = bytes.NewReader(fromJSON(t, text))
		if out, err := python.CombinedOutput(); err != nil || string(out) != "[]\n" {
			t.Errorf("these differ (%v): %s", err, out)
		}
	}
	t.Run("random", func(t *testing.T) {
		var documents [][]byte
		for seed := range 50 {
			documents = append(documents, invent(seed))
		}
		compare(t, documents)
	})
	t.Run("corpus", func(t *testing.T) {
		var documents [][]byte
		for _, path := range testdata.Corpus(t, "ubjson/[^x]*.ubj") {
			documents = append(documents, toJSON(t, testdata.Read(t, path)))
		}
		compare(t, documents)
	})
}

type smallOutput struct{ written int }

func (o *smallOutput) Write(p []byte) (int, error) {
	if o.written += len(p); o.written > 1<<20 {
		return 0, io.ErrShortWrite
	}
	return len(p), nil
}

func FuzzDocument(f *testing.F) {
	for _, c := range draft12 {
		f.Add([]byte(c.wire))
	}
	f.Add([]byte("[$[#i\x02")) // cut before its first container
	f.Add(testdata.Read(f, testdata.Path("xgboost/linear.ubj")))
	f.Add(testdata.Read(f, testdata.Path("xgboost/categorical.ubj")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if errors.Is(ToJSON(new(smallOutput), opener(data)), io.ErrShortWrite) {
			return // millions of empty elements are allowed, but too slow for a fuzzer
		}
		// The array around several values may be one level too many.
		if text, _ := checkReaders(t, data); text != nil && bytes.Count(text, []byte("[")) < maxDepth {
			testdata.Must(t, jsonio.NewReader(bytes.NewReader(text)).Skip())
		}
	})
}

func FuzzJSON(f *testing.F) {
	f.Add(invent(3))
	f.Add(testdata.Read(f, testdata.Path("xgboost/linear.json")))
	f.Add(testdata.Read(f, testdata.Path("xgboost/categorical.json")))
	f.Fuzz(func(t *testing.T, text []byte) {
		var encoded, mirrored bytes.Buffer
		if FromJSON(&encoded, opener(text)) == nil {
			if again, damage := checkReaders(t, encoded.Bytes()); again == nil || damage != nil {
				t.Fatalf("%q is not sound: %v", &encoded, damage)
			}
		}
		_ = MirrorJSON(&mirrored, bytes.NewReader(text)) // what it wrote is read in any case
		_, _ = checkReaders(t, mirrored.Bytes())
	})
}
