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
	"bgvfs/internal/plain"
)

// keySet has the checksums of an object's keys. A collision only costs a note.
type keySet map[uint64]struct{}

// maxTrackedKeys bounds a keySet. Any later key is taken for a repeat.
const maxTrackedKeys = 1 << 16

var keyTable = crc64.MakeTable(crc64.ECMA)

// mayRepeat is asked of each key in turn.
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

// key encodes the key of member, as its notes say.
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
		case len(note) == 1 && isInteger(note[0]):
			length = note[0]
		case note == "hex":
			key = decodeHex(member, key)
		default:
			member.Failf("unknown note %.40q in the key: if the key itself has %s in it, end it with another", note, notesMark)
		}
	}
	e.text(member, length, key)
}
