package rundiff

import (
	"cmp"
	"maps"
	"slices"

	"bgvfs/fs/internal/runs"
	"bgvfs/internal/graal/ir"
)

// method is the compilations of one method in each run, the earliest first.
type method struct {
	name string
	a, b []*runs.Compilation
}

// byMethod returns the methods of both runs, by name.
func byMethod(a, b []*runs.Compilation) []*method {
	methods := map[string]*method{}
	methodOf := func(c *runs.Compilation) *method {
		if methods[c.Method] == nil {
			methods[c.Method] = &method{name: c.Method}
		}
		return methods[c.Method]
	}
	for _, c := range byNth(a) {
		m := methodOf(c)
		m.a = append(m.a, c)
	}
	for _, c := range byNth(b) {
		m := methodOf(c)
		m.b = append(m.b, c)
	}
	return slices.SortedFunc(maps.Values(methods), func(x, y *method) int { return cmp.Compare(x.name, y.name) })
}

func byNth(all []*runs.Compilation) []*runs.Compilation {
	return slices.SortedStableFunc(slices.Values(all), func(x, y *runs.Compilation) int { return x.Nth - y.Nth })
}

type pair struct{ a, b *runs.Compilation }

// pairing is what became of a method's compilations.
type pairing struct {
	same         int
	suspects     []pair // whose last graphs have different fingerprints
	onlyA, onlyB []*runs.Compilation
}

// pair pairs the compilations that end in the same graph, so that one more
// recompilation shifts nothing. The rest pair from the end, as a method's last
// compilation is the one that stays.
func (c *comparer) pair(m *method) (pairing, error) {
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

func (c *comparer) fingerprints(all []*runs.Compilation) ([]uint64, error) {
	prints := make([]uint64, len(all))
	for i, compilation := range all {
		err := c.visit(lastOf(compilation), func(g *ir.Graph) { prints[i] = c.structure.Fingerprint(g) })
		if err != nil {
			return nil, err
		}
	}
	return prints, nil
}

// unlike returns the compilations that are left when each of the others has taken one like it.
func unlike(all []*runs.Compilation, prints, others []uint64) (rest []*runs.Compilation) {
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
