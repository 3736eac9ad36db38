package plain

import (
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"bgvfs/testdata"
)

func TestEscapedTextIsPrintableAndReversible(t *testing.T) {
	for _, text := range testdata.AwkwardTexts() {
		escaped := Escape(text)
		back, err := strconv.Unquote(`"` + strings.ReplaceAll(escaped, `"`, `\"`) + `"`)
		if back != text || err != nil || !utf8.ValidString(escaped) || strings.ContainsFunc(escaped, unicode.IsControl) {
			t.Errorf("Escape(%q) = %q, which reads back as %q (%v)", text, escaped, back, err)
		}
	}
}
