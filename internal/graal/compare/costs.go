// This file finds the calls and allocations that one graph has and another lacks. It counts them
// by their target or type, and does not rely on the pairing of nodes, which can pair two unrelated
// calls or miss a call that only moved. Where a count has grown, the sources and then the pairing
// say which of the nodes are new.

package compare

import (
	"cmp"
	"slices"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/summary"
)

// work is what a call or an allocation does. Only one of its fields is set.
type work struct{ target, javaType string }

// cost is a call or an allocation.
type cost struct {
	work
	node      *ir.Node
	source    string
	frequency float64
}

// site is what the copies of a call or an allocation have in common, as in an unrolled loop.
type site struct {
	work
	source string
}

func (c cost) site() site { return site{c.work, c.source} }

func (c cost) cause() Cause {
	cause := causeAt(Added, c.node)
	cause.Source = c.source
	cause.Type = c.javaType
	cause.Frequency = summary.FigureText(c.frequency)
	return cause
}

func costsOf(g *ir.Graph) (all []cost) {
	for _, call := range g.Calls() {
		all = append(all, cost{work: work{target: call.Target + call.Callee}, node: call.Node, source: call.Node.Source()})
	}
	for _, a := range g.Allocations() {
		all = append(all, cost{work: work{javaType: a.Type}, node: a.Node, source: cmp.Or(a.Object.Source(), a.Node.Source())})
	}
	return all
}

// addedCosts returns the hottest copy of each added call and allocation, the hottest first.
func (d *Delta) addedCosts() []cost {
	unclaimed := map[work]int{}
	atSite := map[site]int{}
	for _, c := range costsOf(d.Before) {
		unclaimed[c.work]++
		atSite[c.site()]++
	}
	isUnpaired := map[*ir.Node]bool{}
	for _, n := range d.Added {
		isUnpaired[n] = true
	}
	costs := costsOf(d.After)
	claim := func(isOld func(cost) bool) {
		costs = slices.DeleteFunc(costs, func(c cost) bool {
			if unclaimed[c.work] == 0 || !isOld(c) {
				return false
			}
			unclaimed[c.work]--
			atSite[c.site()]--
			return true
		})
	}
	claim(func(c cost) bool { return c.source != "" && atSite[c.site()] > 0 })
	claim(func(c cost) bool { return !isUnpaired[c.node] })
	claim(func(cost) bool { return true })

	for i := range costs {
		costs[i].frequency, _ = summary.Heat(d.After, costs[i].node)
	}
	slices.SortStableFunc(costs, func(a, b cost) int { return cmp.Compare(b.frequency, a.frequency) })
	seen := map[site]bool{}
	return slices.DeleteFunc(costs, func(c cost) bool {
		isCopy := seen[c.site()]
		seen[c.site()] = true
		return isCopy
	})
}

// without returns the delta less the added nodes that are forms or copies of some costs.
func (d *Delta) without(costs []cost) *Delta {
	isGiven := map[site]bool{}
	for _, c := range costs {
		isGiven[c.site()] = true
	}
	repeats := map[*ir.Node]bool{}
	for _, c := range costsOf(d.After) {
		// A commit has a cost for each of its objects, and any of them makes it a repeat.
		repeats[c.node] = repeats[c.node] || isGiven[c.site()]
	}
	rest := *d
	rest.Added = slices.DeleteFunc(slices.Clone(d.Added), func(n *ir.Node) bool { return repeats[n] })
	return &rest
}
