package grep

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const wordAnchors = syntax.EmptyBeginLine | syntax.EmptyEndLine | syntax.EmptyWordBoundary | syntax.EmptyNoWordBoundary

// wordMatcher matches a pattern that has \<, \>, \b or \B. Go's matcher lacks the first
// two, and counts only ASCII as part of a word. wordMatcher runs Go's compiled program as
// a nondeterministic automaton: for each character, it follows every instruction that can
// be reached, and decides the anchors from the characters on either side.
type wordMatcher struct{ *syntax.Prog }

func hasWordAnchors(program *syntax.Prog) bool {
	return slices.ContainsFunc(program.Inst, func(inst syntax.Inst) bool {
		return inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&wordAnchors != 0
	})
}

// edge stands for the missing character before the start of a line, and after its end.
const edge = -1

func (m wordMatcher) match(line []byte) bool {
	reachedAt := make([]int, len(m.Inst))
	var states, following []uint32
	before := rune(edge)
	for step := 1; ; step++ {
		r, size := utf8.DecodeRune(line)
		if size == 0 {
			r = edge
		}
		anchors := anchorsBetween(before, r)
		states = append(states, uint32(m.Start))
		for i := 0; i < len(states); i++ {
			if reachedAt[states[i]] == step {
				continue
			}
			reachedAt[states[i]] = step
			switch inst := &m.Inst[states[i]]; inst.Op {
			case syntax.InstMatch:
				return true
			case syntax.InstFail:
			case syntax.InstAlt, syntax.InstAltMatch:
				states = append(states, inst.Out, inst.Arg)
			case syntax.InstNop, syntax.InstCapture:
				states = append(states, inst.Out)
			case syntax.InstEmptyWidth:
				if syntax.EmptyOp(inst.Arg)&^anchors == 0 {
					states = append(states, inst.Out)
				}
			default:
				if inst.MatchRune(r) {
					following = append(following, inst.Out)
				}
			}
		}
		if r == edge {
			return false
		}
		states, following = following, states[:0]
		line = line[size:]
		before = r
	}
}

func anchorsBetween(before, after rune) (anchors syntax.EmptyOp) {
	if before == edge {
		anchors |= syntax.EmptyBeginText
	}
	if after == edge {
		anchors |= syntax.EmptyEndText
	}
	switch {
	case inWord(before) == inWord(after):
		return anchors | syntax.EmptyNoWordBoundary
	case inWord(after):
		return anchors | syntax.EmptyWordBoundary | syntax.EmptyBeginLine
	}
	return anchors | syntax.EmptyWordBoundary | syntax.EmptyEndLine
}

func inWord(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || r > unicode.MaxASCII && unicode.Is(unicode.Nl, r)
}
