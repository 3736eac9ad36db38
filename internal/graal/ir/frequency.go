// This file computes how often each block runs for one entry of the method, from the
// probabilities of the branches. A block's frequency is the sum over its incoming edges. A
// loop whose iteration is followed by another with probability p runs 1/(1-p) times. For
// example, if half of all calls enter a loop and p is 0.9, its header has the frequency 0.5 *
// 10 = 5.

package ir

import (
	"math"
	"slices"
)

const (
	// maxLoopDepth bounds the work, because an edge costs a step for each loop that it leaves.
	maxLoopDepth = 200
	// rarestExit is the probability of leaving a loop below which rounding errors dominate.
	rarestExit = 1e-13
)

// findFrequencies first computes how often each block runs in one iteration of its innermost
// loop, and then multiplies by the frequencies of the loops.
func (f *Flow) findFrequencies() {
	tooDeep := slices.ContainsFunc(f.Loops, func(l *Loop) bool { return l.Depth > maxLoopDepth })
	if tooDeep {
		f.note(TooDeep)
		for _, b := range f.Blocks {
			b.Frequency = math.NaN()
		}
		return
	}
	type inflow struct {
		from        *Block
		probability float64
	}
	forward := make([][]inflow, len(f.Blocks))
	back := map[*Loop][]inflow{}
	for _, b := range f.Blocks {
		for _, exit := range b.Exits {
			if exit.To.Index > b.Index {
				forward[exit.To.Index] = append(forward[exit.To.Index], inflow{b, exit.Probability})
			} else if exit.To.isHeader() && b.Reachable {
				back[exit.To.Loop] = append(back[exit.To.Loop], inflow{b, exit.Probability})
			}
		}
	}
	// sum adds up the frequencies of edges. Each loop that they leave must already have its repeats.
	sum := func(edges []inflow, within *Loop) (total float64) {
		for _, edge := range edges {
			frequency := edge.from.Frequency * edge.probability
			for l := edge.from.Loop; l != within && l != nil; l = l.Parent {
				frequency *= l.entries * l.iterations()
			}
			total += frequency
		}
		return total
	}
	var open *Loop
	closeUpTo := func(outer *Loop) {
		for ; open != outer && open != nil; open = open.Parent {
			open.repeats = sum(back[open], open)
		}
	}
	for _, b := range f.Blocks {
		around := b.Loop
		if b.isHeader() {
			around = b.Loop.Parent
		}
		closeUpTo(around)
		open = b.Loop
		b.Frequency = sum(forward[b.Index], around)
		if b.Index == 0 {
			b.Frequency = 1
		}
		if b.isHeader() {
			b.Loop.entries = b.Frequency
			b.Frequency = 1
		}
	}
	closeUpTo(nil)
	f.multiplyOut()
	f.findGuesses()
}

// iterations returns how often the header runs each time that the loop is entered, or NaN if
// the loop seems never to end.
func (l *Loop) iterations() float64 {
	if 1-l.repeats < rarestExit {
		return math.NaN()
	}
	return 1 / (1 - l.repeats)
}

// multiplyOut turns frequencies within one iteration into frequencies within the method.
func (f *Flow) multiplyOut() {
	for _, b := range f.Blocks {
		switch {
		case b.isHeader():
			b.Frequency = b.Loop.entries * b.Loop.iterations()
			if b.Loop.Parent != nil {
				b.Frequency *= b.Loop.Parent.Header.Frequency
			}
		case b.Loop != nil:
			b.Frequency *= b.Loop.Header.Frequency
		}
	}
	// Where a probability is missing, use the frequency that Graal dumped, if there is any.
	for _, b := range f.Blocks {
		if math.IsNaN(b.Frequency) {
			b.Frequency = b.First().Number("relativeFrequency")
		}
	}
}
