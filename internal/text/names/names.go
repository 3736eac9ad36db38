// Package names turns text from a dump into file names. [Slug] makes a readable name,
// which two texts may share. [Key] makes a different name for each text. A [Set] numbers
// the names that repeat in one directory.
package names

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"bgvfs/internal/text/plain"
)

const (
	maxSlug = 100
	// maxKey leaves room within a name's 255 bytes for a hash and a "~N".
	maxKey = 220
)

// Slug makes a title safe for a shell: each run of other characters than
// letters, their marks, digits and ._-+=@, becomes one underscore.
func Slug(title string) string {
	if len(title) <= maxSlug && isPlain(title) {
		return title
	}
	words := strings.FieldsFunc(title, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("._-+=@,", r)
	})
	return plain.Prefix(strings.Join(words, "_"), maxSlug)
}

// isPlain reports whether s has only ASCII letters and digits.
func isPlain(s string) bool {
	for i := range len(s) {
		if c := s[i]; (c|0x20 < 'a' || c|0x20 > 'z') && (c < '0' || c > '9') {
			return false
		}
	}
	return true
}

// Key percent-encodes the characters of a key that a file name cannot hold, or that xargs
// would interpret. A long key is cut, and ends in a hash of the whole, so that different
// keys get different names.
func Key(key string) string {
	if key == "" {
		return "%"
	}
	if len(key) <= maxKey && isPlain(key) {
		return key
	}
	var name []byte
	for i := 0; i < len(key); {
		r, size := utf8.DecodeRuneInString(key[i:])
		if len(name) >= maxKey {
			return fmt.Sprintf("%s%%-%012x", name, xxh3.HashString(key)>>16)
		}
		if r == utf8.RuneError && size == 1 || unicode.IsSpace(r) || unicode.IsControl(r) ||
			strings.ContainsRune(`/%'"\`, r) || i == 0 && (r == '.' || r == '-') {
			for _, b := range []byte(key[i : i+size]) {
				name = fmt.Appendf(name, "%%%02X", b)
			}
		} else {
			name = append(name, key[i:i+size]...)
		}
		i += size
	}
	return string(name)
}

// KeyOf undoes the escapes of [Key]. A name with a faulty escape is taken literally.
func KeyOf(name string) string {
	if name == Key("") {
		return ""
	}
	key, err := url.PathUnescape(name)
	if err != nil {
		return name
	}
	return key
}

// Set gives out names that differ from one another. The zero Set is empty.
type Set struct {
	claims map[string]int
}

// Claim returns name, or if that is taken name~2, name~3 and so on.
func (s *Set) Claim(name string) string {
	if s.claims == nil {
		s.claims = map[string]int{}
	}
	unique := name
	for s.claims[unique] > 0 {
		s.claims[name]++
		unique = name + "~" + strconv.Itoa(s.claims[name])
	}
	s.claims[unique] = 1
	return unique
}

// Number parses a name that is a number in its one usual form, so that "03" and
// "+3" are not more names for 3.
func Number(name string) (int, bool) {
	n, err := strconv.Atoi(name)
	return n, err == nil && n >= 0 && strconv.Itoa(n) == name
}
