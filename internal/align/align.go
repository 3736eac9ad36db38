// Package align pairs the items of two sequences, A and B, without changing their
// order. A [Matcher] first chooses anchors, which are pairs of items with equal
// keys. Each gap between anchors goes to the next matcher. What no matcher pairs is
// paired by position, as an item may have been changed in place, and the rest of
// the longer side of a gap stays unpaired:
//
//	A: parse inline  lower -     emit
//	B: parse inline2 lower sched emit
package align

import (
	"cmp"
	"slices"
)

// Pair holds a position in each sequence. An unpaired item has [None] for the other side.
type Pair struct{ A, B int }

// None is the position of an item that one sequence lacks.
const None = -1

// Matcher returns anchors at or after from, and before to. They rise on both sides.
type Matcher func(from, to Pair) []Pair

// Pairs aligns two sequences of the given lengths. Every position of each sequence
// is in exactly one pair, in order.
func Pairs(lengthA, lengthB int, matchers ...Matcher) []Pair {
	return appendPairs(nil, Pair{}, Pair{lengthA, lengthB}, matchers)
}

func appendPairs(pairs []Pair, from, to Pair, matchers []Matcher) []Pair {
	if len(matchers) == 0 || from.A == to.A || from.B == to.B {
		return appendByPosition(pairs, from, to)
	}
	for _, anchor := range matchers[0](from, to) {
		pairs = appendPairs(pairs, from, anchor, matchers[1:])
		pairs = append(pairs, anchor)
		from = anchor.plus(1)
	}
	return appendPairs(pairs, from, to, matchers[1:])
}

func (p Pair) plus(n int) Pair { return Pair{p.A + n, p.B + n} }

func (p Pair) isBefore(end Pair) bool { return p.A < end.A && p.B < end.B }

func appendByPosition(pairs []Pair, at, to Pair) []Pair {
	for ; at.isBefore(to); at = at.plus(1) {
		pairs = append(pairs, at)
	}
	for a := at.A; a < to.A; a++ {
		pairs = append(pairs, Pair{a, None})
	}
	for b := at.B; b < to.B; b++ {
		pairs = append(pairs, Pair{None, b})
	}
	return pairs
}

// positions returns the rising positions of each key in keys[from:to].
func positions[Key comparable](keys []Key, from, to int) map[Key][]int {
	all := map[Key][]int{}
	for i := from; i < to; i++ {
		all[keys[i]] = append(all[keys[i]], i)
	}
	return all
}

// Nearest suits keys that often repeat, such as the names of compiler phases. Its
// next anchor is always the pair of equal keys that skips the fewest items.
func Nearest[Key comparable](a, b []Key) Matcher {
	return func(from, to Pair) (anchors []Pair) {
		inB := positions(b, from.B, to.B)
		for {
			best := to
			for i := from.A; i < to.A && i+from.B < best.A+best.B; i++ {
				candidates := inB[a[i]]
				k, _ := slices.BinarySearch(candidates, from.B)
				if k < len(candidates) && i+candidates[k] < best.A+best.B {
					best = Pair{i, candidates[k]}
				}
			}
			if best == to {
				return anchors
			}
			anchors = append(anchors, best)
			from = best.plus(1)
		}
	}
}

// Longest suits keys that seldom repeat, such as hashes. It anchors the common head
// and tail. Between them it pairs the nth occurrence of a key in a with the nth in
// b, and keeps as many of those pairs as are in order on both sides.
func Longest[Key comparable](a, b []Key) Matcher {
	return func(from, to Pair) []Pair {
		var inPlace, head, middle, tail []Pair
		for at := from; at.isBefore(to); at = at.plus(1) {
			if a[at.A] == b[at.B] {
				inPlace = append(inPlace, at)
			}
		}
		for from.isBefore(to) && a[from.A] == b[from.B] {
			head = append(head, from)
			from = from.plus(1)
		}
		for from.isBefore(to) && a[to.A-1] == b[to.B-1] {
			to = to.plus(-1)
			tail = append(tail, to)
		}
		slices.Reverse(tail)

		inB := positions(b, from.B, to.B)
		for i := from.A; i < to.A; i++ {
			if candidates := inB[a[i]]; len(candidates) > 0 {
				middle = append(middle, Pair{i, candidates[0]})
				inB[a[i]] = candidates[1:]
			}
		}
		anchors := slices.Concat(head, longestRising(middle), tail)
		// Repeated keys can make the search find fewer anchors than plain position does.
		if len(inPlace) >= len(anchors) {
			return inPlace
		}
		return anchors
	}
}

// longestRising takes pairs in which A rises, and returns a longest subsequence in
// which B rises too. The method is patience sorting.
func longestRising(pairs []Pair) []Pair {
	// ends[n] is the index of the pair with the lowest B that ends a run of n+1 pairs.
	var ends []int
	previous := make([]int, len(pairs))
	for i, p := range pairs {
		length, _ := slices.BinarySearchFunc(ends, p.B, func(end, b int) int { return cmp.Compare(pairs[end].B, b) })
		if length > 0 {
			previous[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	if len(ends) == 0 {
		return nil
	}
	run := make([]Pair, len(ends))
	at := ends[len(ends)-1]
	for i := range slices.Backward(run) {
		run[i] = pairs[at]
		at = previous[at]
	}
	return run
}
