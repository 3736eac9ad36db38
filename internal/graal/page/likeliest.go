// This file finds the likeliest way from a graph's entry to a return, which the page marks. One
// pass over the blocks in the order of the program keeps the likeliest way into each.
//
// Each trip round a loop is another chance to take a given exit, so a way that enters a loop is
// multiplied by the number of trips. Otherwise a rare early return would beat every long loop. The
// way also goes once round each loop that it enters, as the loop's body is where the time goes.

package page

import (
	"math"

	"bgvfs/internal/graal/listing"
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
	likelihood float64
}

// arrivals holds the likeliest way to each block.
type arrivals map[*listing.Block]arrival

func (best arrivals) offer(to *listing.Block, offered arrival) {
	if earlier, exists := best[to]; !exists || offered.likelihood > earlier.likelihood {
		best[to] = offered
	}
}

// likeliestWay is empty if no way to a return has a known probability above zero.
func likeliestWay(blocks []*listing.Block) way {
	found := way{map[*listing.Block]bool{}, map[blockEdge]bool{}}
	if blocks[0].Flow == nil {
		return found
	}
	forward, backward := likeliestArrivals(blocks)
	var end *listing.Block
	for _, b := range blocks {
		reached, isReached := forward[b]
		if isReached && b.Last().Last().IsReturn() && (end == nil || reached.likelihood > forward[end].likelihood) {
			end = b
		}
	}
	for pending := []*listing.Block{end}; len(pending) > 0; pending = pending[1:] {
		b := pending[0]
		if b == nil || found.blocks[b] {
			continue
		}
		found.blocks[b] = true
		for _, from := range []*listing.Block{forward[b].from, backward[b].from} {
			found.edges[blockEdge{from, b}] = true
			pending = append(pending, from)
		}
	}
	return found
}

// likeliestArrivals returns the likeliest way to each block from above, and to each loop's header
// by a back edge.
func likeliestArrivals(blocks []*listing.Block) (forward, backward arrivals) {
	forward = arrivals{blocks[0]: {}}
	backward = arrivals{}
	entering := map[*listing.Block]float64{}
	for _, b := range blocks {
		reached, isReached := forward[b]
		if !isReached {
			continue
		}
		first := b.Flow[0]
		if trips := first.Frequency / entering[b]; b.IsLoopHeader() && known(trips) != nil && trips > 1 {
			reached.likelihood += math.Log(trips)
			forward[b] = reached
		}
		for _, e := range b.Exits {
			if e.Probability <= 0 || math.IsNaN(e.Probability) {
				continue
			}
			next := arrival{b, reached.likelihood + math.Log(e.Probability)}
			if e.To.Flow[0].Index <= first.Index {
				backward.offer(e.To, next)
			} else {
				forward.offer(e.To, next)
				entering[e.To] += first.Frequency * e.Probability
			}
		}
	}
	return forward, backward
}
