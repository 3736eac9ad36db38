package run

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/row"
)

// This file has the events that end a compilation or its code, of which several kinds of log may tell.
// It explains a trap by the checks in the compilation's last graph.

// Invalidated says that the VM threw the compiled code away, for a cause other than a failed check.
type Invalidated struct {
	// Cause is the assumption that stopped holding, or another cause, in the log's words.
	Cause string
	// IsVague is set if the cause is only the VM's general word. A log that knows the
	// assumption should replace such an event.
	IsVague bool
}

// Failure says why a compilation failed.
type Failure struct {
	Message string
	// Source is the innermost frame of the user's code, if the log tells it.
	Source string
}

var _ Event = Invalidated{}

func (i Invalidated) fields() (kind, what, source string, details []row.Detail) {
	return "invalidated", i.Cause, "", nil
}

func (f Failure) fields() (kind, what, source string, details []row.Detail) {
	return "failed", f.Message, f.Source, nil
}

// abandoned is the reason for which the VM will not compile a method again.
type abandoned string

func (reason abandoned) fields() (kind, what, source string, details []row.Detail) {
	return "abandoned", string(reason), "", nil
}

// UnexplainedDeopts counts the deoptimizations in a log that does not say what failed.
type UnexplainedDeopts int

func (times UnexplainedDeopts) fields() (kind, what, source string, details []row.Detail) {
	return "deopt", "", "", []row.Detail{{Key: "times", Value: strconv.Itoa(int(times))}}
}

func isFailure(event Event) bool {
	_, ok := event.(Failure)
	return ok
}

// Fail marks the compilation as failed. It replaces the message of an earlier log, and
// keeps that log's source only if the new failure has none.
func (f *Fate) Fail(failure Failure) {
	f.Outcome = Failed
	f.Failure = failure.Message
	if earlier := slices.IndexFunc(f.Events, isFailure); earlier >= 0 {
		failure.Source = cmp.Or(failure.Source, f.Events[earlier].(Failure).Source)
	}
	f.Events = slices.DeleteFunc(slices.Clone(f.Events), isFailure)
	f.Events = append(f.Events, failure)
}

// NoteUninstalled records that the VM got no code, although the graphs may be complete.
func (f *Fate) NoteUninstalled() {
	f.IsUninstalled = true
	if f.Outcome != Failed {
		f.Outcome = Unfinished
	}
}

// Trap is a deoptimization that happened one or more times.
type Trap struct {
	// Reason is in the word of the compiler that made the code.
	Reason string
	// Action is what the VM was to do with the code, in Graal's word. It is "" if the log does not tell it.
	Action  string
	DebugID int32
	// Frames are where the interpreter took over, innermost first. That is the last
	// state before the check, and is often on an earlier line.
	Frames []ir.Frame
	Times  int
}

// Deoptimized says that a check in the compiled code failed. What the dump cannot tell is "".
type Deoptimized struct {
	Trap
	// Source, Java and Via are where the check is, as in summary.txt.
	Source, Java, Via string
	// Test is what had to hold, with the names of code.txt.
	Test string
	// Nodes are the ids of the tests in the last graph that may have failed.
	Nodes []int32
}

// Traps returns how many deoptimizations happened. ok is false if no log tells of the compilation.
func (c *Compilation) Traps() (count int, ok bool) {
	return lists.Sum(c.Trapped, func(trap Trap) int { return trap.Times }), c.IsLogged
}

// Deoptimizations returns the checks that failed, in the order of their first failure. It decodes
// the last graph only if there are any.
func (c *Compilation) Deoptimizations(ctx context.Context) ([]Deoptimized, error) {
	all := lists.Map(c.Trapped, func(trap Trap) Deoptimized { return Deoptimized{Trap: trap} })
	// Debug ids and states are settled only at the end of the low tier.
	if len(all) == 0 || !c.HasFinalGraph() {
		return all, nil
	}
	g, err := c.Last().Load(ctx)
	if err != nil {
		return nil, err
	}
	tests := listing.NewTests(g)
	for i := range all {
		all[i].explain(g, tests)
	}
	return all, nil
}

func (d *Deoptimized) explain(g *ir.Graph, tests listing.Tests) {
	checks := g.ChecksOfTrap(d.Reason, d.DebugID, d.Frames)
	if origin := ir.CommonOrigin(checks); origin != nil {
		d.Source, d.Java, d.Via = origin.Source(), origin.JavaSource(), origin.Via()
	}
	// If any of several tests may have failed, all of them had to hold.
	var required []string
	for _, check := range checks {
		required = append(required, tests.Required(check))
		if check.Test != nil {
			d.Nodes = lists.AppendNew(d.Nodes, check.Test.ID)
		}
	}
	slices.Sort(required)
	if !slices.Contains(required, "") {
		d.Test = strings.Join(slices.Compact(required), " && ")
	}
}

// Resumes returns where the interpreter took over, if the check's own source is not known.
func (d Deoptimized) Resumes() string {
	if d.Source != "" || len(d.Frames) == 0 {
		return ""
	}
	return d.Frames[0].Method + " bci=" + strconv.Itoa(int(d.Frames[0].BCI))
}

func (d Deoptimized) fields() (kind, what, source string, details []row.Detail) {
	return "deopt", d.Reason, d.Source, []row.Detail{
		{Key: "test", Value: d.Test}, {Key: "debugId", Value: row.UnlessZero(d.DebugID)}, {Key: "times", Value: strconv.Itoa(d.Times)},
		{Key: "java", Value: d.Java}, {Key: "via", Value: d.Via}, {Key: "resumes", Value: d.Resumes()},
		{Key: "action", Value: d.Action},
	}
}
