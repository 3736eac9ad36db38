// This file adds what Truffle's log tells to the compilations that pairs.go pairs with it, and adds
// the compilations that the dumps lack. HotSpot's log is joined first. That log knows which check
// failed, but only Truffle's log knows which assumption stopped holding.

package textlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
)

const partialTrace = "Truffle's log tells more than can be kept, so its later compilations are missing"

func joinTrace(ctx context.Context, vm *run.VM, f *run.File) error {
	trace, _, err := run.FactsOf[*Trace](ctx, f)
	if err != nil {
		return err
	}
	if len(trace.Compilations) == 0 {
		return errors.New("it tells of no compilation, as a log of engine.TraceCompilation would")
	}
	pairs, err := pairTrace(vm.Dumped(), trace.Compilations)
	if err != nil {
		return err
	}
	if len(pairs.byEntry) == 0 {
		return errors.New("none of its compilations is in the dumps")
	}
	if trace.Dropped > 0 {
		vm.Caveats = append(vm.Caveats, partialTrace)
	}
	addEntries(vm, pairs, trace.Compilations)
	return nil
}

// installation is a function and the address of its code, which both logs tell.
type installation struct {
	function string
	address  uint64
}

// addEntries gives each entry to its compilation. An entry that neither the dumps nor HotSpot's log know
// becomes a compilation after the previous dumped one of its function, or else before the first.
func addEntries(vm *run.VM, pairs *tracePairs, entries []Compilation) {
	// The VM may put later code at the address of code that it has freed.
	logged := map[installation][]*run.Compilation{}
	for _, c := range vm.Undumped() {
		if c.IsLogged && c.Address != 0 {
			key := installation{functionKey(c.Unit.Name), c.Address}
			logged[key] = append(logged[key], c)
		}
	}
	previous := map[string]*run.Compilation{}
	absent := map[string][]*Compilation{} // since the previous compilation of each function
	for i := range entries {
		entry := &entries[i]
		name := functionKey(entry.Function)
		key := installation{name, entry.Address}
		switch c := pairs.byEntry[entry]; {
		case c != nil:
			entry.addTo(c)
			c.Identity.Signature = entry.Source
			if previous[name] == nil {
				for n, early := range absent[name] {
					vm.AddUndumpedNear(early.undumped(c), c, n-len(absent[name]))
				}
			}
			previous[name] = c
			absent[name] = nil
		case len(logged[key]) > 0:
			entry.addTo(logged[key][0])
			logged[key] = logged[key][1:]
		case pairs.absent[entry]:
			absent[name] = append(absent[name], entry)
			if dumped := previous[name]; dumped != nil {
				vm.AddUndumpedNear(entry.undumped(dumped), dumped, len(absent[name]))
			}
		}
	}
}

// undumped returns the entry as a compilation of the same function as a dumped one.
func (c *Compilation) undumped(dumped *run.Compilation) *run.Compilation {
	made := &run.Compilation{ID: c.ID, Unit: ir.Unit{Name: c.Function, Guest: true}, Method: dumped.Method, Name: dumped.Name}
	c.addTo(made)
	return made
}

// addTo adds the facts of an entry. Adding the same facts again changes nothing.
func (c *Compilation) addTo(known *run.Compilation) {
	known.Identity.Target = c.Target
	fate := &known.Fate
	fate.Tier = cmp.Or(fate.Tier, c.Tier)
	if c.HasFailed() {
		fate.Fail(c.Failure)
		return
	}
	fate.Outcome = run.Done
	fate.Bytes = cmp.Or(fate.Bytes, c.Bytes)
	if c.Deopts > 0 && !fate.IsLogged && len(fate.Events) == 0 {
		fate.Events = []run.Event{run.UnexplainedDeopts(c.Deopts)}
	}
	causes := c.Invalidations
	hasOtherEnd := len(fate.Trapped)+len(fate.Events) > 0 && !slices.ContainsFunc(fate.Events, isVague)
	if len(causes) == 0 && !hasOtherEnd && c.Tier > 0 && c.NextTier > c.Tier {
		causes = []string{fmt.Sprintf("replaced by tier %d", c.NextTier)}
	}
	if len(causes) == 0 {
		return
	}
	fate.Events = lists.Without(fate.Events, func(event run.Event) bool {
		told, ok := event.(run.Invalidated)
		return ok && (told.IsVague || slices.Contains(causes, told.Cause))
	})
	for _, cause := range causes {
		fate.Events = append(fate.Events, run.Invalidated{Cause: cause})
	}
}

func isVague(event run.Event) bool {
	told, ok := event.(run.Invalidated)
	return ok && told.IsVague
}
