package ubjson

import "bytes"

// Exact JSON is a stored format, which docs/json.md describes. A value stands
// bare where the file's habits give its bytes, and else in a tag.
const (
	exactField = "bgvfs_exact_ubjson" // of the outermost object: the version of the shape
	tagField   = "ubj"                // of a tag: the markers of its value
	notesMark  = "~ubj"               // in a key: notes on its wire form follow
	// lastNoOpsKey holds the number of no-ops before an object's end.
	lastNoOpsKey = notesMark + " N"

	usualNaN32 = 0x7FC00000
	usualNaN64 = 0x7FF8 << 48
)

// habits are the markers that a file gives its lengths and integers, where they fit.
type habits struct{ lengths, integers byte }

// habitsOf goes by the first length. A poor guess only costs tags.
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

// holds reports whether an integer type has the value n.
func holds(marker byte, n int64) bool {
	if marker == 'U' {
		return n == int64(uint8(n))
	}
	unused := 64 - 8*widths[marker]
	return n == n<<unused>>unused
}

// widened returns marker if that holds n, and else the narrowest type that does.
func widened(marker byte, n int64) byte {
	for _, candidate := range [...]byte{marker, 'i', 'U', 'I', 'l'} {
		if holds(candidate, n) {
			return candidate
		}
	}
	return 'L'
}

func appendWidened(dst []byte, marker byte, n int64) []byte {
	marker = widened(marker, n)
	return appendBits(append(dst, marker), marker, uint64(n))
}
