package names

import (
	"net/url"
	"strings"
	"testing"
	"unicode"

	"bgvfs/testdata"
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

func TestKeysAreSafeAndReversible(t *testing.T) {
	for _, key := range testdata.AwkwardTexts() {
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
