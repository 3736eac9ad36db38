package run

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"bgvfs/internal/graal/beside"
)

// This file joins a failure and its retry into one compilation. With
// CompilationFailureAction=Diagnose, Graal compiles a failed method again under the same id,
// and dumps the retry into DIRECTORY/graal_diagnostics_N/METHOD/, which it zips at exit.
// The first attempt is in DIRECTORY if dumping was on. Graal 25 also puts the graph that
// failed into the retry's file, in a group of its own.

// dumpDirectory returns the directory into which the VM was dumping when it wrote the dump.
func (s *Source) dumpDirectory() string { return beside.DirectoryOf(s.Path) }

// isDiagnostic reports whether Graal wrote the dump to diagnose a failure.
func (s *Source) isDiagnostic() bool { return beside.IsDiagnostics(filepath.Dir(filepath.Dir(s.Path))) }

// hasTitleOfFailure reports whether the group has a title that Graal gives to the parts of
// a failure. Such a title does not name what was compiled.
func (c *Compilation) hasTitleOfFailure() bool {
	isTruffleRoot := strings.HasSuffix(c.unit.Name, ".OptimizedCallTarget.profiledPERoot(Object[])")
	return c.unit.ID == "" && (c.unit.Name == "Original failure" || isTruffleRoot)
}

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

// joinRetries joins the attempts that lie in different dumps of one VM.
func joinRetries(parts []*Compilation) []*Compilation {
	first := map[peers]*Compilation{}
	return slices.DeleteFunc(parts, func(part *Compilation) bool {
		if part.Last() == nil {
			return false
		}
		key := part.peers(part.Method, part.ID)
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
func (c *Compilation) filledPhases() (count int) {
	for _, g := range c.Phases {
		if g.Nodes() > 1 {
			count++
		}
	}
	return count
}
