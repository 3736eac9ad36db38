// This file finds the blocks whose frequency is a guess, because it rests on a probability that
// nothing measured. Nearly every lowered graph has such branches, so the mark must not spread to
// all that follows them:
//
//   - A block that runs about as often as its dominator is a guess only if the dominator is.
//     This covers the usual side of a check, and the place where the sides of a branch meet again.
//   - Any other block is a guess if a notable share of what enters it is guessed.
//   - A loop is a guess if a notable share of what leaves it is guessed, because its exits decide
//     how often it repeats.

package ir

import (
	"slices"
	"strings"
)

const (
	// nearlyAlways is a little below 0.99, the probability that Graal injects for a fast path.
	nearlyAlways = 0.98
	// notableShare is how much of a frequency must be guessed for the whole to count as a guess.
	notableShare = 0.1
)

// guessesProbabilities reports whether the probabilities of the split n were not measured. Older
// releases do not say where a probability came from, and their branches do not count.
func (n *Node) guessesProbabilities() bool {
	if !n.IsBranch() {
		// The probabilities of an exception and of an overflow are constants.
		return true
	}
	source, _, _ := strings.Cut(n.Text("profileData"), " ")
	return source == "INJECTED" || source == "UNKNOWN" || source == "INFERRED"
}

// traffic is a sum of the frequencies of edges.
type traffic struct{ total, guessed float64 }

func (t *traffic) add(frequency float64, isGuess bool) {
	t.total += frequency
	if isGuess {
		t.guessed += frequency
	}
}

func (t *traffic) isGuess() bool { return t.guessed > notableShare*t.total }

// findGuesses marks the blocks twice, because a loop's header comes before the exits that decide
// whether it is a guess.
func (f *Flow) findGuesses() {
	guessedSplits := make([]bool, len(f.Blocks))
	for i, b := range f.Blocks {
		guessedSplits[i] = len(b.Exits) > 1 && b.Last().guessesProbabilities()
	}
	if !slices.Contains(guessedSplits, true) {
		return
	}
	leaving := make([]traffic, len(f.Blocks)) // by the index of a loop's header
	f.markGuesses(guessedSplits, leaving)
	if len(f.Loops) == 0 {
		return
	}
	for i, b := range f.Blocks {
		for _, exit := range b.Exits {
			for l := b.Loop; l != nil && !l.Encloses(exit.To.Loop); l = l.Parent {
				leaving[l.Header.Index].add(b.Frequency*exit.Probability, b.IsGuess || guessedSplits[i])
			}
		}
	}
	f.markGuesses(guessedSplits, leaving)
}

func (f *Flow) markGuesses(guessedSplits []bool, leaving []traffic) {
	entering := make([]traffic, len(f.Blocks))
	for i, b := range f.Blocks {
		// Back edges have not been added yet, so a header is judged by the entries of its loop.
		b.IsGuess = entering[i].isGuess()
		if d := b.dominatorOutsideFinishedLoops(); d != nil && d.Frequency > 0 && entering[i].total >= nearlyAlways*d.Frequency {
			b.IsGuess = d.IsGuess
		}
		b.IsGuess = b.IsGuess || leaving[i].isGuess()
		for _, exit := range b.Exits {
			isGuess := b.IsGuess || guessedSplits[i] && exit.Probability < nearlyAlways
			entering[exit.To.Index].add(b.Frequency*exit.Probability, isGuess)
		}
	}
}

// dominatorOutsideFinishedLoops returns the nearest dominator of b that is in no loop which
// control has left on its way to b.
func (b *Block) dominatorOutsideFinishedLoops() *Block {
	d := b.Dominator
	for d != nil && d.Loop != nil && !d.Loop.Encloses(b.Loop) {
		d = d.Loop.Header.Dominator
	}
	return d
}

// Encloses reports whether inner is the loop itself, or a loop within it. It is false for nil.
func (l *Loop) Encloses(inner *Loop) bool {
	for inner != nil && inner.Depth > l.Depth {
		inner = inner.Parent
	}
	return inner == l
}
