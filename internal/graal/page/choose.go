package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
)

// limits are the most that a page holds.
type limits struct{ graphs, nodes, nodesOfOne int }

var usualLimits = limits{graphs: 1000, nodes: 400_000, nodesOfOne: 50_000}

// choose returns the graphs that fit, in their order.
func (l limits) choose(all []Graph) (chosen []Graph) {
	fits := make([]bool, len(all))
	room := l
	for _, place := range byImportance(all) {
		nodes := all[place].Nodes
		if room.graphs > 0 && nodes <= room.nodes && nodes <= l.nodesOfOne {
			fits[place] = true
			room.graphs--
			room.nodes -= nodes
		}
	}
	for place, g := range all {
		if fits[place] {
			chosen = append(chosen, g)
		}
	}
	return chosen
}

// byImportance orders the places of graphs: outer groups before those of callees
// and snippets, and among them the last of each, the first, and then by growth.
func byImportance(all []Graph) []int {
	const last, first, between = 0, 1, 2
	role := make([]int, len(all))
	growth := make([]int, len(all))
	places := make([]int, len(all))
	latest := map[int]int{}
	for place, g := range all {
		places[place] = place
		role[place] = first
		if before, ok := latest[g.Group]; ok {
			role[place] = between
			growth[place] = max(g.Nodes-all[before].Nodes, all[before].Nodes-g.Nodes)
		}
		latest[g.Group] = place
	}
	for _, place := range latest {
		role[place] = last
	}
	slices.SortStableFunc(places, func(a, b int) int {
		return cmp.Or(all[a].Depth-all[b].Depth, role[a]-role[b], growth[b]-growth[a])
	})
	return places
}

// explain says what was left out, if anything.
func (l limits) explain(chosen, all int) string {
	if chosen == all {
		return ""
	}
	commas := func(n int) string { return humanize.Comma(int64(n)) }
	return fmt.Sprintf("%s of %s graphs are left out: a page holds at most %s graphs and %s nodes, and no graph of over %s. "+
		"Changes count from the graph that is shown before.",
		commas(all-chosen), commas(all), commas(l.graphs), commas(l.nodes), commas(l.nodesOfOne))
}
