package lines

import (
	"bgvfs/codec/bgv"
	"bgvfs/internal/text/plain"
)

// stacks collects the positions of one file. Whole inlining stacks would make
// Truffle text many times its source, so a node's line has only a tag for its
// stack, and each frame is given once, at the end.
type stacks struct {
	used   []*bgv.Position
	frames map[uint64]struct{}
	guests map[bgv.Location]struct{}
	text   []byte
}

func (s *stacks) appendPosition(dst []byte, p *bgv.Position) []byte {
	s.used = append(s.used, p)
	dst = plain.AppendEscaped(dst, p.Text())
	for guest := range p.Guests() {
		dst = s.appendGuest(append(dst, ", "...), guest)
		break
	}
	return appendTag(append(dst, ' '), p)
}

func (s *stacks) appendGuest(dst []byte, guest *bgv.Location) []byte {
	s.text = guest.AppendText(s.text[:0])
	return plain.AppendEscaped(dst, s.text)
}

func appendTag(dst []byte, p *bgv.Position) []byte {
	tag := [13]byte{'@'}
	for i := range len(tag) - 1 {
		tag[i+1] = "0123456789abcdef"[p.Hash()>>(4*i)&15]
	}
	return append(dst, tag[:]...)
}

func (s *stacks) appendStacks(dst []byte) []byte {
	if s.frames == nil {
		s.frames = map[uint64]struct{}{}
		s.guests = map[bgv.Location]struct{}{}
	}
	for _, p := range s.used {
		for ; p != nil && addNew(s.frames, p.Hash()); p = p.Caller {
			dst = appendTag(append(dst, '#'), p)
			dst = plain.AppendEscaped(append(dst, '\t'), p.Text())
			if p.Caller != nil {
				dst = appendTag(append(dst, '\t'), p.Caller)
			}
			dst = append(dst, '\n')
		}
	}
	for _, p := range s.used {
		for guest := range p.Guests() {
			if addNew(s.guests, bgv.Location{URI: guest.URI, Language: guest.Language, Line: guest.Line}) {
				dst = append(s.appendGuest(append(dst, "#guest\t"...), guest), '\n')
			}
		}
	}
	return dst
}

func addNew[K comparable](set map[K]struct{}, key K) bool {
	before := len(set)
	set[key] = struct{}{}
	return len(set) > before
}

func (s *stacks) forgetStacks() {
	clear(s.used)
	s.used = s.used[:0]
	// Clearing a map costs its largest size so far.
	if len(s.frames) > 1<<10 {
		s.frames = nil
		s.guests = nil
	}
	clear(s.frames)
	clear(s.guests)
}
