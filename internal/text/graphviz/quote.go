// Package graphviz quotes text for Graphviz's DOT language, and runs the dot program to
// make pictures. Quoting keeps text from a dump from being read as DOT or HTML. Each run
// of dot has a time limit, and at most one runs on each core.
package graphviz

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxText keeps a literal under the 16 KiB that dot's scanner takes, even
	// if every character is written as an escape.
	maxText = 2000
	// maxLine keeps a node narrow enough for dot to lay out.
	maxLine = 200
)

// AppendQuoted appends a DOT string literal that shows text as it is. A newline
// breaks the line. What cannot be shown is spelled out, as in \x00. Lines are
// broken after 200 characters, and the text is cut after 2,000.
func AppendQuoted(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for shown, column := 0, 0; text != ""; {
		if shown >= maxText {
			dst = append(dst, "..."...)
			break
		}
		r, size := utf8.DecodeRuneInString(text)
		if column >= maxLine && r != '\n' {
			dst = append(dst, `\n`...)
			column = 0
		}
		width := 1
		switch {
		case r == '\n':
			dst = append(dst, `\n`...)
			column = -width // the next character is in column 0
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r == '&':
			dst = append(dst, "&amp;"...)
		case unprintable(r, size):
			for i := range size {
				dst = fmt.Appendf(dst, `\\x%02x`, text[i])
			}
			width = size * len(`\x00`)
		default:
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
		shown += width
		column += width
	}
	return append(dst, '"')
}

// dot reads the backslashes of a tooltip twice.
var tooltipEscapes = strings.NewReplacer(`\\`, `\\\\`)

// AppendTooltip is AppendQuoted for a tooltip.
func AppendTooltip(dst []byte, text string) []byte {
	return append(dst, tooltipEscapes.Replace(string(AppendQuoted(nil, text)))...)
}

// unprintable reports invalid UTF-8, control characters and what XML forbids.
func unprintable(r rune, size int) bool {
	return r == utf8.RuneError && size == 1 || unicode.IsControl(r) || r == 0xfffe || r == 0xffff
}
