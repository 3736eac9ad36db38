// Package plain writes text from a dump so that it stays text: on one line,
// within a length, or as a JSON string.
package plain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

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

// Join puts a separator between the parts that are not empty. It may overwrite the list of parts.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

const hexDigits = "0123456789abcdef"

// needsLook marks the bytes that may need an escape: control characters, the backslash,
// and all that are not ASCII.
var needsLook = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c == '\\' || c >= 0x7f
	}
	return table
}()

// allPlain reports whether none of eight bytes needsLook. It tests them as one word,
// because every byte of text/ passes through here. The four terms set a byte's high bit if
// it is above 0x7f, is 0x7f, is below a space, or is a backslash.
func allPlain[T string | []byte](b T) bool {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	w := uint64(b[7])<<56 | uint64(b[6])<<48 | uint64(b[5])<<40 | uint64(b[4])<<32 |
		uint64(b[3])<<24 | uint64(b[2])<<16 | uint64(b[1])<<8 | uint64(b[0])
	return (w|(w+ones)|(w-ones*' ')|(w^(ones*'\\')-ones))&highBits == 0
}

// AppendEscaped appends text as a field of one line. Backslashes, control
// characters and invalid UTF-8 are backslash-escaped.
func AppendEscaped[T string | []byte](dst []byte, text T) []byte {
	for {
		clean := 0
		for clean+8 <= len(text) && allPlain(text[clean:clean+8]) {
			clean += 8
		}
		for clean < len(text) && !needsLook[text[clean]] {
			clean++
		}
		dst = append(dst, text[:clean]...)
		text = text[clean:]
		if len(text) == 0 {
			return dst
		}
		r, size := utf8.DecodeRuneInString(string(text[:min(len(text), utf8.UTFMax)]))
		switch {
		case r == '\\':
			dst = append(dst, `\\`...)
		case r == '\t':
			dst = append(dst, `\t`...)
		case r == '\n':
			dst = append(dst, `\n`...)
		case r == '\r':
			dst = append(dst, `\r`...)
		case size > 1 && r >= 0xa0:
			dst = append(dst, text[:size]...)
		default:
			for i := range size {
				dst = append(dst, '\\', 'x', hexDigits[text[i]>>4], hexDigits[text[i]&15])
			}
		}
		text = text[size:]
	}
}

// Escape returns text as AppendEscaped writes it.
func Escape(text string) string {
	for i := range len(text) {
		if needsLook[text[i]] {
			return string(AppendEscaped(nil, text))
		}
	}
	return text
}

// Printable makes a message safe for a terminal. Unlike Escape it leaves
// backslashes alone, as a message may quote text that is escaped already.
func Printable(message string) string {
	parts := strings.Split(message, `\`)
	for i, part := range parts {
		parts[i] = Escape(part)
	}
	return strings.Join(parts, `\`)
}

// AppendJSONString appends a JSON string. If text is not valid UTF-8, it writes
// U+FFFD for the bad bytes and reports false.
func AppendJSONString[Text ~string | ~[]byte](dst []byte, text Text) (out []byte, exact bool) {
	out, err := jsontext.AppendQuote(dst, text)
	return out, err == nil
}

// Info is the content of an info file.
type Info []byte

// Add appends a "key: value" line.
func (i *Info) Add(key, value string) { *i = fmt.Appendf(*i, "%s: %s\n", key, Escape(value)) }

// Count appends a line with a number.
func (i *Info) Count(key string, n int) { *i = fmt.Appendf(*i, "%s: %d\n", key, n) }

// State appends the line that says whether a dump is complete.
func (i *Info) State(problem string) {
	i.Add("state", cmp.Or(problem, "complete"))
}
