package ubjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/testdata"
)

// draft12 has every marker and every form of container.
var draft12 = []struct{ wire, json string }{
	{"[ZTFi\xffU\xffI\xff\x00l\x00\x01\x00\x00L\x7f\xff\xff\xff\xff\xff\xff\xff]", "[null,true,false,-1,255,-256,65536,9223372036854775807]"},
	{"[d\x3d\xcc\xcc\xcdD\x40\x00\x00\x00\x00\x00\x00\x00d\x7f\xc0\x00\x00d\xff\x80\x00\x00]", "[0.10000000149011612,2.0,NaN,-Infinity]"},
	{"[Hi\x051e999CaSU\x02éSL\x00\x00\x00\x00\x00\x00\x00\x00]", `[1e999,"a","é",""]`},
	{"N[Ni\x01NN]N", "[1]"},
	{"{i\x01bi\x01i\x01aNi\x02i\x01b[]}", `{"b":1,"a":2,"b":[]}`},
	{"[#i\x02i\x01{#i\x01i\x00Z", `[1,{"":null}]`},
	{"[[$U#i\x02\x01\x02[$T#i\x02[$N#i\x05[$S#i\x01i\x01x[$d#i\x00]", `[[1,2],[true,true],[],["x"],[]]`},
	{"[$[#i\x02$i#i\x01\x07]", "[[7],[]]"},
	{"{$Z#i\x02i\x01ai\x01b", `{"a":null,"b":null}`},
	{"i\x01{}T", "[1,{},true]"},
}

func TestDraft12(t *testing.T) {
	for _, c := range draft12 {
		data := []byte(c.wire)
		if streamed, walked := toJSON(t, data), walkFile(t, data); string(streamed) != c.json+"\n" || !bytes.Equal(walked, streamed) {
			t.Errorf("%q gives %s and %s, want %s", data, streamed, walked, c.json)
		}
	}
}

