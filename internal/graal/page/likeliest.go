// This file finds the likeliest way from a graph's entry to a return, which the page marks. One
// pass over the blocks in the order of the program keeps the likeliest way into each.
//
// Each trip round a loop is another chance to take a given exit, so a way that enters a loop is
// multiplied by the number of trips. Otherwise a rare early return would beat every long loop. The
// way also goes once round each loop that it enters, as the loop's body is where the time goes.
//
// With a profile, the way through the most samples wins, and the compiler's probabilities decide only
// between ways with equally many. A way that passes through a loop has all of the loop's samples.

package page

import (
	"cmp"
	"math"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/lists"
)

type blockEdge struct{ from, to *listing.Block }

// way is a set of blocks, and of the edges that join them.
type way struct {
	blocks map[*listing.Block]bool
	edges  map[blockEdge]bool
}

// arrival is the end of a way. It holds the logarithm of the way's probability, because the
// probability of a long way is too small for a float.
type arrival struct {
	from       *listing.Block
	samples    int
	likelihood float64
}

func (a arrival) beats(other arrival) bool {
	return cmp.Or(a.samples-other.samples, cmp.Compare(a.likelihood, other.likelihood)) > 0
}

// arrivals holds the best way to each block.
type arrivals map[*listing.Block]arrival

func (best arrivals) offer(to *listing.Block, offered arrival) {
	if earlier, exists := best[to]; !exists || offered.beats(earlier) {
		best[to] = offered
	}
}

// wayFinder finds the best way to each block from above, and to each loop's header by a back edge.
type wayFinder struct {
	samplesIn         func(*listing.Block) int
	isMeasured        bool
	forward, backward arrivals
	// entering has how often each block is entered from above.
	entering map[*listing.Block]float64
	// afterLoop has the samples of a way that has passed through each loop.
	afterLoop map[*ir.Loop]int
}

// likeliestWay is empty if there are no samples, and no way to a return has a known probability above zero.
func likeliestWay(blocks []*listing.Block, samplesIn func(*listing.Block) int) way {
	found := way{map[*listing.Block]bool{}, map[blockEdge]bool{}}
	if blocks[0].Flow == nil {
		return found
	}
	f := wayFinder{samplesIn, lists.Sum(blocks, samplesIn) > 0, arrivals{blocks[0]: {}}, arrivals{}, map[*listing.Block]float64{}, map[*ir.Loop]int{}}
	for _, b := range blocks {
		f.noteInLoops(b)
	}
	for _, b := range blocks {
		f.goOnFrom(b)
	}
	for pending := []*listing.Block{f.endAmong(blocks)}; len(pending) > 0; pending = pending[1:] {
		b := pending[0]
		if b == nil || found.blocks[b] {
			continue
		}
		found.blocks[b] = true
		for _, from := range []*listing.Block{f.forward[b].from, f.backward[b].from} {
			found.edges[blockEdge{from, b}] = true
			pending = append(pending, from)
		}
	}
	return found
}

func (f *wayFinder) noteInLoops(b *listing.Block) {
	samples := f.samplesIn(b)
	for loop := b.Flow[0].Loop; loop != nil && samples > 0; loop = loop.Parent {
		f.afterLoop[loop] += samples
	}
}

// endAmong returns the best return. With samples the way may end elsewhere, as it does in a loop
// that only a deoptimization leaves.
func (f *wayFinder) endAmong(blocks []*listing.Block) *listing.Block {
	var bestReturn, bestOfAll *listing.Block
	for _, b := range blocks {
		reached, isReached := f.forward[b]
		if isReached && b.Last().Last().IsReturn() && (bestReturn == nil || reached.beats(f.forward[bestReturn])) {
			bestReturn = b
		}
		if reached.samples > f.forward[bestOfAll].samples {
			bestOfAll = b
		}
	}
	if f.forward[bestOfAll].samples > f.forward[bestReturn].samples {
		return bestOfAll
	}
	return bestReturn
}

// goOnFrom adds a block to the best way into it, and offers that way to its successors.
func (f *wayFinder) goOnFrom(b *listing.Block) {
	reached, isReached := f.forward[b]
	if !isReached {
		return
	}
	first := b.Flow[0]
	if b.IsLoopHeader() {
		f.afterLoop[first.Loop] += reached.samples
		if trips := first.Frequency / f.entering[b]; known(trips) != nil && trips > 1 {
			reached.likelihood += math.Log(trips)
		}
	}
	reached.samples += f.samplesIn(b)
	f.forward[b] = reached
	for _, e := range b.Exits {
		next := arrival{b, reached.samples, math.Inf(-1)}
		if e.Probability > 0 {
			next.likelihood = reached.likelihood + math.Log(e.Probability)
		} else if !f.isMeasured {
			continue
		}
		for loop := first.Loop; loop != nil && !loop.Holds(e.To.Flow[0]); loop = loop.Parent {
			next.samples = f.afterLoop[loop]
		}
		if e.To.Flow[0].Index <= first.Index {
			f.backward.offer(e.To, next)
		} else {
			f.forward.offer(e.To, next)
			f.entering[e.To] += first.Frequency * e.Probability
		}
	}
}
