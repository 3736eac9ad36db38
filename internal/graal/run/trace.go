package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"bgvfs/internal/graal/beside"
	"bgvfs/internal/graal/textlog"
	"bgvfs/internal/text/row"
)

// This file adds what Truffle's log tells to the compilations that trace_pairs.go pairs with
// it. HotSpot's log is joined first. That log knows which check failed, but only Truffle's log
// knows which assumption stopped holding.

// joinTraces is the joiner of Truffle's logs.
func joinTraces(ctx context.Context, all []*Compilation, files []*beside.File) error {
	for _, file := range files {
		if err := joinTrace(ctx, all, file); err != nil {
			file.NoteUnjoined(err.Error())
		} else {
			file.NoteJoined()
		}
	}
	return nil
}

// joinTrace returns an error that says why the file is not joined.
func joinTrace(ctx context.Context, all []*Compilation, file *beside.File) error {
	trace, err := file.Trace(ctx)
	if err != nil {
		return err
	}
	if len(trace.Compilations) == 0 {
		return errors.New("it tells of no compilation, as a log of engine.TraceCompilation would")
	}
	pairs, err := pairTrace(all, trace.Compilations)
	if err != nil {
		return err
	}
	if len(pairs.byEntry) == 0 {
		return errors.New("none of its compilations is in the dumps")
	}
	for i := range trace.Compilations {
		entry := &trace.Compilations[i]
		if c := pairs.byEntry[entry]; c != nil {
			c.addTraced(entry)
			c.traced.isPartial = trace.Dropped > 0
		}
	}
	addUndumped(pairs, trace.Compilations)
	return nil
}

// addTraced adds the facts of an entry. Adding the same facts again changes nothing.
func (c *Compilation) addTraced(entry *textlog.Compilation) {
	c.Tier = cmp.Or(c.Tier, entry.Tier)
	if entry.HasFailed() {
		c.addFailure(entry.Failure)
		return
	}
	c.Outcome = Done
	c.Bytes = cmp.Or(c.Bytes, entry.Bytes)
	if entry.Deopts > 0 && c.logged == nil && len(c.Events) == 0 {
		c.Events = []Event{tracedDeopts(entry.Deopts)}
	}
	causes := entry.Invalidations
	traps, _ := c.Traps()
	hasOtherEnd := traps+len(c.Events) > 0 && !slices.ContainsFunc(c.Events, isVague)
	if len(causes) == 0 && !hasOtherEnd && entry.Tier > 0 && entry.NextTier > entry.Tier {
		causes = []string{fmt.Sprintf("replaced by tier %d", entry.NextTier)}
	}
	if len(causes) == 0 {
		return
	}
	c.Events = slices.DeleteFunc(slices.Clone(c.Events), func(event Event) bool {
		told, ok := event.(Invalidated)
		return ok && (told.IsVague || slices.Contains(causes, told.Cause))
	})
	for _, cause := range causes {
		c.Events = append(c.Events, Invalidated{Cause: cause})
	}
}

func isVague(event Event) bool {
	told, ok := event.(Invalidated)
	return ok && told.IsVague
}

// tracedDeopts counts the deoptimizations in Truffle's log, which does not say what failed.
type tracedDeopts int

func (times tracedDeopts) fields() (kind, what, source string, details []row.Detail) {
	return "deopt", "", "", []row.Detail{{Key: "times", Value: strconv.Itoa(int(times))}}
}
