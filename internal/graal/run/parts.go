package run

import (
	"cmp"
	"path/filepath"
	"slices"

	"bgvfs/internal/lists"
)

// This file joins the parts of one compilation: Truffle's trees and its IR, and a failure and its retry. With
// CompilationFailureAction=Diagnose, Graal compiles a failed method again under the same id,
// and dumps the retry into DIRECTORY/graal_diagnostics_N/METHOD/, which it zips at exit.
// The first attempt is in DIRECTORY if dumping was on. Graal 25 also puts the graph that
// failed into the retry's file, in a group of its own.

// isDiagnostic reports whether Graal wrote the dump to diagnose a failure.
func (s *Source) isDiagnostic() bool { return isDiagnostics(filepath.Dir(filepath.Dir(s.Path))) }

// joinRetriesWithin joins the attempts that follow each other in one dump.
func joinRetriesWithin(parts []Compilation) (all []Compilation) {
	for _, part := range parts {
		if len(all) > 0 && all[len(all)-1].isRetriedAs(&part) {
			all[len(all)-1].addAttempt(&part)
		} else {
			all = append(all, part)
		}
	}
	return all
}

// partKey is what the parts of one compilation have in common.
type partKey struct{ name, id string }

// joinRetries joins the attempts that lie in different dumps of one VM.
func joinRetries(parts []*Compilation) []*Compilation {
	first := make(map[partKey]*Compilation, len(parts))
	return slices.DeleteFunc(parts, func(part *Compilation) bool {
		if part.Last() == nil {
			return false
		}
		key := partKey{part.Method, part.ID}
		if earlier := first[key]; earlier != nil && earlier.isRetriedAs(part) {
			earlier.addAttempt(part)
			return true
		}
		first[key] = part
		return false
	})
}

// isRetriedAs reports whether c and other are attempts at one compilation that failed.
func (c *Compilation) isRetriedAs(other *Compilation) bool {
	return c.ID != "" && c.ID == other.ID && c.Method == other.Method && (c.Outcome == Failed || other.Outcome == Failed)
}

// addAttempt adds the graphs of another attempt. The attempts number their nodes
// differently, so the phases are those of only one attempt: the one that shows more.
func (c *Compilation) addAttempt(other *Compilation) {
	if other.filledPhases() > c.filledPhases() {
		c.Phases = other.Phases
		c.Path = other.Path
	}
	c.Graphs = slices.Concat(c.Graphs, other.Graphs)
	c.Tier = cmp.Or(c.Tier, other.Tier)
	c.Outcome = Failed
	c.Failure = cmp.Or(c.Failure, other.Failure)
}

// filledPhases counts the phases that have more than the start node.
func (c *Compilation) filledPhases() int {
	return lists.Count(c.Phases, func(g Graph) bool { return g.Nodes() > 1 })
}

// joinASTs adds each part that holds only a guest function's trees to a compilation of
// that function. A part with an id goes to the compilation with the same id. Otherwise
// the first such part goes to the first compilation, the second to the second, and so on.
func joinASTs(parts []*Compilation) []*Compilation {
	waiting := map[partKey][]*Compilation{}
	for _, part := range parts {
		if !part.Unit.Guest || part.Last() == nil {
			continue
		}
		for _, id := range slices.Compact([]string{"", part.ID}) {
			key := partKey{part.Unit.Key(), id}
			waiting[key] = append(waiting[key], part)
		}
	}
	return slices.DeleteFunc(parts, func(part *Compilation) bool {
		if !part.Unit.Guest || part.Last() != nil {
			return false
		}
		key := partKey{part.Unit.Key(), part.ID}
		if len(waiting[key]) == 0 {
			return false
		}
		owner := waiting[key][0]
		owner.Graphs = slices.Concat(owner.Graphs, part.Graphs)
		waiting[key] = waiting[key][1:]
		return true
	})
}
