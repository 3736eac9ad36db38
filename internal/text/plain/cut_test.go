package plain

import (
	"strings"
	"testing"
	"unicode/utf8"

	"bgvfs/testdata"
)

func TestPrefixAndCut(t *testing.T) {
	for _, c := range []struct {
		text        string
		limit       int
		prefix, cut string
	}{
		{"", 0, "", ""},
		{"abc", 0, "", "..."},
		{"abc", 2, "ab", "ab..."},
		{"abc", 3, "abc", "abc"},
		{"aéb", 2, "a", "a..."},
		{"aéb", 3, "aé", "aé..."},
		{"😀😀", 3, "", "..."},
		{"😀😀", 7, "😀", "😀..."},
		// Bytes that belong to no character cost at most one character's length.
		{strings.Repeat("\x80", 9), 6, "\x80\x80", "\x80\x80..."},
	} {
		if got := Prefix(c.text, c.limit); got != c.prefix {
			t.Errorf("Prefix(%q, %d) = %q, want %q", c.text, c.limit, got, c.prefix)
		}
		if got := Cut(c.text, c.limit); got != c.cut {
			t.Errorf("Cut(%q, %d) = %q, want %q", c.text, c.limit, got, c.cut)
		}
	}
}

func TestPrefixKeepsEveryCharacterThatFits(t *testing.T) {
	for _, text := range testdata.AwkwardTexts() {
		text = strings.ToValidUTF8(text, "?")
		for limit := range len(text) {
			got := Prefix(text, limit)
			_, next := utf8.DecodeRuneInString(text[len(got):])
			if !strings.HasPrefix(text, got) || !utf8.ValidString(got) || len(got) > limit || len(got)+next <= limit {
				t.Fatalf("Prefix(%q, %d) = %q", text, limit, got)
			}
		}
	}
}