func TestEncodingIsCompact(t *testing.T) {
	for text, want := range map[string]string{
		`[-128,255,256,70000]`:               "[i\x80U\xffI\x01\x00l\x00\x01\x11\x70]",
		`{"a":"b","a":null}`:                 "{i\x01aSi\x01bi\x01aZ}",
		`[2.0,-0,NaN]`:                       "[D\x40\x00\x00\x00\x00\x00\x00\x00D\x80\x00\x00\x00\x00\x00\x00\x00D\x7f\xf8\x00\x00\x00\x00\x00\x00]",
		`[9223372036854775808,1e400,1e-400]`: "[Hi\x139223372036854775808Hi\x051e400Hi\x061e-400]",
		"0.12345678901234567890":             "Hi\x160.12345678901234567890",
		"true\nfalse\n":                      "TF",
	} {
		if got := fromJSON(t, []byte(text)); string(got) != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

// checkReaders wants every reader to make the same of any bytes. It returns
// their JSON, or nil if nothing in them is whole.
func checkReaders(t *testing.T, data []byte) (text []byte, damage *codec.Damage) {
	t.Helper()
	var streamed, again bytes.Buffer
	if err := ToJSON(&streamed, opener(data)); err != nil && !errors.As(err, &damage) {
		if _, scanErr := Scan(bytes.NewReader(data), nil); scanErr == nil {
			t.Fatalf("%q passes the scan, but: %v", data, err)
		}
		return nil, nil
	}
	if walked := walkFile(t, data); !bytes.Equal(walked, streamed.Bytes()) {
		t.Fatalf("the document reads\n%.300s\nbut the stream\n%.300s", walked, &streamed)
	}
	if err := Transcode(&again, opener(data)); (err == nil) != (damage == nil) {
		t.Fatalf("the export says %v, the copy %v", damage, err)
	}
	if copied := toJSON(t, again.Bytes()); !bytes.Equal(copied, streamed.Bytes()) {
		t.Fatalf("the copy reads\n%.300s\nbut the original\n%.300s", copied, &streamed)
	}
	return streamed.Bytes(), damage
}

func TestCutAtEveryByte(t *testing.T) {
	every := "["
	for _, c := range draft12 {
		every += c.wire
	}
	for _, data := range [][]byte{[]byte(every + "]"), testdata.Read(t, testdata.Path("xgboost/linear.ubj"))} {
		whole, longest := toJSON(t, data), 0
		for cut := 2; cut < len(data); cut++ {
			text, damage := checkReaders(t, data[:cut])
			if damage == nil || !damage.Truncated || damage.Offset > int64(cut) {
				t.Fatalf("cut at %d: %v", cut, damage)
			}
			kept := bytes.TrimRight(text, "]}\n")
			if !bytes.HasPrefix(whole, kept) || len(kept) < longest {
				t.Fatalf("cut at %d gives %s", cut, text)
			}
			longest = len(kept)
		}
		if longest < len(whole)-10 {
			t.Errorf("the last cut keeps %d of %d bytes", longest, len(whole))
		}
	}
}

func TestRefusals(t *testing.T) {
	const huge = "L\x7f\x00\x00\x00\x00\x00\x00\x00"
	longPaths := "{l\x00\x01\x00\x00" + strings.Repeat("k", 1<<16) + "[" + strings.Repeat("[]", 10_000)
	for data, want := range map[string]string{
		"":                             "it is empty",
		"hello":                        "not UBJSON",
		"binf\x00\x00":                 "legacy binary format",
		"[Z?":                          `corrupt at byte 2: unknown type marker "?"`,
		"[Si\xff":                      "is negative",
		"[S" + huge:                    "over the limit of 67108864",
		"[[#" + huge:                   "over the limit of 1099511627776",
		"[[$Z#l\x7f\x00\x00\x00":       "elements of no bytes",
		"[[$D#l\x7f\x00\x00\x00":       "truncated",
		"[[$i]":                        "a type but no count",
		"[Hi\x03abc":                   "is not a number",
		strings.Repeat("[", 1_000_000): "deeper than the limit of 1000",
		longPaths:                      "paths of its values",

		"[" + strings.Repeat("[$T#l\x00\xff\x00\x00", 9): "elements of no bytes",

		string(make([]byte, legacyParamsSize)) + "\x10\x00\x00\x00\x00\x00\x00\x00reg:squarederror": "legacy binary format",
	} {
		summary, err := Scan(strings.NewReader(data), nil)
		if summary.Damage != nil {
			err = summary.Damage
		}
		testdata.WantError(t, err, want)
	}
}

func TestMirrorKeepsWhatPrecedesAFault(t *testing.T) {
	for text, want := range map[string]string{`{"a":[1,2],"b":[3,45`: `{"a":[1,2],"b":[3]}`, `["x",oops]`: `["x"]`} {
		var mirrored bytes.Buffer
		if err := MirrorJSON(&mirrored, strings.NewReader(text)); !errors.As(err, new(*codec.Damage)) {
			t.Fatalf("%s: %v", text, err)
		}
		if got, _ := checkReaders(t, mirrored.Bytes()); string(got) != want+"\n" {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

type countingStore struct {
	codec.Store
	read int
}

func (s *countingStore) ReadAt(p []byte, offset int64) (int, error) {
	s.read += len(p)
	return s.Store.ReadAt(p, offset)
}

func manyTrees(t testing.TB, trees int) []byte {
	var text []byte
	for n := range trees {
		text = fmt.Appendf(text, `{"id":%d,"base_weights":[%s0.5]},`, n, strings.Repeat("0.5,", 200))
	}
	return fromJSON(t, fmt.Appendf(nil, `{"learner":{"gradient_booster":{"trees":[%s{}]}}}`, text))
}

func TestOneMemberIsReadAlone(t *testing.T) {
	data := manyTrees(t, 2000)
	records := testdata.NewStore(data)
	summary, err := Scan(bytes.NewReader(data), records)
	testdata.Must(t, err)
	store := &countingStore{Store: records}
	d := NewDocument(store, summary, cache.New(8<<20))
	v, err := d.Root()
	testdata.Must(t, err)
	for _, key := range []string{"learner", "gradient_booster", "trees", "", "id"} {
		members, err := d.Members(v)
		testdata.Must(t, err)
		if v, _ = members.Get(key); key == "" {
			v = members.Values[1500]
		}
	}
	id, err := d.Read(v).Next()
	testdata.Must(t, err)
	if id.Int != 1500 || store.read > 3*pageSize || !summary.XGBoost {
		t.Errorf("got tree %d after reading %d of %d bytes; %+v", id.Int, store.read, len(data), summary)
	}
}

func TestScanAllocatesNothingForAValue(t *testing.T) {
	data := manyTrees(t, 2000)
	if allocations := testing.AllocsPerRun(3, func() { _, _ = Scan(bytes.NewReader(data), nil) }); allocations > 60 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkScan(b *testing.B) {
	data := manyTrees(b, 20_000)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		_, err := Scan(bytes.NewReader(data), testdata.NewStore(nil))
		testdata.Must(b, err)
	}
}

func BenchmarkToJSON(b *testing.B) {
	data := manyTrees(b, 2000)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		testdata.Must(b, ToJSON(io.Discard, opener(data)))
	}
}
