// Package jq writes the place of a value in a document as a path that jq accepts,
// such as .trees[3]["a b"]. A key follows a dot where jq's grammar allows that,
// and is otherwise a JSON string in brackets.
package jq

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"bgvfs/internal/text/plain"
)

// Path is the text of a path. The empty Path is the root of the document. Key and
// Index extend a path as append does, so their result may share its memory.
type Path []byte

// Key returns the path of a member of the object at p.
func (p Path) Key(key string) Path {
	if canFollowDot(key) {
		return append(append(p, '.'), key...)
	}
	p, _ = plain.AppendJSONString(p.openBracket(), key) // jq also reads invalid UTF-8 as U+FFFD.
	return append(p, ']')
}

// KeyInMessage is Key for a path in an error message. It cuts the key to limit bytes,
// and escapes the unprintable characters that JSON allows, as a terminal may obey them.
func (p Path) KeyInMessage(key string, limit int) Path {
	for _, c := range string(p.Key(plain.Cut(key, limit))[len(p):]) {
		if unicode.IsPrint(c) || c > 0xffff {
			p = utf8.AppendRune(p, c)
		} else {
			p = fmt.Appendf(p, `\u%04x`, c)
		}
	}
	return p
}

// Index returns the path of an element of the array at p.
func (p Path) Index(index int) Path {
	p = strconv.AppendInt(p.openBracket(), int64(index), 10)
	return append(p, ']')
}

// openBracket puts a dot before a path's first bracket, since jq would otherwise
// read the bracket as the start of a new array.
func (p Path) openBracket() Path {
	if len(p) == 0 {
		p = append(p, '.')
	}
	return append(p, '[')
}

// String returns the path as a jq filter.
func (p Path) String() string {
	if len(p) == 0 {
		return "."
	}
	return string(p)
}

func canFollowDot(key string) bool {
	for i, c := range key {
		isLetter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		isDigit := '0' <= c && c <= '9'
		if !isLetter && (i == 0 || !isDigit) {
			return false
		}
	}
	// jq 1.6 reads .e1 as a malformed number.
	isExponent := len(key) > 1 && (key[0] == 'e' || key[0] == 'E') && strings.Trim(key[1:], "0123456789") == ""
	return key != "" && !isExponent
}
