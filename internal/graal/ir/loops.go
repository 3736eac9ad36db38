// This file finds natural loops. A block is a loop's header if it dominates one of its
// predecessors. The loop's body is all that is reached by walking backwards from those
// predecessors to the header. Headers are taken from last to first, so an inner loop is
// complete before its outer loop, whose walk steps over it as a whole.

package ir

import "slices"

// Loop is a natural loop, with the deoptimizations that branch off it.
type Loop struct {
	Header *Block
	Parent *Loop
	Depth  int // 1 for an outermost loop

	outermost *Loop // known so far, while loops are being found
	// entries is how often it is entered in an iteration of its parent, and
	// repeats the probability that an iteration is followed by another.
	entries, repeats float64
}

// findLoops gives each block its innermost loop, and then reorders the blocks so that those of
// a loop are adjacent.
func (f *Flow) findLoops() {
	for _, header := range slices.Backward(f.Blocks) {
		var ends []*Block
		for _, from := range header.Predecessors {
			if header.Dominates(from) {
				ends = append(ends, from)
			}
		}
		if len(ends) > 0 {
			header.Loop = &Loop{Header: header}
			header.Loop.gather(ends)
		}
	}
	for _, b := range f.Blocks {
		if b.isHeader() {
			b.Loop.Depth = 1
			if b.Loop.Parent != nil {
				b.Loop.Depth += b.Loop.Parent.Depth
			}
		}
		if b.Last().IsDeopt() && len(b.Exits) == 0 && len(b.Predecessors) == 1 && !b.First().IsLoopExit() {
			b.Loop = b.Predecessors[0].Loop
		}
	}
	f.keepLoopsTogether()
}

func (b *Block) isHeader() bool { return b.Loop != nil && b.Loop.Header == b }

// gather adds to l every block on a path from its header to one of the blocks in work.
func (l *Loop) gather(work []*Block) {
	for len(work) > 0 {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		if !l.Header.Dominates(b) {
			continue
		}
		if b.Loop == nil {
			b.Loop = l
			work = append(work, b.Predecessors...)
		} else if inner := b.Loop.root(); inner != l {
			inner.Parent = l
			inner.outermost = l
			work = append(work, inner.Header.Predecessors...)
		}
	}
}

// root returns the outermost loop that is so far known to contain l, and shortens the path to
// it.
func (l *Loop) root() *Loop {
	if l.outermost == nil {
		return l
	}
	l.outermost = l.outermost.root()
	return l.outermost
}

func (f *Flow) keepLoopsTogether() {
	contents := map[*Loop][]*Block{} // an inner loop's header stands for all of it
	for _, b := range f.Blocks {
		around := b.Loop
		if b.isHeader() {
			around = b.Loop.Parent
		}
		contents[around] = append(contents[around], b)
	}
	f.Blocks = f.Blocks[:0]
	var add func(*Loop)
	add = func(l *Loop) {
		for _, b := range contents[l] {
			b.Index = len(f.Blocks)
			f.Blocks = append(f.Blocks, b)
			if b.isHeader() {
				f.Loops = append(f.Loops, b.Loop)
				add(b.Loop)
			}
		}
	}
	add(nil)
}
