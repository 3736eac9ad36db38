package run

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/text/row"
)

// This file explains the traps in HotSpot's log by the checks in a compilation's last graph.

// Deoptimized says that a check in the compiled code failed. What the dump cannot tell is "".
type Deoptimized struct {
	hotspot.Trap
	// Source, Java and Via are where the check is, as in summary.txt.
	Source, Java, Via string
	// Test is what had to hold, with the names of code.txt.
	Test string
	// Nodes are the ids of the tests in the last graph that may have failed.
	Nodes []int32
}

// Traps returns how many deoptimizations happened. ok is false if no log tells of the compilation.
func (c *Compilation) Traps() (count int, ok bool) {
	if c.logged == nil {
		return 0, false
	}
	return trapsOf(c.logged), true
}

func trapsOf(logged *hotspot.Compilation) (count int) {
	for _, trap := range logged.Traps {
		count += trap.Times
	}
	return count
}

// Deoptimizations returns the checks that failed, in the order of their first failure. It decodes
// the last graph only if there are any.
func (c *Compilation) Deoptimizations(ctx context.Context) ([]Deoptimized, error) {
	if c.logged == nil || len(c.logged.Traps) == 0 {
		return nil, nil
	}
	// Debug ids and states are settled only at the end of the low tier.
	if !c.hasPhase(endOfLowTier) {
		return unexplained(c.logged), nil
	}
	g, err := c.Last().Load(ctx)
	if err != nil {
		return nil, err
	}
	tests := listing.NewTests(g)
	var all []Deoptimized
	for _, trap := range c.logged.Traps {
		all = append(all, explainTrap(trap, g, tests))
	}
	return all, nil
}

func unexplained(logged *hotspot.Compilation) (all []Deoptimized) {
	for _, trap := range logged.Traps {
		all = append(all, Deoptimized{Trap: trap})
	}
	return all
}

func explainTrap(trap hotspot.Trap, g *ir.Graph, tests listing.Tests) Deoptimized {
	var bcis []int32
	for _, frame := range trap.Frames {
		bcis = append(bcis, frame.BCI)
	}
	checks := g.ChecksOfTrap(trap.Reason, trap.DebugID, bcis)
	d := Deoptimized{Trap: trap}
	if origin := ir.CommonOrigin(checks); origin != nil {
		d.Source, d.Java, d.Via = origin.Source(), origin.JavaSource(), origin.Via()
	}
	// If any of several tests may have failed, all of them had to hold.
	var required []string
	for _, check := range checks {
		required = append(required, tests.Required(check))
		if n := cmp.Or(check.Test, check.Origin); n != nil && !slices.Contains(d.Nodes, n.ID) {
			d.Nodes = append(d.Nodes, n.ID)
		}
	}
	slices.Sort(required)
	if !slices.Contains(required, "") {
		d.Test = strings.Join(slices.Compact(required), " && ")
	}
	return d
}

func (d Deoptimized) debugIDText() string { return unlessZero(int(d.DebugID)) }

// Resumes returns where the interpreter took over, if the check's own source is not known.
func (d Deoptimized) Resumes() string {
	if d.Source != "" || len(d.Frames) == 0 {
		return ""
	}
	return d.Frames[0].String()
}

func (d Deoptimized) fields() (kind, what, source string, details []row.Detail) {
	return "deopt", d.Reason, d.Source, []row.Detail{
		{Key: "test", Value: d.Test}, {Key: "debugId", Value: d.debugIDText()}, {Key: "times", Value: strconv.Itoa(d.Times)},
		{Key: "java", Value: d.Java}, {Key: "via", Value: d.Via}, {Key: "resumes", Value: d.Resumes()},
	}
}

func unlessZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}
