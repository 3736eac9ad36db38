package ubjson

import (
	"strings"
	"testing"

	"bgvfs/testdata"
)

var relativeSamples = map[string]string{
	"o\x02s\x01aB\x01s\x01ba\x01T":                   "Draft 8",
	"a\xffi\x01\x00s\x01xE":                          "Draft 8",
	"{Si\x02idI\x01\x00Ca[T]}":                       "Draft 9",
	"[" + strings.Repeat("{Si\x01aT}", 999) + "]":    "Draft 9",
	"{i\x01au\x40\x9c}":                              "BJData",
	"[$U#[$i#i\x02\x02\x03abcdef":                    "BJData",
	"[$d#[U\x01U\x01]\x00\x00\x80\x3f":               "BJData",
	"[SI\x2c\x01" + strings.Repeat("x", 300) + "]":   "BJData",
	"[$m#I\x00\x10" + strings.Repeat("abcd", 0x1000): "BJData",
}

func TestRelativesAreNamed(t *testing.T) {
	for data, want := range relativeSamples {
		_, err := Scan(strings.NewReader(data), nil)
		testdata.WantError(t, err, want)
	}
}

func TestDamageIsNoRelative(t *testing.T) {
	model := testdata.Read(t, testdata.Path("xgboost/categorical.ubj"))
	for at := 1; at < min(len(model), headSize); at += 3 {
		for _, data := range []string{string(model[:at]), string(model[:at]) + "u" + string(model[at+1:])} {
			if _, err := Scan(strings.NewReader(data), nil); err != nil && !strings.HasPrefix(err.Error(), "not UBJSON") {
				t.Fatalf("damage at %d: %v", at, err)
			}
		}
	}
	_, err := Scan(strings.NewReader(strings.Repeat("assess this ", 999)), nil)
	testdata.WantError(t, err, "not UBJSON")
}

func TestSpaceOnlyEndsAFile(t *testing.T) {
	for data, damaged := range map[string]bool{"[T]\n": false, "[[]{}]N \t\r\n": false, "[T]\n[F]": true, "[T\n]": true} {
		if text, damage := checkReaders(t, []byte(data)); text == nil || (damage != nil) != damaged {
			t.Errorf("%q gives %s and %v", data, text, damage)
		}
	}
}
