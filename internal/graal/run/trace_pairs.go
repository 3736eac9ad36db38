package run

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/textlog"
)

// This file pairs the compilations in Truffle's log with those in the dumps.
//
// Graal 25 logs the id of each compilation that is done. All others are paired within their
// function, in order: first those that have the same number of nodes after the low tier, then
// those that have the same number after Truffle's tier, and then the rest, if they are equally
// many. A function that is left with a finished compilation on each side shows that the log
// is of another run.

var afterTruffleTier = regexp.MustCompile(`^After TruffleTier$`)

// tracePairs has the compilation that each entry of a trace tells of.
type tracePairs struct {
	byEntry map[*textlog.Compilation]*Compilation
	paired  map[*Compilation]bool
	// absent has the entries that are surely of no known compilation.
	absent map[*textlog.Compilation]bool
}

// function is the compilations of one guest function that are not paired yet.
type function struct {
	known   []*Compilation
	entries []*textlog.Compilation
}

// pairTrace returns the pairs, or an error that says why the trace is of another run.
func pairTrace(all []*Compilation, entries []textlog.Compilation) (*tracePairs, error) {
	p := &tracePairs{map[*textlog.Compilation]*Compilation{}, map[*Compilation]bool{}, map[*textlog.Compilation]bool{}}
	if err := p.pairByID(all, entries); err != nil {
		return nil, err
	}
	for _, f := range p.unpairedFunctions(all, entries) {
		p.pairByNodes(f, endOfLowTier, func(e *textlog.Compilation) int { return e.FinalNodes })
		p.pairByNodes(f, afterTruffleTier, func(e *textlog.Compilation) int { return e.TruffleNodes })
		if err := p.pairRest(f); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *tracePairs) pair(c *Compilation, entry *textlog.Compilation) {
	p.byEntry[entry] = c
	p.paired[c] = true
}

func (p *tracePairs) pairByID(all []*Compilation, entries []textlog.Compilation) error {
	byID := map[string]*Compilation{}
	for _, c := range all {
		byID[c.ID] = c
	}
	for i := range entries {
		entry := &entries[i]
		c := byID[entry.ID]
		if entry.ID == "" || c == nil {
			continue
		}
		if !c.agreesWith(entry) {
			return disagreement(c, entry)
		}
		p.pair(c, entry)
	}
	return nil
}

func (p *tracePairs) unpairedFunctions(all []*Compilation, entries []textlog.Compilation) (functions []*function) {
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
	for _, c := range slices.SortedStableFunc(slices.Values(all), byNumber) {
		if f := byName[functionKey(c.unit.Name)]; f != nil && c.unit.Guest && !p.paired[c] {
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
func (p *tracePairs) pairByNodes(f *function, phase *regexp.Regexp, logged func(*textlog.Compilation) int) {
	waiting := map[int][]*textlog.Compilation{}
	for _, entry := range f.entries {
		if nodes := logged(entry); nodes > 0 {
			waiting[nodes] = append(waiting[nodes], entry)
		}
	}
	for _, c := range f.known {
		nodes := c.nodesAfter(phase)
		// The entries that are skipped are of compilations that the dumps lack.
		if i := slices.IndexFunc(waiting[nodes], c.agreesWith); i >= 0 {
			p.pair(c, waiting[nodes][i])
			waiting[nodes] = waiting[nodes][i+1:]
		}
	}
	f.known = slices.DeleteFunc(f.known, func(c *Compilation) bool { return p.paired[c] })
	f.entries = slices.DeleteFunc(f.entries, func(e *textlog.Compilation) bool { return p.byEntry[e] != nil })
}

func (p *tracePairs) pairRest(f *function) error {
	if slices.EqualFunc(f.known, f.entries, (*Compilation).agreesWith) {
		for i, c := range f.known {
			p.pair(c, f.entries[i])
		}
		return nil
	}
	known := slices.IndexFunc(f.known, func(c *Compilation) bool { return c.Outcome == Done && c.Last() != nil })
	logged := slices.IndexFunc(f.entries, func(e *textlog.Compilation) bool { return !e.HasFailed() })
	if known >= 0 && logged >= 0 {
		return disagreement(f.known[known], f.entries[logged])
	}
	for _, entry := range f.entries {
		p.absent[entry] = len(f.known) == 0 || entry.ID != "" && f.known[0].ID != ""
	}
	return nil
}

// agreesWith reports whether nothing in the compilation contradicts an entry.
func (c *Compilation) agreesWith(entry *textlog.Compilation) bool {
	isSameTier := c.Tier == 0 || entry.Tier == 0 || c.Tier == entry.Tier
	if entry.HasFailed() {
		return isSameTier
	}
	if !isSameTier || c.Outcome == Failed || entry.ID != "" && c.ID != "" && entry.ID != c.ID {
		return false
	}
	if c.logged != nil && c.logged.Address != 0 && entry.Address != 0 && c.logged.Address != entry.Address {
		return false
	}
	if nodes := c.nodesAfter(endOfLowTier); nodes > 0 {
		return c.unit.Guest && nodes == entry.FinalNodes
	}
	nodes := c.nodesAfter(afterTruffleTier)
	return functionKey(c.unit.Name) == functionKey(entry.Function) && (nodes == 0 || nodes == entry.TruffleNodes)
}

// nodesAfter returns the number of nodes in the last phase with a title, or 0 if there is none.
func (c *Compilation) nodesAfter(title *regexp.Regexp) int {
	for _, g := range slices.Backward(c.Phases) {
		if title.MatchString(g.Title()) {
			return g.Nodes()
		}
	}
	return 0
}

func disagreement(c *Compilation, entry *textlog.Compilation) error {
	logged := fmt.Sprintf("%s with %d nodes", entry.Function, entry.FinalNodes)
	if c.logged != nil && entry.Address != 0 {
		logged += fmt.Sprintf(" at %#x", entry.Address)
	}
	if entry.ID != "" {
		logged += " as compilation " + entry.ID
	}
	return fmt.Errorf("it is of another run: it has %s, and the dumps have %s with %d nodes as compilation %s",
		logged, c.Method, c.nodesAfter(endOfLowTier), c.ID)
}
