package mermaid

import "testing"

func TestTextStaysText(t *testing.T) {
	got := quoted("\"<b>`%%#1;\ndirection TB\x00")
	if want := "\"#34;#60;b#62;#96;#37;#37;#35;1#59;<br>direction#32;TB\ufffd\""; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTooLarge(t *testing.T) {
	var c Chart
	for range maxEdges {
		c.Edge("a", "b", Dotted, "-> =>")
	}
	if why := TooLarge(c.Text()); why != "" {
		t.Error(why)
	}
	c.Edge("a", "b", Thick, "")
	if TooLarge(c.Text()) == "" {
		t.Error("an edge too many passes")
	}
}
