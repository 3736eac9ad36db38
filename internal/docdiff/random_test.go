package docdiff

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/codec/ubjson"
	"bgvfs/testdata"
)

func document(t *testing.T, data []byte) *ubjson.Document {
	t.Helper()
	store := testdata.NewStore(data)
	summary, err := ubjson.Scan(bytes.NewReader(data), store)
	testdata.Must(t, err)
	return ubjson.NewDocument(store, summary, cache.New(8<<20))
}

func rows(t *testing.T, a, b []byte) string {
	t.Helper()
	var out strings.Builder
	different, err := Write(t.Context(), &out, document(t, a), document(t, b))
	testdata.Must(t, err)
	testdata.Same(t, "whether they differ", different, out.Len() > 0)
	return out.String()
}

// scalar is a place in an invented document.
type scalar struct {
	path, text string
	set        func(any)
}

type inventor struct {
	*rand.Rand
	scalars []scalar
}

func (in *inventor) invent(path string, depth int, set func(any)) {
	switch kind := in.IntN(3); {
	case depth == 0 || kind == 0:
		value := []any{nil, true, false, in.IntN(1000), 0.25, "text"}[in.IntN(6)]
		text, _ := json.Marshal(value) // each of these can be
		in.scalars = append(in.scalars, scalar{path, string(text), set})
		set(value)
	case kind == 1:
		array := make([]any, in.IntN(5))
		for i := range array {
			in.invent(fmt.Sprintf("%s[%d]", path, i), depth-1, func(v any) { array[i] = v })
		}
		set(array)
	default:
		object := map[string]any{}
		for i := range in.IntN(5) {
			key := fmt.Sprint("k", i)
			in.invent(path+"."+key, depth-1, func(v any) { object[key] = v })
		}
		set(object)
	}
}

func TestAnyOneEditShows(t *testing.T) {
	for seed := range uint64(100) {
		in := inventor{Rand: rand.New(rand.NewPCG(seed, 0))}
		root := map[string]any{}
		in.invent(".root", 4, func(v any) { root["root"] = v })
		encode := func() []byte {
			text, err := json.Marshal(root)
			testdata.Must(t, err)
			var out bytes.Buffer
			testdata.Must(t, ubjson.MirrorJSON(&out, bytes.NewReader(text)))
			return out.Bytes()
		}
		original := encode()
		testdata.Same(t, "the rows of a copy", rows(t, original, encode()), "")
		for _, s := range in.scalars {
			s.set(-7)
			testdata.Same(t, fmt.Sprint("seed ", seed), rows(t, original, encode()), "changed\t"+s.path+"\t"+s.text+"\t-7\n")
			s.set(json.RawMessage(s.text))
		}
	}
}

func TestAnyOneEditOfATypedArrayShows(t *testing.T) {
	const count = 40_000 // several pages
	array := binary.BigEndian.AppendUint32([]byte("[$l#l"), count)
	head := len(array)
	for i := range uint32(count) {
		array = binary.BigEndian.AppendUint32(array, i)
	}
	testdata.Same(t, "the rows of a copy", rows(t, array, array), "")
	r := rand.New(rand.NewPCG(1, 0))
	places := []int{0, count - 1, (64<<10 - head) / 4} // the last lies across two pages
	for range 30 {
		places = append(places, r.IntN(count))
	}
	for _, i := range places {
		edited := bytes.Clone(array)
		edited[head+4*i+3] ^= 1
		testdata.Same(t, "the rows", rows(t, array, edited), fmt.Sprintf("changed\t.[%d]\t%[1]d\t%d\n", i, i^1))
	}
}
