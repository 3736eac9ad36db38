package ubjson

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"bgvfs/codec"
	"bgvfs/internal/ubjtype"
)

// UBJSON's Drafts 8 and 9, and BJData, look like Draft 12 but have other widths or
// another byte order, so the scan sees them as damaged. When a scan finds damage, this
// file tries the start of the file against each of those grammars. If one fits, the
// error names that format and says how to convert it.

// headSize is how many bytes at the start of a file are examined to tell its dialect
// and its habits (see exact.go).
const headSize = 4096

// relative is a format that looks like Draft 12 and is not.
type relative struct {
	refusal      error
	widths       map[byte]int // of the scalars of a fixed size
	integers     string
	littleEndian bool
	markedKeys   bool // a key has a type marker, as a value does
	counts       bool // $ and #
	// sized maps each Draft 8 marker that is followed by a length to the width of that
	// length in bytes.
	sized map[byte]int
}

const olderDraftAdvice = `, and bgvfs reads Draft 12: turn it into JSON with the library that wrote it, or with Python's simpleubjson`

var relatives = []relative{{
	refusal: errors.New("this is UBJSON Draft 8" + olderDraftAdvice),
	widths:  map[byte]int{'Z': 0, 'N': 0, 'T': 0, 'F': 0, 'B': 1, 'i': 2, 'I': 4, 'L': 8, 'd': 4, 'D': 8},
	sized:   map[byte]int{'s': 1, 'h': 1, 'a': 1, 'o': 1, 'S': 4, 'H': 4, 'A': 4, 'O': 4},
}, {
	refusal:    errors.New("this is UBJSON Draft 9" + olderDraftAdvice),
	widths:     map[byte]int{'Z': 0, 'N': 0, 'T': 0, 'F': 0, 'i': 1, 'U': 1, 'C': 1, 'I': 2, 'l': 4, 'L': 8, 'd': 4, 'D': 8},
	integers:   "iUIlL",
	markedKeys: true,
}, {
	refusal:      errBJData,
	widths:       bjdataWidths,
	integers:     "iUIulmLM",
	littleEndian: true,
	counts:       true,
}, {
	refusal:  errBJData, // its first draft is big-endian
	widths:   bjdataWidths,
	integers: "iUIulmLM",
	counts:   true,
}}

var errBJData = errors.New("this is BJData, not UBJSON: turn it into JSON with the library that wrote it, or with Python's bjdata")

var bjdataWidths = map[byte]int{
	'Z': 0, 'N': 0, 'T': 0, 'F': 0, 'i': 1, 'U': 1, 'C': 1, 'B': 1, 'I': 2, 'u': 2, 'h': 2, 'l': 4, 'm': 4, 'd': 4, 'L': 8, 'M': 8, 'D': 8,
}

// refuseRelative returns an error that names the related format of a damaged file,
// given the file's head. It returns nil if no such format fits, so that the file is
// shown as damaged Draft 12.
func refuseRelative(head []byte, damage *codec.Damage) error {
	goesOn := len(head) == headSize
	if goesOn && (damage.Truncated || damage.Offset > headSize/2) {
		return nil // too little would be left to check
	}
	if len(head) == 0 || strings.IndexByte("[{aAoO", head[0]) < 0 {
		return nil
	}
	if bytes.HasPrefix(head, []byte("{L\x00")) {
		return nil // XGBoost's, in which one wrong marker can pass for big-endian BJData
	}
	for _, r := range relatives {
		p := probe{relative: r, rest: head}
		whole := p.value() && len(bytes.Trim(p.rest, whiteSpace)) == 0
		if whole || goesOn && p.ranOut && p.plausible {
			return r.refusal
		}
	}
	return nil
}

// probe parses a file's head by the grammar of a relative. Each method reports whether
// the bytes fit.
type probe struct {
	relative
	rest   []byte
	ranOut bool
	// plausible is set once a length has a byte that does not occur in text. Plain text
	// can otherwise pass for Draft 8.
	plausible bool
}

