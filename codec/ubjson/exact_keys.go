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
