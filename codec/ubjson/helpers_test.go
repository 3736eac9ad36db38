package ubjson

import (
	"bytes"
	"errors"
	"io"
	"math/big"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/codec/internal/jsonio"
	"bgvfs/internal/text/plain"
	"bgvfs/testdata"
)

func opener(data []byte) codec.Opener {
	return func() (io.Reader, error) { return bytes.NewReader(data), nil }
}

func toJSON(t testing.TB, data []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	testdata.Must(t, ToJSON(&out, opener(data)))
	return out.Bytes()
}

func fromJSON(t testing.TB, text []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	testdata.Must(t, FromJSON(&out, opener(text)))
	return out.Bytes()
}

// tokens lists JSON by value, however its numbers and strings are spelt.
func tokens(t testing.TB, text []byte) (all []string) {
	t.Helper()
	for r := jsonio.NewReader(bytes.NewReader(text)); ; {
		token, err := r.Next()
		if errors.Is(err, io.EOF) {
			return all
		}
		testdata.Must(t, err)
		value := string(token.Raw)
		if token.Kind == '"' {
			value = string(jsonio.Unquote(token.Raw))
		} else if number, finite := new(big.Rat).SetString(value); finite {
			value = number.String()
		}
		all = append(all, string(token.Kind)+value)
	}
}

// walkFile makes a file's JSON as a mount sees it: by Members, down to the leaves.
func walkFile(t testing.TB, data []byte) []byte {
	t.Helper()
	store := testdata.NewStore(data)
	summary, err := Scan(bytes.NewReader(data), store)
	testdata.Must(t, err)
	d := NewDocument(store, summary, cache.New(8<<20))
	root, err := d.Root()
	testdata.Must(t, err)
	return append(walk(t, nil, d, root), '\n')
}

func walk(t testing.TB, dst []byte, d *Document, v Value) []byte {
	if v.IsLeaf() {
		w := d.JSON(v)
		for done := false; !done; w = w.Clone() {
			var err error
			dst, done, err = w.Append(dst, 1000)
			testdata.Must(t, err)
		}
		return dst[:len(dst)-1]
	}
	members, err := d.Members(v)
	testdata.Must(t, err)
	brackets := "[]"
	if v.IsObject() {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i, member := range members.Values {
		if i > 0 {
			dst = append(dst, ',')
		}
		if v.IsObject() {
			dst, _ = plain.AppendJSONString(dst, members.Keys[i])
			dst = append(dst, ':')
		}
		dst = walk(t, dst, d, member)
	}
	return append(dst, brackets[1])
}

// checkModel wants XGBoost's own bytes, from its JSON and from ours.
func checkModel(t *testing.T, path string) {
	want := testdata.Read(t, path)
	for source, text := range map[string][]byte{"XGBoost's": testdata.Read(t, strings.TrimSuffix(path, "ubj")+"json"), "our": toJSON(t, want)} {
		if !bytes.Equal(fromJSON(t, text), want) {
			t.Errorf("%s JSON does not encode to the same bytes", source)
		}
		// jq rounds the 64-bit integers of that one.
		if !strings.Contains(path, "cats_unsigned") && !bytes.Equal(fromJSON(t, testdata.JQ(t, text, ".")), want) {
			t.Errorf("%s JSON does not encode to the same bytes after jq", source)
		}
	}
}
