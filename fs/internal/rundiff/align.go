package rundiff

import "slices"

// place is the graph that each side has reached, as an index into its phases.
type place struct {
	a, b int
	// ranA and ranB say which sides got there in this step.
	ranA, ranB bool
}

// align walks two lists of titles together, to the last of each. Equal titles
// are one step. Between those, the sides go in step while both have phases left,
// as a phase may only have been renamed, and then one goes alone. There is no
// step before both have a graph.
func align(a, b []string) (places []place) {
	inB := map[string][]int{}
	for j, title := range b {
		inB[title] = append(inB[title], j)
	}
	at := place{a: -1, b: -1}
	step := func(ranA, ranB bool) {
		at.ranA = ranA
		at.ranB = ranB
		if ranA {
			at.a++
		}
		if ranB {
			at.b++
		}
		if at.a >= 0 && at.b >= 0 {
			places = append(places, at)
		}
	}
	for {
		nextA, nextB, found := nearestCommon(a, inB, at.a+1, at.b+1)
		if !found {
			nextA = len(a)
			nextB = len(b)
		}
		for at.a+1 < nextA || at.b+1 < nextB {
			step(at.a+1 < nextA, at.b+1 < nextB)
		}
		if !found {
			return places
		}
		step(true, true)
	}
}

// nearestCommon finds the title that both sides reach by passing over the fewest others.
func nearestCommon(a []string, inB map[string][]int, fromA, fromB int) (nextA, nextB int, found bool) {
	for i := fromA; i < len(a); i++ {
		if found && i+fromB >= nextA+nextB {
			break
		}
		candidates := inB[a[i]]
		k, _ := slices.BinarySearch(candidates, fromB)
		if k < len(candidates) && (!found || i+candidates[k] < nextA+nextB) {
			nextA = i
			nextB = candidates[k]
			found = true
		}
	}
	return nextA, nextB, found
}
