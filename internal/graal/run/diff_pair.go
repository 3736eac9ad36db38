package run

import (
	"fmt"
	"maps"
	"slices"
)

// method is the compilations that may be paired with each other, the earliest first. They are of
// one method and entry, and either all of them failed or none did.
type method struct{ a, b []*Compilation }

// byMethod returns the methods of both runs, by name.
func byMethod(a, b []*Compilation) (all []*method) {
	methods := map[string]*method{}
	methodOf := func(c *Compilation) *method {
		key := fmt.Sprint(c.Method, "\x00", c.Entry, "\x00", c.Outcome == Failed)
		if methods[key] == nil {
			methods[key] = &method{}
		}
		return methods[key]
	}
	for _, c := range byNth(a) {
		m := methodOf(c)
		m.a = append(m.a, c)
	}
	for _, c := range byNth(b) {
		m := methodOf(c)
		m.b = append(m.b, c)
	}
	for _, key := range slices.Sorted(maps.Keys(methods)) {
		all = append(all, methods[key])
	}
	return all
}

func byNth(all []*Compilation) []*Compilation {
	return slices.SortedStableFunc(slices.Values(all), func(x, y *Compilation) int { return x.Nth - y.Nth })
}

type pair struct{ a, b *Compilation }

// pairing is the result of pairing a method's compilations in two runs.
type pairing struct {
	same         int
	suspects     []pair // whose last graphs have different fingerprints
	onlyA, onlyB []*Compilation
}

// anyTier stands for every tier in tierPairs.
const anyTier = -1

// tierPairs lists the tiers on sides A and B that are paired, in order. A compilation whose dump
// does not tell its tier has the tier 0, and may be paired with any that is left.
var tierPairs = [][2]int{{2, 2}, {1, 1}, {0, anyTier}, {anyTier, 0}}

// pair pairs the compilations of a method tier by tier.
func (c *comparer) pair(m *method) (pairing, error) {
	ofTier := func(all []*Compilation, tier int) (others, chosen []*Compilation) {
		return partition(all, func(c *Compilation) bool { return tier == anyTier || c.Tier == tier })
	}
	all := pairing{onlyA: m.a, onlyB: m.b}
	for _, tiers := range tierPairs {
		othersA, a := ofTier(all.onlyA, tiers[0])
		othersB, b := ofTier(all.onlyB, tiers[1])
		p, err := c.pairAlike(&method{a, b})
		if err != nil {
			return pairing{}, err
		}
		all.same += p.same
		all.suspects = append(all.suspects, p.suspects...)
		all.onlyA = byNth(append(othersA, p.onlyA...))
		all.onlyB = byNth(append(othersB, p.onlyB...))
	}
	return all, nil
}

// pairAlike first pairs the compilations that end in the same graph, so that an extra
// recompilation in one run does not change the other pairs. It pairs the remaining
// compilations from the last backwards, because the VM goes on running the code of a
// method's last compilation.
func (c *comparer) pairAlike(m *method) (pairing, error) {
	if len(m.a) == 0 || len(m.b) == 0 {
		return pairing{onlyA: m.a, onlyB: m.b}, nil
	}
	printsA, err := c.fingerprints(m.a)
	if err != nil {
		return pairing{}, err
	}
	printsB, err := c.fingerprints(m.b)
	if err != nil {
		return pairing{}, err
	}
	restA := unlike(m.a, printsA, printsB)
	restB := unlike(m.b, printsB, printsA)
	paired := min(len(restA), len(restB))
	p := pairing{same: len(m.a) - len(restA), onlyA: restA[:len(restA)-paired], onlyB: restB[:len(restB)-paired]}
	for i := range paired {
		p.suspects = append(p.suspects, pair{restA[len(p.onlyA)+i], restB[len(p.onlyB)+i]})
	}
	return p, nil
}

func (c *comparer) fingerprints(all []*Compilation) ([]uint64, error) {
	prints := make([]uint64, len(all))
	for i, compilation := range all {
		g, err := lastOf(compilation).Load(c.ctx)
		if err != nil {
			return nil, err
		}
		prints[i] = c.structure.Fingerprint(g)
	}
	return prints, nil
}

// unlike returns the compilations in all whose fingerprints, given in prints, are not
// in others. Each fingerprint in others matches at most one compilation.
func unlike(all []*Compilation, prints, others []uint64) (rest []*Compilation) {
	free := map[uint64]int{}
	for _, other := range others {
		free[other]++
	}
	for i, compilation := range all {
		if free[prints[i]] > 0 {
			free[prints[i]]--
		} else {
			rest = append(rest, compilation)
		}
	}
	return rest
}
