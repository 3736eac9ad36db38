package ubjson

import (
	"bytes"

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
// to_exact.go writes this form, from_exact.go encodes it, and exact_keys.go handles
// keys. docs/reference/json.md has the whole format.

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
