package ubjson

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"hash/crc64"
	"strconv"
	"strings"
	"unicode/utf8"

	"bgvfs/codec/internal/jsonio"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/ubjtype"
)

// Exact JSON is JSON from which the same UBJSON bytes can be restored, and which
// survives editing with jq. It is a stored format: what any release wrote must stay
// readable.
//
// Its outer object states the file's habits, which are the markers that the file
// prefers for lengths and integers. A value whose bytes follow from the habits is plain
// JSON. Any other value is wrapped in a tag, an object that gives its markers. For
// example, with the habit "i", the int8 5 is written as 5, and the int32 5 as
// {"ubj":"l","value":5}.
//
// to_exact.go writes this form, and from_exact.go encodes it. The second part of this file
// handles keys. docs/reference/json.md has the whole format.

const (
	// exactField is the key in the outer object whose value is the version of the
	// format.
	exactField = "bgvfs_exact_ubjson"
	// tagField is the key that makes an object a tag. Its value is the markers.
	tagField = "ubj"
	// notesMark separates a key from the notes on its wire form.
	notesMark = "~ubj"
	// lastNoOpsKey holds the number of no-ops before an object's end.
	lastNoOpsKey = notesMark + " N"

	usualNaN32 = 0x7FC00000
	usualNaN64 = 0x7FF8 << 48
)

// habits are the markers that a file gives its lengths and integers, where they fit.
type habits struct{ lengths, integers byte }

// habitsOf guesses a file's habits from the marker of its first length. A wrong guess
// loses nothing: it only makes more values need tags.
func habitsOf(head []byte) habits {
	c := Cursor{in: streamInput(bytes.NewReader(head)), first: Value{marker: topLevel}, end: noEnd}
	for c.lengthMarker == 0 {
		if _, err := c.Next(); err != nil {
			break
		}
	}
	switch c.lengthMarker {
	case 'U':
		return habits{lengths: 'U', integers: 'U'}
	case 'L':
		return habits{lengths: 'L', integers: 'i'}
	}
	return habits{lengths: 'i', integers: 'i'}
}

// widened returns marker if that holds n, and else the narrowest type that does.
func widened(marker byte, n int64) byte {
	for _, candidate := range [...]byte{marker, 'i', 'U', 'I', 'l'} {
		if ubjtype.Holds(candidate, n) {
			return candidate
		}
	}
	return 'L'
}

func appendWidened(dst []byte, marker byte, n int64) []byte {
	marker = widened(marker, n)
	return ubjtype.AppendBits(append(dst, marker), marker, uint64(n))
}

// A JSON key cannot be wrapped in a tag, so exact JSON appends "~ubj" and notes to a
// key that needs them. The notes give the member's index if the key may be a repeat,
// which jq would otherwise drop, an unusual marker of the key's length, the no-ops
// before the key, and "hex" if the key is not UTF-8. For example, the second key of
// {"a":1,"a":2} is written "a~ubj 1".

// keySet has the checksums of an object's keys. A collision only adds a needless note.
type keySet map[uint64]struct{}

// maxTrackedKeys bounds a keySet. Any later key is taken for a repeat.
const maxTrackedKeys = 1 << 16

var keyTable = crc64.MakeTable(crc64.ECMA)

// mayRepeat records a key, and reports whether the object may have had it before. It
// never returns false for a repeated key.
func (l *exactLevel) mayRepeat(key []byte) bool {
	if l.members > maxTrackedKeys {
		l.keys = nil
		return true
	}
	if l.keys == nil {
		l.keys = keySet{}
	}
	before := len(l.keys)
	l.keys[crc64.Checksum(key, keyTable)] = struct{}{}
	return len(l.keys) == before
}

func (w *ExactWriter) appendKey(dst []byte, level *exactLevel, noOps int64) ([]byte, error) {
	key, err := w.cursor.text()
	if err != nil {
		return dst, err
	}
	var notes []byte
	if level.mayRepeat(key) {
		notes = fmt.Appendf(notes, " %d", level.members-1)
	}
	if !w.isUsualLength(key) {
		notes = append(notes, ' ', w.cursor.lengthMarker)
	}
	if noOps > 0 {
		notes = fmt.Appendf(notes, " noops=%d", noOps)
	}
	if !utf8.Valid(key) {
		notes = append(notes, " hex"...)
		key = hex.AppendEncode(nil, key)
	}
	if notes != nil || string(key) == tagField || bytes.Contains(key, []byte(notesMark)) {
		key = fmt.Appendf(nil, "%s%s%s", key, notesMark, notes)
	}
	dst, _ = plain.AppendJSONString(dst, key)
	return append(dst, ':'), nil
}

// key encodes a member's key. It removes any notes from the end of the key, and uses
// them to restore the original bytes.
func (e *exactEncoder) key(key []byte, member jsonio.Value) {
	length := e.habits.lengths
	var notes string
	if at := bytes.LastIndex(key, []byte(notesMark)); at >= 0 {
		notes = string(key[at+len(notesMark):])
		key = key[:at]
	}
	for _, note := range strings.Fields(notes) {
		count, isNoOps := strings.CutPrefix(note, "noops=")
		n, notNumber := strconv.ParseInt(count, 10, 64)
		switch {
		case notNumber == nil && isNoOps:
			e.noOps(member, n)
		case notNumber == nil: // it only tells repeats apart
		case len(note) == 1 && ubjtype.IsInteger(note[0]):
			length = note[0]
		case note == "hex":
			key = decodeHex(member, key)
		default:
			member.Failf("unknown note %.40q in the key: if the key itself has %s in it, end it with another", note, notesMark)
		}
	}
	e.text(member, length, key)
}