func (p *probe) take(n int64) ([]byte, bool) {
	if n > int64(len(p.rest)) {
		p.ranOut = true
		return nil, false
	}
	taken := p.rest[:n]
	p.rest = p.rest[n:]
	return taken, true
}

func (p *probe) accept(marker byte) bool {
	if len(p.rest) == 0 || p.rest[0] != marker {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *probe) value() bool {
	marker, ok := p.take(1)
	return ok && p.payload(marker[0])
}

func (p *probe) payload(marker byte) bool {
	width, fixed := p.widths[marker]
	switch {
	case fixed:
		_, ok := p.take(int64(width))
		return ok
	case p.sized != nil:
		return p.sized[marker] > 0 && p.sizedPayload(marker)
	case marker == 'S' || marker == 'H':
		return p.text()
	}
	return ubjtype.IsContainer(marker) && p.container(marker)
}

// A probe refuses a length of maxPlausible or more, because such a length more likely
// means that the file is not in the format being tried.
const maxPlausible = 1 << 28

func (p *probe) number(width int) (n int64, ok bool) {
	taken, ok := p.take(int64(width))
	digits := slices.Clone(taken)
	if p.littleEndian {
		slices.Reverse(digits)
	}
	for _, digit := range digits {
		n = n<<8 | int64(digit)
		p.plausible = p.plausible || digit < '\t' || digit == 0xFF
	}
	return n, ok && n >= 0 && n < maxPlausible
}

func (p *probe) length() (int64, bool) {
	marker, ok := p.take(1)
	if !ok || strings.IndexByte(p.integers, marker[0]) < 0 {
		return 0, false
	}
	return p.number(p.widths[marker[0]])
}

func (p *probe) text() bool {
	n, ok := p.length()
	if ok {
		_, ok = p.take(n)
	}
	return ok
}

func (p *probe) sizedPayload(marker byte) bool {
	const streamed = 0xFF // a count that leaves the end to an E
	n, ok := p.number(p.sized[marker])
	switch {
	case !ok:
	case strings.IndexByte("sShH", marker) >= 0:
		_, ok = p.take(n)
	case n == streamed && p.sized[marker] == 1:
		for ok && !p.accept('E') {
			ok = p.value()
		}
	default:
		if marker == 'o' || marker == 'O' {
			n *= 2
		}
		for ; ok && n > 0; n-- {
			ok = p.value()
		}
	}
	return ok
}

func (p *probe) container(marker byte) bool {
	var element byte
	if p.counts && p.accept('$') {
		taken, ok := p.take(1)
		if !ok || p.widths[taken[0]] == 0 {
			return false
		}
		element = taken[0]
	}
	ok := true
	if p.counts && p.accept('#') {
		var n int64
		for n, ok = p.count(); ok && n > 0; n-- {
			ok = p.member(marker, element)
		}
		return ok
	}
	for ok && !p.accept(marker+2) {
		ok = p.member(marker, 0)
	}
	return ok && element == 0
}

// count reads the number of a container's elements. For a BJData matrix it reads the
// dimensions, and returns their product.
func (p *probe) count() (n int64, ok bool) {
	if !p.accept('[') {
		return p.length()
	}
	next := p.length
	if p.accept('$') {
		marker, ok := p.take(1)
		if !ok || strings.IndexByte(p.integers, marker[0]) < 0 {
			return 0, false
		}
		next = func() (int64, bool) { return p.number(p.widths[marker[0]]) }
	}
	left := int64(uncounted)
	ok = true
	if p.accept('#') {
		left, ok = p.length()
	}
	for n = 1; ok && left != 0 && (left > 0 || !p.accept(']')); left-- {
		var size int64
		size, ok = next()
		n = min(n*size, maxPlausible)
	}
	return n, ok
}

func (p *probe) member(container, element byte) bool {
	if container == '{' && !p.key() {
		return false
	}
	if element != 0 {
		return p.payload(element)
	}
	return p.value()
}

func (p *probe) key() bool {
	if !p.markedKeys {
		return p.text()
	}
	marker, ok := p.take(1)
	return ok && (marker[0] == 'S' || marker[0] == 'C') && p.payload(marker[0])
}
