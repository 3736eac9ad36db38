package ir

import (
	"slices"

	"bgvfs/internal/lists"
)

// This part builds the dominator tree. Block A dominates block B if every path from the entry
// to B goes through A. In reverse postorder, the immediate dominator of a block is the common
// dominator of its earlier predecessors. Each block also points to one distant ancestor, so
// that walking up the tree takes logarithmic time.

// findDominators sets the dominator of each block. The blocks must be in reverse postorder.
// One pass is exact if every backward edge leads to a dominator of its source. Otherwise the
// flow is marked Irreducible.
func (f *Flow) findDominators() {
	for _, b := range f.Blocks {
		var dominator *Block
		for _, from := range b.Predecessors {
			if from.Index < b.Index && from.Reachable == b.Reachable {
				dominator = commonDominator(dominator, from)
			}
		}
		b.setDominator(dominator)
	}
	for _, b := range f.Blocks {
		for _, exit := range b.Exits {
			if b.Reachable && exit.To.Index <= b.Index && !exit.To.Dominates(b) {
				f.note(Irreducible)
			}
		}
	}
}

// setDominator also sets a jump pointer, as in Myers' random-access stacks, with
// which any dominator is reached in a logarithmic number of steps.
func (b *Block) setDominator(d *Block) {
	b.Dominator = d
	if d == nil {
		b.jump = b
		return
	}
	b.level = d.level + 1
	b.jump = d
	if d.level-d.jump.level == d.jump.level-d.jump.jump.level {
		b.jump = d.jump.jump
	}
}

// dominatorAt returns the ancestor of b at a depth of the dominator tree, or b if it is no
// deeper.
func (b *Block) dominatorAt(level int) *Block {
	for b.level > level {
		if b.jump.level >= level {
			b = b.jump
		} else {
			b = b.Dominator
		}
	}
	return b
}

// Dominates reports whether every way to other leads through b.
func (b *Block) Dominates(other *Block) bool { return other.dominatorAt(b.level) == b }

// commonDominator returns the last block that dominates both. Either may be nil.
// Of blocks that have different entries, it returns the earlier.
func commonDominator(first, second *Block) *Block {
	if first == nil {
		return second
	}
	if second == nil {
		return first
	}
	a := first.dominatorAt(second.level)
	b := second.dominatorAt(first.level)
	for a != b {
		switch {
		case a.Dominator == nil && first.Index < second.Index:
			return first
		case a.Dominator == nil:
			return second
		case a.jump != b.jump:
			a, b = a.jump, b.jump
		default:
			a, b = a.Dominator, b.Dominator
		}
	}
	return a
}

// This part finds natural loops. A block is a loop's header if it dominates one of its
// predecessors. The loop's body is all that is reached by walking backwards from those
// predecessors to the header. Headers are taken from last to first, so an inner loop is
// complete before its outer loop, whose walk steps over it as a whole.

// Loop is a natural loop, with the deoptimizations that branch off it.
type Loop struct {
	Header *Block
	Parent *Loop
	Depth  int // 1 for an outermost loop

	end       int   // the index of the first block after those of the loop
	outermost *Loop // known so far, while loops are being found
	// entries is how often it is entered in an iteration of its parent, and
	// repeats the probability that an iteration is followed by another.
	entries, repeats float64
}

// Holds reports whether a block is in the loop, or in a loop within it.
func (l *Loop) Holds(b *Block) bool { return b != nil && l.Header.Index <= b.Index && b.Index < l.end }

// findLoops gives each block its innermost loop, and then reorders the blocks so that those of
// a loop are adjacent.
func (f *Flow) findLoops() {
	for _, header := range slices.Backward(f.Blocks) {
		if ends := lists.Where(header.Predecessors, header.Dominates); len(ends) > 0 {
			header.Loop = &Loop{Header: header}
			header.Loop.gather(ends)
		}
	}
	for _, b := range f.Blocks {
		if b.IsHeader() {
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

// IsHeader reports whether the block starts a loop.
func (b *Block) IsHeader() bool { return b.Loop != nil && b.Loop.Header == b }

// loopAround returns the innermost loop that b is in, but does not start.
func (b *Block) loopAround() *Loop {
	if b.IsHeader() {
		return b.Loop.Parent
	}
	return b.Loop
}

// gather adds to l every block on a path from its header to one of the blocks in work.
func (l *Loop) gather(work []*Block) {
	for len(work) > 0 {
		b := lists.Pop(&work)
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
	contents := lists.Group(f.Blocks, (*Block).loopAround) // an inner loop's header stands for all of it
	f.Blocks = f.Blocks[:0]
	var add func(*Loop)
	add = func(l *Loop) {
		for _, b := range contents[l] {
			b.Index = len(f.Blocks)
			f.Blocks = append(f.Blocks, b)
			if b.IsHeader() {
				f.Loops = append(f.Loops, b.Loop)
				add(b.Loop)
				b.Loop.end = len(f.Blocks)
			}
		}
	}
	add(nil)
}
