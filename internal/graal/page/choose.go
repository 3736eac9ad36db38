package page

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/dustin/go-humanize"
)

// limits are the most that a page holds.
type limits struct{ graphs, nodes, nodesOfOne int }

var usualLimits = limits{graphs: 1000, nodes: 400_000, nodesOfOne: 50_000}

// choose returns the graphs that fit, in their order. It also returns how many graphs it left out
// before each of those, and after the last.
func (l limits) choose(all []Graph) (chosen []Graph, gaps []int) {
	fits := make([]bool, len(all))
	room := l
	isFull := false
	for _, c := range byImportance(all) {
		nodes := all[c.position].Nodes
		// What room a full page has left would go to small graphs that seldom show a change.
		if nodes > l.nodesOfOne || isFull && c.role == sameSize {
			continue
		}
		if room.graphs == 0 || nodes > room.nodes {
			isFull = true
			continue
		}
		fits[c.position] = true
		room.graphs--
		room.nodes -= nodes
	}
	gaps = []int{0}
	for position, g := range all {
		if fits[position] {
			chosen = append(chosen, g)
			gaps = append(gaps, 0)
		} else {
			gaps[len(chosen)]++
		}
	}
	return chosen, gaps
}

// role is why a graph matters within its group. The most important role comes first.
type role int

const (
	lastOfGroup role = iota
	firstOfGroup
	endOfStage
	resized
	sameSize
)

// stageTitle matches the graphs that end a stage of a compilation, which Graal dumps at every level.
var stageTitle = regexp.MustCompile(`^After (?:parsing|Partial Evaluation|TruffleTier|(?:high|mid|low) tier)$`)

type candidate struct {
	position, depth int
	role            role
	growth          int // in nodes, up or down
}

// byImportance ranks the graphs. Outer groups come before those of callees and snippets. At one
// depth the graphs are ordered by role, and then by how much their size changed. Graphs of the
// same size as the graph before them come last, whatever their depth.
func byImportance(all []Graph) []candidate {
	ranked := make([]candidate, len(all))
	latest := map[int]int{}
	for position, g := range all {
		c := candidate{position: position, depth: g.Depth, role: firstOfGroup}
		if before, ok := latest[g.Group]; ok {
			c.growth = max(g.Nodes-all[before].Nodes, all[before].Nodes-g.Nodes)
			c.role = roleBetween(g, c.growth)
		}
		ranked[position] = c
		latest[g.Group] = position
	}
	for _, position := range latest {
		ranked[position].role = lastOfGroup
	}
	slices.SortStableFunc(ranked, func(a, b candidate) int {
		if (a.role == sameSize) != (b.role == sameSize) {
			return cmp.Compare(a.role, b.role)
		}
		return cmp.Or(a.depth-b.depth, cmp.Compare(a.role, b.role), b.growth-a.growth)
	})
	return ranked
}

func roleBetween(g Graph, growth int) role {
	switch {
	case stageTitle.MatchString(g.Title):
		return endOfStage
	case growth > 0:
		return resized
	}
	return sameSize
}

// explain returns the notice that says how many graphs were left out.
func (l limits) explain(chosen, all int) string {
	commas := func(n int) string { return humanize.Comma(int64(n)) }
	return fmt.Sprintf("%s of %s graphs are left out: a page holds at most %s graphs and %s nodes, and no graph of over %s. "+
		"Changes count from the graph that is shown before.",
		commas(all-chosen), commas(all), commas(l.graphs), commas(l.nodes), commas(l.nodesOfOne))
}
