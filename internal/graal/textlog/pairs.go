package textlog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
)

// This file pairs the compilations in Truffle's log with those in the dumps.
//
// Graal 25 logs the id of each compilation that is done. All others are paired within their
// function, in order: first those that have the same number of nodes after the low tier, then
// those that have the same number after Truffle's tier, and then the rest, if they are equally
// many. A log without engine.TraceCompilation has only failures, which are paired with the
// compilations that are not done. A function that is left with a finished compilation on each side
// shows that the log is of another run.

var afterTruffleTier = regexp.MustCompile(`^After TruffleTier$`)

// tracePairs has the compilation that each entry of a trace tells of.
type tracePairs struct {
	byEntry map[*Compilation]*run.Compilation
	paired  map[*run.Compilation]bool
	// absent has the entries that are surely of no known compilation.
	absent map[*Compilation]bool
}

// function is the compilations of one guest function that are not paired yet.
type function struct {
	known   []*run.Compilation
	entries []*Compilation
}

// pairTrace returns the pairs, or an error that says why the trace is of another run. The dumped
// compilations must be in the order of their ids.
func pairTrace(all []*run.Compilation, entries []Compilation) (*tracePairs, error) {
	p := &tracePairs{map[*Compilation]*run.Compilation{}, map[*run.Compilation]bool{}, map[*Compilation]bool{}}
	if err := p.pairByID(all, entries); err != nil {
		return nil, err
	}
	for _, f := range p.unpairedFunctions(all, entries) {
		p.pairByNodes(f, run.EndOfLowTier, func(e *Compilation) int { return e.FinalNodes })
		p.pairByNodes(f, afterTruffleTier, func(e *Compilation) int { return e.TruffleNodes })
		if err := p.pairRest(f); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *tracePairs) pair(c *run.Compilation, entry *Compilation) {
	p.byEntry[entry] = c
	p.paired[c] = true
}

func (p *tracePairs) pairByID(all []*run.Compilation, entries []Compilation) error {
	byID := lists.Index(all, func(c *run.Compilation) string { return c.ID })
	for i := range entries {
		entry := &entries[i]
		c := byID[entry.ID]
		if entry.ID == "" || c == nil {
			continue
		}
		if !agree(c, entry) {
			return disagreement(c, entry)
		}
		p.pair(c, entry)
	}
	return nil
}

func (p *tracePairs) unpairedFunctions(all []*run.Compilation, entries []Compilation) (functions []*function) {
	byName := map[string]*function{}
	for i := range entries {
		entry := &entries[i]
		if p.byEntry[entry] != nil {
			continue
		}
		name := functionKey(entry.Function)
		if byName[name] == nil {
			byName[name] = &function{}
			functions = append(functions, byName[name])
		}
		byName[name].entries = append(byName[name].entries, entry)
	}
	for _, c := range all {
		if f := byName[functionKey(c.Unit.Name)]; f != nil && c.Unit.Guest && !p.paired[c] {
			f.known = append(f.known, c)
		}
	}
	return functions
}

// functionKey returns a name that the log and the dump share. It keeps an identity hash, which
// tells runs apart. It drops the number of a split, which not every release puts in both names.
func functionKey(name string) string {
	key, _, _ := strings.Cut(ir.Unit{Name: name}.Key(), "_<split-")
	return key
}

// pairByNodes pairs the compilations that have as many nodes after a phase as an entry says.
func (p *tracePairs) pairByNodes(f *function, phase *regexp.Regexp, logged func(*Compilation) int) {
	waiting := lists.Group(f.entries, logged)
	delete(waiting, 0) // The log does not tell the number.
	for _, c := range f.known {
		nodes := c.NodesAfter(phase)
		// The entries that are skipped are of compilations that the dumps lack.
		agrees := func(entry *Compilation) bool { return agree(c, entry) }
		if i := slices.IndexFunc(waiting[nodes], agrees); i >= 0 {
			p.pair(c, waiting[nodes][i])
			waiting[nodes] = waiting[nodes][i+1:]
		}
	}
	f.known = slices.DeleteFunc(f.known, func(c *run.Compilation) bool { return p.paired[c] })
	f.entries = slices.DeleteFunc(f.entries, func(e *Compilation) bool { return p.byEntry[e] != nil })
}

func (p *tracePairs) pairRest(f *function) error {
	notDone := lists.Without(f.known, func(c *run.Compilation) bool { return c.Outcome == run.Done })
	hasOnlyFailures := len(lists.Without(f.entries, (*Compilation).HasFailed)) == 0
	if hasOnlyFailures && len(notDone) == len(f.entries) {
		f.known = notDone
	}
	if slices.EqualFunc(f.known, f.entries, agree) {
		for i, c := range f.known {
			p.pair(c, f.entries[i])
		}
		return nil
	}
	known := lists.Find(f.known, func(c *run.Compilation) bool { return c.Outcome == run.Done && c.Last() != nil })
	logged := lists.Find(f.entries, func(e *Compilation) bool { return !e.HasFailed() })
	if known != nil && logged != nil {
		return disagreement(known, logged)
	}
	for _, entry := range f.entries {
		p.absent[entry] = len(f.known) == 0 || entry.ID != "" && f.known[0].ID != ""
	}
	return nil
}

// passedOver returns the dumped compilations that gave no code, although their graphs are complete.
// Truffle logs nothing of most compilations that it cancels. The log may be cut at either end, so it
// tells that only of those between an earlier code and a later code of the same function.
func (p *tracePairs) passedOver(all []*run.Compilation) (uninstalled []*run.Compilation) {
	isInstalled := map[*run.Compilation]bool{}
	for entry, c := range p.byEntry {
		isInstalled[c] = !entry.HasFailed()
	}
	first := slices.IndexFunc(all, func(c *run.Compilation) bool { return isInstalled[c] })
	isCompiledLater := map[string]bool{}
	for _, c := range slices.Backward(all[first+1:]) {
		name := functionKey(c.Unit.Name)
		if !p.paired[c] && !c.IsLogged && c.Outcome == run.Done && isCompiledLater[name] {
			uninstalled = append(uninstalled, c)
		}
		isCompiledLater[name] = isCompiledLater[name] || isInstalled[c]
	}
	return uninstalled
}

// agree reports whether nothing in a compilation contradicts an entry.
func agree(c *run.Compilation, entry *Compilation) bool {
	isSameTier := c.Tier == 0 || entry.Tier == 0 || c.Tier == entry.Tier
	if entry.HasFailed() {
		return isSameTier && c.Address == 0
	}
	if !isSameTier || c.Outcome == run.Failed || c.IsUninstalled || entry.ID != "" && c.ID != "" && entry.ID != c.ID {
		return false
	}
	if c.Address != 0 && entry.Address != 0 && c.Address != entry.Address {
		return false
	}
	if nodes := c.NodesAfter(run.EndOfLowTier); nodes > 0 {
		return c.Unit.Guest && nodes == entry.FinalNodes
	}
	nodes := c.NodesAfter(afterTruffleTier)
	return functionKey(c.Unit.Name) == functionKey(entry.Function) && (nodes == 0 || nodes == entry.TruffleNodes)
}

func disagreement(c *run.Compilation, entry *Compilation) error {
	logged := fmt.Sprintf("%s with %d nodes", entry.Function, entry.FinalNodes)
	if c.IsLogged && entry.Address != 0 {
		logged += fmt.Sprintf(" at %#x", entry.Address)
	}
	if entry.ID != "" {
		logged += " as compilation " + entry.ID
	}
	return fmt.Errorf("it is of another run: it has %s, and the dumps have %s with %d nodes as compilation %s",
		logged, c.Method, c.NodesAfter(run.EndOfLowTier), c.ID)
}
