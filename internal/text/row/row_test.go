package row

import (
	"strings"
	"testing"
)

func TestAppendKeepsOneLineOfFields(t *testing.T) {
	got := string(Append([]byte("x"), "a\tb", "", "c\n\\\x1b"))
	if want := `xa\tb` + "\t-\t" + `c\n\\\x1b` + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLongFieldsAreCutBetweenCharacters(t *testing.T) {
	got := string(Append(nil, strings.Repeat("⇈", maxField)))
	if want := strings.Repeat("⇈", maxField/3) + "...\n"; got != want {
		t.Errorf("got %q", got)
	}
}
