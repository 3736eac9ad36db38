// Package plain writes text from a dump so that it stays text: on one line,
// within a length, or as a JSON string.
package plain

import "unicode/utf8"

// Prefix returns at most limit bytes of text, and splits no character.
func Prefix(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := limit
	for end > max(limit-utf8.UTFMax, 0) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// Cut is Prefix, with "..." in place of what is left out.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return Prefix(text, limit) + "..."
}
