package bgv

import "testing"

func TestAFrameNamesItsFileAsAStackTraceDoes(t *testing.T) {
	for uri, want := range map[string]string{
		"(Unknown%20Source)": "?(Unknown Source) bci=0",
		"My%20Test.kt":       "?(My Test.kt) bci=0",
		"100%.java":          "?(100%.java) bci=0",
	} {
		frame := &Position{Locations: []Location{{URI: uri, Language: javaLanguage, Line: -1}}}
		if got := string(appendFrame(nil, frame)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
