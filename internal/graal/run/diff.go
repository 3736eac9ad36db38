package run

import (
	"cmp"
	"context"
	"slices"

	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/parallel"
)

// Two runs are compared method by method. First the compilations of each method are
// paired. Then each pair whose last graphs differ is compared phase by
// phase, to find where the two sides part (diff_explain.go). Graphs are compared by their
// structure, so node ids, addresses and hashes do not count.

// Result is how two runs differ.
type Result struct {
	Same    int
	Changed []Change // the costliest first, and then the largest
	Common  []*Common
	// IsProfiled is set if each change has its Cost.
	IsProfiled   bool
	OnlyA, OnlyB []*Compilation
	// The last graph of an unfinished compilation is not its result, so it is not compared.
	UnfinishedA, UnfinishedB []*Compilation
	// FlagsA and FlagsB are the VM arguments that only that side has, masked as by [Compilation.Flags].
	FlagsA, FlagsB []string
}

// Differs reports whether any compilation changed, or has no partner.
func (r *Result) Differs() bool { return len(r.Changed)+len(r.OnlyA)+len(r.OnlyB) > 0 }

// Change is a pair of compilations whose last graphs differ.
type Change struct {
	Method string
	Tier   int
	// First is the earliest step after which the two sides' graphs differ.
	First, Last Step
	// Causes are differences that last to the end.
	Causes []compare.Cause
	// Lasting is set if the graphs are the same again at some step after First. It is then
	// the step from which they differ to the end.
	Lasting *Step
	// A and B are the figures of the last graphs.
	A, B Figures
	// Unmatched counts the nodes of the last graphs that have no partner on the other
	// side. Altered counts the nodes that differ from their partners.
	Unmatched, Altered int
	Cost               Cost

	pair pair
	// shareable has the causes that other methods may share.
	shareable []compare.Cause
}

// Figures are the numbers of nodes, allocations and calls in a graph.
type Figures struct{ Nodes, Allocations, Calls int }

func figuresOf(g *ir.Graph) Figures {
	return Figures{len(g.Nodes), len(g.Allocations()), len(g.Calls())}
}

// Compare compares two runs on every core, each of which holds two graphs at a time.
func Compare(ctx context.Context, a, b []*Compilation, withProfiles bool, refusals Refusals) (*Result, error) {
	result := &Result{}
	if err := result.compareFlags(ctx, a, b); err != nil {
		return nil, err
	}
	result.UnfinishedA = lists.Where(a, isUnfinished)
	result.UnfinishedB = lists.Where(b, isUnfinished)
	methods, err := byMethod(ctx, lists.Without(a, isUnfinished), lists.Without(b, isUnfinished))
	if err != nil {
		return nil, err
	}
	pairings, err := parallel.Map(ctx, methods, func(ctx context.Context, m *method) (pairing, error) {
		return newComparer(ctx, withProfiles).pair(m)
	})
	if err != nil {
		return nil, err
	}
	var suspects []pair
	for _, p := range pairings {
		result.Same += p.same
		result.OnlyA = append(result.OnlyA, p.onlyA...)
		result.OnlyB = append(result.OnlyB, p.onlyB...)
		suspects = append(suspects, p.suspects...)
	}
	changes, err := parallel.Map(ctx, suspects, func(ctx context.Context, p pair) (*Change, error) {
		return newComparer(ctx, withProfiles).explain(p)
	})
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		if change == nil {
			result.Same++
		} else {
			result.Changed = append(result.Changed, *change)
		}
	}
	slices.SortStableFunc(result.Changed, func(x, y Change) int {
		return cmp.Or(y.Unmatched-x.Unmatched, y.Altered-x.Altered)
	})
	if err := result.weigh(ctx, a, b); err != nil {
		return nil, err
	}
	result.Common, err = findCommon(ctx, result.Changed, a, b, refusals)
	return result, err
}

func isUnfinished(c *Compilation) bool { return c.Outcome == Unfinished }

// comparer compares graphs for one goroutine. It keeps the first error, as a bufio.Writer does.
// After that it decodes no more, and its results mean nothing.
type comparer struct {
	ctx       context.Context
	structure *compare.Structure
	err       error
}

