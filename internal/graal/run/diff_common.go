// This file finds the causes that several methods share.
//
// When a method is inlined in one run and not in the other, all its nodes move between compilations,
// and none of them is a cause. So a call or an allocation counts only if it has become far more common in
// the whole run, and any other node only if both sides of a pair have inlined its method.

package run

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"bgvfs/internal/graal/compare"
	"bgvfs/internal/lists"
	"bgvfs/internal/parallel"
	"bgvfs/internal/text/java"
)

// Common is a cause that several methods share.
type Common struct {
	// Cause is that of the first of the methods. Its Source has no bytecode index, and is "" if theirs differ.
	compare.Cause
	// Methods has a change of each, the hottest first.
	Methods []*Change
	// Refusal tells why a call was not inlined into the first of the methods.
	Refusal Refusal

	// isNew says that A never makes the call or the allocation, and that B never inlines such a call.
	isNew  bool
	weight float64
}

// Refusal is why the compiler did not inline a call. It is empty if no log tells.
type Refusal struct {
	Reason string
	// FollowsTiming says that another run of the same program may decide otherwise.
	FollowsTiming bool
}

// Refusals returns those of a compilation, by the names of the calls in its last graph.
type Refusals func(context.Context, *Compilation) (map[string]Refusal, error)

const (
	maxCommon = 5
	// moreCommon is how many times as many methods must have a call or an allocation in B as in A.
	moreCommon = 3
)

// causeKey is equal for the causes that are taken for one.
type causeKey struct {
	kind                    compare.EventKind
	what, where, key, value string
}

func lineOf(cause compare.Cause) string {
	line, _, _ := strings.Cut(cause.Source, " bci=")
	return line
}

func keyOf(cause compare.Cause) causeKey {
	if cause.Target != "" { // A method that is no longer inlined is called from many lines.
		return causeKey{kind: cause.Kind, what: cause.Target}
	}
	return causeKey{cause.Kind, cmp.Or(cause.Type, cause.Label), lineOf(cause), cause.Key, cause.New}
}

// findCommon returns those that matter most. a and b are the compilations of the runs.
func findCommon(ctx context.Context, changes []Change, a, b []*Compilation, refusals Refusals) ([]*Common, error) {
	all := lists.Where(groupByCause(changes), func(c *Common) bool { return len(c.Methods) > 1 })
	if slices.ContainsFunc(all, (*Common).IsCost) {
		inA, err := usesIn(ctx, a)
		if err != nil {
			return nil, err
		}
		inB, err := usesIn(ctx, b)
		if err != nil {
			return nil, err
		}
		all = lists.Without(all, func(c *Common) bool { return c.IsCost() && inB.methods[c.key()] < moreCommon*inA.methods[c.key()] })
		for _, c := range all {
			c.isNew = c.IsCost() && inA.methods[c.key()] == 0 && !inB.isInlined[c.Target]
		}
		if err := addRefusals(ctx, all, refusals); err != nil {
			return nil, err
		}
	}
	weigh(all)
	slices.SortStableFunc(all, func(x, y *Common) int { return slices.Compare(y.rank(), x.rank()) })
	all = lists.Without(all, (*Common).isChance)
	return all[:min(len(all), maxCommon)], nil
}

func addRefusals(ctx context.Context, all []*Common, refusals Refusals) error {
	calls := lists.Where(all, func(c *Common) bool { return c.Target != "" })
	for caller, own := range lists.Group(calls, func(c *Common) *Compilation { return c.Methods[0].pair.b }) {
		byNode, err := refusals(ctx, caller)
		if err != nil {
			return err
		}
		for _, c := range own {
			c.Refusal = byNode[c.Node]
		}
	}
	return nil
}

// isLasting reports whether the next run of B would have the cause too, as far as can be told. Chance
// seldom changes every use of a method, except through a reason that follows the run's timing.
func (c *Common) isLasting() bool { return c.isNew && !c.Refusal.FollowsTiming }

func (c *Common) rank() []float64 {
	if c.isLasting() {
		return []float64{1, c.weight}
	}
	return []float64{0, c.weight}
}

// isChance reports whether a cause cost no time, and is of a sort that the timing of a run decides.
func (c *Common) isChance() bool {
	return c.trend() == Noise && !c.isLasting() && (c.IsCost() || c.FollowsProfile)
}

func (c *Common) key() causeKey { return keyOf(c.Cause) }

func groupByCause(changes []Change) (all []*Common) {
	byKey := map[causeKey]*Common{}
	hottestFirst := slices.SortedStableFunc(slices.Values(changes), func(x, y Change) int { return y.heat() - x.heat() })
	for i := range hottestFirst {
		change := &hottestFirst[i]
		for _, cause := range lists.DistinctBy(change.shareable, keyOf) {
			cause.Source = lineOf(cause)
			common := byKey[keyOf(cause)]
			if common == nil {
				common = &Common{Cause: cause}
				byKey[keyOf(cause)] = common
				all = append(all, common)
			}
			if cause.Source != common.Source {
				common.Source = ""
			}
			common.Methods = append(common.Methods, change)
		}
	}
	for _, common := range all {
		common.Methods = lists.DistinctBy(common.Methods, func(c *Change) string { return WithoutEntry(c.Method) })
	}
	return all
}

func (c *Change) heat() int { return max(c.Cost.A, c.Cost.B) }

// uses has the number of methods that make each call and each allocation, and the methods that any has inlined.
type uses struct {
	methods   map[causeKey]int
	isInlined map[string]bool
}

func usesIn(ctx context.Context, all []*Compilation) (uses, error) {
	type use struct {
		causeKey
		method string
	}
	var mu sync.Mutex // guards found and isCounted
	found := uses{map[causeKey]int{}, map[string]bool{}}
	isCounted := map[use]bool{}
	_, err := parallel.Map(ctx, lists.Without(all, isUnfinished), func(ctx context.Context, c *Compilation) (struct{}, error) {
		g, err := lastOf(c).Load(ctx)
		if err != nil {
			return struct{}{}, err
		}
		costs := compare.Costs(g)
		inlined := compare.Inlined(g)
		mu.Lock()
		defer mu.Unlock()
		maps.Copy(found.isInlined, inlined)
		for _, key := range lists.Map(costs, keyOf) {
			own := use{key, WithoutEntry(c.Method)}
			if !isCounted[own] {
				found.methods[key]++
			}
			isCounted[own] = true
		}
		return struct{}{}, nil
	})
	return found, err
}

// weigh gives each cause a weight that grows with the number of its methods and with their heat. A hot
// method counts for less than its samples, because chance often gives two hot methods a cause in
// common, and seldom ten.
//
// A method that has grown may no longer be inlined. The cause of its growth then also gets the weight
// of the calls to it, and so comes before them.
func weigh(all []*Common) {
	ofCalls := map[string]float64{}
	for _, c := range all {
		for _, change := range c.Methods {
			c.weight += math.Sqrt(float64(1 + change.heat()))
		}
		ofCalls[java.WithoutPackages(c.Target)] += c.weight
	}
	for _, c := range all {
		for _, change := range c.Methods {
			if method := java.WithoutPackages(change.Method); method != java.WithoutPackages(c.Target) {
				c.weight += ofCalls[method]
			}
		}
	}
}

// trend is the most telling among those of the methods.
func (c *Common) trend() Trend {
	return slices.MinFunc(c.Methods, func(x, y *Change) int { return x.Cost.compare(y.Cost) }).Cost.Trend
}
