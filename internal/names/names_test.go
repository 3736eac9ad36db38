package names

import (
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"bgvfs/internal/plain"
)

func TestSlug(t *testing.T) {
	for title, want := range map[string]string{
		"84:Workload.fib(int)":          "84_Workload.fib_int",
		"  [a$$b] größe, x=1":           "a_b_größe,_x=1",
		"/\x00\xff":                     "",
		"x" + strings.Repeat("é", 1000): "x" + strings.Repeat("é", 49),
	} {
		if got := Slug(title); got != want {
			t.Errorf("Slug(%q) = %q, want %q", title, got, want)
		}
	}
}

func awkwardTexts() (texts []string) {
	parts := []string{"a", "plain text ", ".", "-", "/", "%", "\\", "'", "\"", "\t", "\n", "\x00", "\x1f", " ", "~", "\x7f", "\xff", "\xc2", "\u009b", "é", "\u2028", "😀"}
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		var text strings.Builder
		for range random.IntN(8) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		texts = append(texts, text.String())
	}
	return texts
}

func TestKeysAreSafeAndReversible(t *testing.T) {
	for _, key := range awkwardTexts() {
		name := Key(key)
		if strings.ContainsAny(name, `/'"\`) || strings.ContainsFunc(name, unicode.IsSpace) || strings.ContainsAny(name[:1], ".-") {
			t.Errorf("Key(%q) = %q", key, name)
		}
		if back, _ := url.PathUnescape(name); back != key {
			t.Errorf("Key(%q) = %q, which reads back as %q", key, name, back)
		}
	}
	long := strings.Repeat("\n", 300)
	if a, b := Key(long+"a"), Key(long+"b"); a == b || len(a) > 250 {
		t.Errorf("long keys became %q and %q", a, b)
	}
}

func TestEscapedTextIsPrintableAndReversible(t *testing.T) {
	for _, text := range awkwardTexts() {
		escaped := plain.Escape(text)
		back, err := strconv.Unquote(`"` + strings.ReplaceAll(escaped, `"`, `\"`) + `"`)
		if back != text || err != nil || !utf8.ValidString(escaped) || strings.ContainsFunc(escaped, unicode.IsControl) {
			t.Errorf("Escape(%q) = %q, which reads back as %q (%v)", text, escaped, back, err)
		}
	}
}

func TestSetNeverRepeats(t *testing.T) {
	var set Set
	var got []string
	for _, name := range []string{"a", "a~2", "a", "a", "a~2"} {
		got = append(got, set.Claim(name))
	}
	if want := "a a~2 a~3 a~4 a~2~2"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
