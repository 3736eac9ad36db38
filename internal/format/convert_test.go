package format

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/testdata"
)

func inspect(t testing.TB, data []byte, hint string) *Input {
	t.Helper()
	in, err := Inspect(bytes.NewReader(data), int64(len(data)), Clues{Origin: InInbox, Asked: Named(hint)})
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func convert(t testing.TB, data []byte, to Target) []byte {
	t.Helper()
	var out bytes.Buffer
	if _, err := Convert(&out, inspect(t, data, ""), to); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func samples(t testing.TB) map[string][]byte {
	read := func(name string) []byte { return testdata.Read(t, testdata.Path(name)) }
	return map[string][]byte{BGV: read("frozen/kinds.bgv"), UBJSON: read("xgboost/binary.ubj"), MIX: read("run.mix")}
}

func TestTargetOf(t *testing.T) {
	for name, want := range map[string]Target{
		"a.bgv": {Format: BGV}, "d/A.UBJSON.Gz": {Format: UBJSON, Compression: "gz"}, "a.bgv.jsonl": {Format: JSON},
		"a.mix.zst": {Format: MIX, Compression: "zst"}, "a.gz": {}, "bgv": {}, "a.bgv/b": {}, "a.bgv~": {},
	} {
		if got, ok := TargetOf(name); !reflect.DeepEqual(got, want) || ok != (want.Format != "") {
			t.Errorf("%s gives %+v, %t", name, got, ok)
		}
	}
}

func TestEveryDirection(t *testing.T) {
	for format, data := range samples(t) {
		for compression, magic := range map[string]string{"": "{", "gz": "\x1f\x8b", "zst": "\x28\xb5"} {
			text := convert(t, data, Target{Format: JSON, Compression: compression})
			if in := inspect(t, text, format); in.Format != JSON || in.Describes() != format || !bytes.HasPrefix(text, []byte(magic)) {
				t.Errorf("JSON of %s, %q, is taken for %s of %s", format, compression, in.Format, in.Describes())
			}
			packed := convert(t, text, Target{Format: format, Compression: compression})
			if !bytes.Equal(convert(t, packed, Target{Format: format}), data) {
				t.Errorf("%s changes on its way through %q", format, compression)
			}
		}
	}
}

func TestContentDecidesBeforeTheHint(t *testing.T) {
	longText := "{U\x20" + strings.Repeat("k", 32) + "SI\x20\x20" + strings.Repeat("v", 0x2020) + "}"
	for content, want := range map[string]string{
		"{}": JSON, " [1, 2]": JSON, "[NaN]": JSON, "Infinity": JSON, "\uFEFF{\"a\":1}": JSON, "\xff\xfe[\x00]\x00": JSON,
		"{'a': True}": JSON, "[True]": JSON, "[None]": JSON, "{id: 1}": JSON, "{\"a\": \"\x1b\"}": JSON, "[1]\x1a": JSON,
		"[TF]": UBJSON, "Z": UBJSON, "{i\x01aZ}": UBJSON, longText: UBJSON, "[#i\x00": UBJSON,
	} {
		for _, hint := range []string{"", JSON, UBJSON} {
			if got := inspect(t, []byte(content), hint).Format; got != want {
				t.Errorf("%.20q with the hint %q is taken for %s, want %s", content, hint, got, want)
			}
		}
	}
}

func TestCorpusIsKnownByContent(t *testing.T) {
	for _, pattern := range []string{"ubjson/*.ubj", "ubjson/*.json", "mix/*.mix", "mix/*.jsonl"} {
		for _, path := range testdata.Corpus(t, pattern) {
			named, _ := TargetOf(path)
			data := testdata.Read(t, path)
			if len(data) == 0 || string(data) == "[]" || string(data) == "{}" { // the same in both
				continue
			}
			if got := inspect(t, data, named.Format).Format; got != named.Format {
				t.Errorf("%s is taken for %s", filepath.Base(path), got)
			}
		}
	}
}

func TestBGVVersion(t *testing.T) {
	to := Target{Format: BGV, BGVVersion: bgv.Version{Major: 8}}
	for _, from := range []string{BGV, JSON} {
		if got := convert(t, convert(t, samples(t)[BGV], Target{Format: from}), to); !bytes.HasPrefix(got, []byte("BIGV\x08\x00")) {
			t.Errorf("from %s: %q", from, got[:6])
		}
	}
}

func TestDamagedInputGivesWhatIsWhole(t *testing.T) {
	for format, data := range samples(t) {
		var exports [2][]byte
		for i, to := range []string{format, JSON} {
			var out bytes.Buffer
			_, err := Convert(&out, inspect(t, data[:len(data)-5], ""), Target{Format: to, Compression: "gz"})
			if damage := new(codec.Damage); !errors.As(err, &damage) || !damage.Truncated {
				t.Fatalf("%s to %s: %v", format, to, err)
			}
			exports[i] = convert(t, convert(t, out.Bytes(), Target{Format: format, Unchecked: true}), Target{Format: JSON})
		}
		if whole := convert(t, data, Target{Format: JSON}); !bytes.Equal(exports[0], exports[1]) || len(exports[0]) < len(whole)*3/4 {
			t.Errorf("%s: kept %d and %d of %d bytes of JSON", format, len(exports[0]), len(exports[1]), len(whole))
		}
	}
}

func TestRefusals(t *testing.T) {
	dumps := samples(t)
	for _, c := range []struct {
		data []byte
		to   Target
		want string
	}{
		{dumps[BGV], Target{Format: MIX}, "BGV cannot become MIX"},
		{dumps[MIX], Target{Format: "xml"}, `unknown format "xml"`},
		{dumps[MIX], Target{Format: MIX, Compression: "xz"}, `unknown compression "xz"`},
		{dumps[BGV], Target{Format: JSON, BGVVersion: bgv.Version{Major: 7}}, "the output is JSON"},
		{[]byte("{}"), Target{Format: JSON}, "JSON already"},
		{[]byte("{\n'a'}"), Target{Format: UBJSON}, "line 2, column 1"},
		{[]byte("\x89PNG\x00"), Target{Format: JSON}, "not UBJSON"},
	} {
		if _, err := Convert(io.Discard, inspect(t, c.data, ""), c.to); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

var errFull = errors.New("no room")

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

// Damage would tell the caller that the output is worth keeping.
func TestAFailedWriteComesBeforeDamage(t *testing.T) {
	for format, data := range samples(t) {
		for _, to := range []Target{{Format: format}, {Format: JSON}, {Format: JSON, Compression: "zst"}} {
			if _, err := Convert(fullDisk{}, inspect(t, data[:len(data)-5], ""), to); !errors.Is(err, errFull) {
				t.Errorf("%s to %+v: %v", format, to, err)
			}
		}
	}
}

// FuzzConvert wants whatever is written to be read again.
func FuzzConvert(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(data)
		f.Add(convert(f, data, Target{Format: JSON}))
	}
	f.Add(convert(f, samples(f)[MIX], Target{Format: MIX, Compression: "gz"}))
	f.Add(convert(f, samples(f)[MIX], Target{Format: JSON, Compression: "zst"}))
	f.Fuzz(func(t *testing.T, data []byte) {
		in, err := Inspect(bytes.NewReader(data), int64(len(data)), Clues{Origin: InInbox})
		if err != nil {
			return
		}
		var out bytes.Buffer
		if _, err := Convert(&out, in, Target{Format: in.Describes()}); err != nil {
			return
		}
		written := &Input{Format: in.Describes(), source: bytes.NewReader(out.Bytes()), size: int64(out.Len())}
		if _, err := Convert(io.Discard, written, Target{Format: JSON}); err != nil {
			t.Fatalf("%q: %v", &out, err)
		}
	})
}
