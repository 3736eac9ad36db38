package modeldiff

import (
	"cmp"
	"slices"
)

// pair is a tree of each model, by number. One that was added or removed has none for its other side.
type pair struct{ a, b int }

const none = -1

// likeness is a hash for each tree of both models.
type likeness struct{ a, b []uint64 }

// align appends the pairs for the trees in [from, to), in order. Those that are
// alike by the first likeness pair first, those between them by the next, and the rest by position.
func align(pairs []pair, from, to pair, likenesses []likeness) []pair {
	if len(likenesses) == 0 || from.a == to.a || from.b == to.b {
		return alignByPosition(pairs, from, to)
	}
	hashes := likenesses[0]
	start := from
	for _, anchor := range anchors(hashes.a[from.a:to.a], hashes.b[from.b:to.b]) {
		at := pair{start.a + anchor.a, start.b + anchor.b}
		pairs = append(align(pairs, from, at, likenesses[1:]), at)
		from = pair{at.a + 1, at.b + 1}
	}
	return align(pairs, from, to, likenesses[1:])
}

func alignByPosition(pairs []pair, from, to pair) []pair {
	common := min(to.a-from.a, to.b-from.b)
	for i := range common {
		pairs = append(pairs, pair{from.a + i, from.b + i})
	}
	for a := from.a + common; a < to.a; a++ {
		pairs = append(pairs, pair{a, none})
	}
	for b := from.b + common; b < to.b; b++ {
		pairs = append(pairs, pair{none, b})
	}
	return pairs
}

// anchors returns places that have equal hashes, rising on both sides.
func anchors(a, b []uint64) []pair {
	var inPlace, head, tail []pair
	for i := range min(len(a), len(b)) {
		if a[i] == b[i] {
			inPlace = append(inPlace, pair{i, i})
		}
	}
	start := 0
	for ; start < min(len(a), len(b)) && a[start] == b[start]; start++ {
		head = append(head, pair{start, start})
	}
	end := pair{len(a), len(b)}
	for min(end.a, end.b) > start && a[end.a-1] == b[end.b-1] {
		end = pair{end.a - 1, end.b - 1}
		tail = append(tail, end)
	}
	slices.Reverse(tail)

	inB := map[uint64][]int{}
	for j := start; j < end.b; j++ {
		inB[b[j]] = append(inB[b[j]], j)
	}
	var candidates []pair
	for i := start; i < end.a; i++ {
		if places := inB[a[i]]; len(places) > 0 {
			candidates = append(candidates, pair{i, places[0]})
			inB[a[i]] = places[1:]
		}
	}
	found := slices.Concat(head, longestRising(candidates), tail)
	if len(inPlace) >= len(found) { // repeated hashes can mislead the search
		return inPlace
	}
	return found
}

// longestRising keeps as many pairs as can be with b rising. They are given with a rising.
func longestRising(pairs []pair) []pair {
	var ends []int // of the best run of each length
	previous := make([]int, len(pairs))
	for i, p := range pairs {
		length, _ := slices.BinarySearchFunc(ends, p.b, func(end, b int) int { return cmp.Compare(pairs[end].b, b) })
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
	run := make([]pair, len(ends))
	at := ends[len(ends)-1]
	for i := range slices.Backward(run) {
		run[i] = pairs[at]
		at = previous[at]
	}
	return run
}