func newComparer(ctx context.Context, withProfiles bool) *comparer {
	return &comparer{ctx: ctx, structure: compare.NewStructure(withProfiles)}
}

func (c *comparer) load(g Graph) (decoded *ir.Graph) {
	if c.err == nil {
		decoded, c.err = g.Load(c.ctx)
	}
	return cmp.Or(decoded, ir.Empty)
}

// phasesOf returns the graphs to compare, of which there is at least one. They are the
// compilation's phases, or all its graphs if it has no phases.
func phasesOf(c *Compilation) []Graph {
	if len(c.Phases) > 0 {
		return c.Phases
	}
	return c.Graphs
}

func lastOf(c *Compilation) Graph {
	phases := phasesOf(c)
	return phases[len(phases)-1]
}

// method is the compilations that may be paired with each other, the earliest first. They are of
// one method and entry, and either all of them failed or none did.
type method struct {
	a, b []*Compilation
	// isDoubtful is set for the methods of one name that have no known partner in the other run.
	// A difference between two of those need not be a change.
	isDoubtful bool
}

// byMethod returns the methods of both runs, by name.
func byMethod(ctx context.Context, a, b []*Compilation) ([]*method, error) {
	a = InOrder(a)
	b = InOrder(b)
	all := slices.Concat(a, b)
	keys, err := Methods(ctx, all)
	if err != nil {
		return nil, err
	}
	type attempts struct {
		method                MethodKey
		hasFailed, isDoubtful bool
	}
	methodOf := func(c *Compilation) MethodKey { return keys[c] }
	methodsOfA := lists.Set(lists.Map(a, methodOf))
	methodsOfB := lists.Set(lists.Map(b, methodOf))
	keyOf := func(c *Compilation) attempts {
		if methodsOfA[keys[c]] && methodsOfB[keys[c]] {
			return attempts{keys[c], c.Outcome == Failed, false}
		}
		return attempts{c.nameKey(), c.Outcome == Failed, true}
	}
	inA := lists.Group(a, keyOf)
	inB := lists.Group(b, keyOf)
	slices.SortStableFunc(all, func(x, y *Compilation) int { return cmp.Compare(x.Method, y.Method) })
	return lists.Map(lists.DistinctBy(all, keyOf), func(c *Compilation) *method {
		key := keyOf(c)
		return &method{inA[key], inB[key], key.isDoubtful}
	}), nil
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
		hasTier := func(c *Compilation) bool { return tier == anyTier || c.Tier == tier }
		return lists.Without(all, hasTier), lists.Where(all, hasTier)
	}
	all := pairing{onlyA: m.a, onlyB: m.b}
	for _, tiers := range tierPairs {
		othersA, a := ofTier(all.onlyA, tiers[0])
		othersB, b := ofTier(all.onlyB, tiers[1])
		p := c.pairAlike(a, b, m.isDoubtful)
		all.same += p.same
		all.suspects = append(all.suspects, p.suspects...)
		all.onlyA = InOrder(append(othersA, p.onlyA...))
		all.onlyB = InOrder(append(othersB, p.onlyB...))
	}
	return all, c.err
}

// pairAlike first pairs the compilations that end in the same graph, so that an extra
// recompilation in one run does not change the other pairs. It pairs the remaining
// compilations from the last backwards, because the VM goes on running the code of a
// method's last compilation.
func (c *comparer) pairAlike(a, b []*Compilation, onlyIfSame bool) pairing {
	if len(a) == 0 || len(b) == 0 {
		return pairing{onlyA: a, onlyB: b}
	}
	printsA := lists.Map(a, c.fingerprint)
	printsB := lists.Map(b, c.fingerprint)
	restA := unlike(a, printsA, printsB)
	restB := unlike(b, printsB, printsA)
	paired := min(len(restA), len(restB))
	if onlyIfSame {
		paired = 0
	}
	p := pairing{same: len(a) - len(restA), onlyA: restA[:len(restA)-paired], onlyB: restB[:len(restB)-paired]}
	for i := range paired {
		p.suspects = append(p.suspects, pair{restA[len(p.onlyA)+i], restB[len(p.onlyB)+i]})
	}
	return p
}

func (c *comparer) fingerprint(compilation *Compilation) uint64 {
	return c.structure.Fingerprint(c.load(lastOf(compilation)))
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
