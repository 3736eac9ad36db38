package jq

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"bgvfs/testdata"
)

func TestSpelling(t *testing.T) {
	testdata.Same(t, "the root", Path{}.String(), ".")
	testdata.Same(t, "plain keys", Path{}.Key("a_1").Index(3).Key("e").String(), ".a_1[3].e")
	testdata.Same(t, "keys with digits", Path{}.Key("a").Key("404").Key("1x").String(), `.a["404"]["1x"]`)
	testdata.Same(t, "a key in a message", Path{}.KeyInMessage("\u009babc", 3).String(), `.["\u009ba..."]`)
	testdata.Same(t, "a leading index", Path{}.Index(0).Key("a b").String(), `.[0]["a b"]`)
}

// jq's path() gives the steps that it read in a path, which must be the steps that were written.
func TestJQReadsTheSameSteps(t *testing.T) {
	keys := []string{"", "404", "1x", "e1", "E10", "e1x", "e", "if", "and", "__loc__", "$a", `\(1)`, "a-b", "a::b"}
	for _, key := range append(keys, testdata.AwkwardTexts()[:100]...) {
		if utf8.ValidString(key) {
			keys = append(keys, key)
		}
	}
	var paths []string
	var want, got [][]any
	for _, key := range keys {
		paths = append(paths, Path{}.Key(key).KeyInMessage(key, 100).String(), Path{}.Index(7).Key(key).Index(0).String())
		want = append(want, []any{key, key}, []any{7.0, key, 0.0})
	}
	read := testdata.JQ(t, []byte("null"), "[path("+strings.Join(paths, ", ")+")]")
	testdata.Must(t, json.Unmarshal(read, &got))
	testdata.Same(t, "the steps", got, want)
}
