package testdata

import (
	"math/rand/v2"
	"strings"
)

// AwkwardTexts returns the same few thousand texts each time, made of
// separators, quotes, control characters and invalid UTF-8.
func AwkwardTexts() (texts []string) {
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
