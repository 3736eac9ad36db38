// This file builds the dominator tree. Block A dominates block B if every path from the entry
// to B goes through A. In reverse postorder, the immediate dominator of a block is the common
// dominator of its earlier predecessors. Each block also points to one distant ancestor, so
// that walking up the tree takes logarithmic time.

package ir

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
