package jsonio

import (
	"cmp"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

func readAll(input io.Reader) (string, error) {
	var tokens []string
	for r := NewReader(input); ; {
		token, err := r.Next()
		if errors.Is(err, io.EOF) {
			return strings.Join(tokens, " "), nil
		}
		if err != nil {
			return "", err
		}
		tokens = append(tokens, cmp.Or(string(token.Raw), string(rune(token.Kind))))
	}
}

func TestAsPeopleSaveIt(t *testing.T) {
	const text, want = "{\"é\\\"NaN\":\r\n[NaN,-Infinity, -1,\"\\\\\",Infinity]}\r\nNaN", `{ "é\"NaN" [ NaN -Infinity -1 "\\" Infinity ] } NaN`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\uFEFF" + text, wide} {
		for _, input := range []io.Reader{strings.NewReader(saved), iotest.OneByteReader(strings.NewReader(saved))} {
			if got, err := readAll(input); got != want {
				t.Errorf("%q gives %s (%v)", saved, got, err)
			}
		}
	}
}

func TestFaultsHaveTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"{\"a\":\n [1, x]}":                        "line 2, column 6, at .a[1]: invalid character 'x'",
		"[" + strings.Repeat("1,\n", 99_999) + "?": "line 100000, column 1",
		`{"a b":[`:                `at .["a b"]: the JSON ends before it is complete`,
		`{"a":{"404":{"1x":?`:     `at .a["404"]["1x"]: invalid character`,
		`[0,{"0":[1,?`:            `at .[1]["0"][1]: invalid character`,
		"[1NaN]":                  "line 1, column 3: NaN cannot be part of a number",
		"[-NaN]":                  "NaN cannot be part of a number",
		"[\"\xff\"]":              "invalid UTF-8",
		strings.Repeat("[", 1001): "column 1001: nesting is deeper than the limit of 1000",
	} {
		if _, err := readAll(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}
