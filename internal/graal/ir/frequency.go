package ir

import (
	"math"
	"slices"
)

const (
	// An edge costs a step for each loop that it leaves.
	maxLoopDepth = 200
	// rarestExit is about where rounding swamps the probability of leaving a loop.
	rarestExit = 1e-13
)

// findFrequencies follows the probabilities. It first works out how often each
// block runs in one iteration of its innermost loop, and then multiplies.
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
	// sum needs the loops that the edges leave to be closed.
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
}

// iterations is NaN for a loop that seems never to end.
func (l *Loop) iterations() float64 {
	if 1-l.repeats < rarestExit {
		return math.NaN()
	}
	return 1 / (1 - l.repeats)
}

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
	// Where the probabilities do not tell, Graal may have.
	for _, b := range f.Blocks {
		if math.IsNaN(b.Frequency) {
			b.Frequency = b.First().Number("relativeFrequency")
		}
	}
}
