package latest

import (
	"slices"
	"testing"
)

func TestKeepsTheNewestLineOfTheNewestSubjects(t *testing.T) {
	lines := Lines{Limit: 3}
	for _, text := range []string{"a1", "b1", "c1", "a2", "d1", "d2"} {
		lines.Put(text[:1], text)
	}
	if got := lines.All(); !slices.Equal(got, []string{"c1", "a2", "d2"}) {
		t.Errorf("got %q", got)
	}
}
