package ir

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
)

// This part reads the probabilities of branches. Older releases of Graal dump them as
// properties of their own, and newer releases within the text of "profileData".

// exceptionProbability is what Graal assumes of an exception edge.
const exceptionProbability = 1e-5

// IsBranch reports whether n chooses between successors by a value.
func (n *Node) IsBranch() bool { return MayBranch(n.ShortClass()) }

// IsSwitch reports whether n chooses a successor by a number or a type.
func (n *Node) IsSwitch() bool { return n.classEndsWith("Switch") }

// IsTypeSwitch reports whether n chooses a successor by a type.
func (n *Node) IsTypeSwitch() bool { return n.Is("TypeSwitch") }

// Probability returns how often an If takes its true successor, if that is known.
func (n *Node) Probability() (float64, bool) {
	text := n.Text("trueSuccessorProbability")
	if text == "" {
		_, text, _ = strings.Cut(n.Text("profileData"), "designatedSuccessorProbability: ")
	}
	p, err := strconv.ParseFloat(text, 64)
	return p, err == nil
}

// Case is a key of a switch.
type Case struct {
	Key         string // a number, a type, or "default"
	Successor   int    // the index of the successor that the key leads to
	Probability float64
}

// Cases returns the keys of a switch in order, or nothing if the dump lacks them.
// A probability that the dump lacks is NaN.
func (n *Node) Cases() (cases []Case) {
	successors, _ := n.Props.Get("keySuccessors").(bgv.Ints)
	if len(successors) == 0 {
		return nil
	}
	keys := n.shortItems("keys")
	if len(keys)+1 != len(successors) {
		return nil
	}
	keys = append(keys, "default")
	probabilities := n.keyProbabilities()
	for i, key := range keys {
		c := Case{key, int(successors[i]), math.NaN()}
		if len(probabilities) == len(keys) {
			c.Probability = probabilities[i]
		}
		cases = append(cases, c)
	}
	return cases
}

func (n *Node) keyProbabilities() []float64 {
	if probabilities, ok := n.Props.Get("keyProbabilities").(bgv.Doubles); ok {
		return probabilities
	}
	_, list, _ := strings.Cut(n.Text("profileData"), "keyProbabilities: [")
	return numbersIn(strings.TrimSuffix(list, "]"), func(text string) (float64, error) { return strconv.ParseFloat(text, 64) })
}

// certain is the list of probabilities of a node that has at most one way out.
var certain = []float64{1}

// probabilities returns the probability that n takes each of its control edges. An unknown
// probability is NaN.
func (n *Node) probabilities(edges []controlEdge) []float64 {
	if len(edges) <= 1 {
		return certain
	}
	bySlot := map[int]float64{}
	for _, c := range n.Cases() {
		bySlot[c.Successor] += c.Probability
	}
	taken, known := n.Probability()
	switch {
	case known:
	case edges[0].port == "overflowSuccessor" || edges[1].port == "overflowSuccessor":
		taken = 1
	case edges[0].port == "exceptionEdge" || edges[1].port == "exceptionEdge":
		taken = 1 - exceptionProbability
	default:
		taken = math.NaN()
	}
	all := make([]float64, len(edges))
	for i, edge := range edges {
		switch {
		case edge.port == "trueSuccessor" || edge.port == "next":
			all[i] = taken
		case len(bySlot) > 0:
			all[i] = bySlot[edge.slot]
		default:
			all[i] = 1 - taken
		}
	}
	return all
}

// This part computes how often each block runs for one entry of the method, from the
// probabilities of the branches. A block's frequency is the sum over its incoming edges. A
// loop whose iteration is followed by another with probability p runs 1/(1-p) times. For
// example, if half of all calls enter a loop and p is 0.9, its header has the frequency 0.5 *
// 10 = 5.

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
			} else if exit.To.IsHeader() && b.Reachable {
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
		around := b.loopAround()
		closeUpTo(around)
		open = b.Loop
		b.Frequency = sum(forward[b.Index], around)
		if b.Index == 0 {
			b.Frequency = 1
		}
		if b.IsHeader() {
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
		case b.IsHeader():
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

// Heat says how often a node runs. A figure that is not known is NaN.
type Heat struct {
	// Frequency counts the runs for each entry of the method, to three significant digits. Rows and
	// queries share the rounding, so that a frequency copied from a row finds that row's node.
	Frequency float64
	// Depth is how many loops the node is in.
	Depth float64
	// IsGuess says that Frequency is known, but rests on a probability which was not measured.
	IsGuess bool
}

// Heat returns how often n runs.
func (n *Node) Heat() Heat {
	unknown := Heat{Frequency: math.NaN(), Depth: math.NaN()}
	flow := n.graph.Flow()
	// A virtual object never runs.
	if n.IsVirtual() || !flow.HasStart() || slices.Contains(flow.Faults, Irreducible) {
		return unknown
	}
	b := n.WorkBlock()
	if b == nil || !b.Reachable {
		return unknown
	}
	frequency := rounded(b.Frequency)
	return Heat{frequency, float64(b.Depth()), b.IsGuess && !math.IsNaN(frequency)}
}

// rounded uses strconv because scaling by a power of ten would not round exactly.
func rounded(frequency float64) float64 {
	if math.IsInf(frequency, 0) {
		return math.NaN()
	}
	short, _ := strconv.ParseFloat(strconv.FormatFloat(frequency, 'e', 2, 64), 64)
	return short
}

// This part finds the blocks whose frequency is a guess, because it rests on a probability that
// nothing measured. Nearly every lowered graph has such branches, so the mark must not spread to
// all that follows them:
//
//   - A block that runs about as often as its dominator is a guess only if the dominator is.
//     This covers the usual side of a check, and the place where the sides of a branch meet again.
//   - Any other block is a guess if a notable share of what enters it is guessed.
//   - A loop is a guess if a notable share of what leaves it is guessed, because its exits decide
//     how often it repeats.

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
			for l := b.Loop; l != nil && !l.Holds(exit.To); l = l.Parent {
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
	for d != nil && d.Loop != nil && !d.Loop.Holds(b) {
		d = d.Loop.Header.Dominator
	}
	return d
}
