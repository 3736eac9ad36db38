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
		return trace.refusal(errors.New("it tells of no compilation, as a log of engine.TraceCompilation would"))
	}
	join := joinToDumps
	if !vm.HasDumps() {
		join = joinWithoutDumps
	}
	if err := join(vm, trace.Compilations); err != nil {
		return err
	}
	if trace.Dropped > 0 {
		vm.Caveats = append(vm.Caveats, partialTrace)
	}
	return nil
}

func joinToDumps(vm *run.VM, entries []Compilation) error {
	pairs, err := pairTrace(vm.Dumped(), entries)
	if err != nil {
		return err
	}
	if len(pairs.byEntry) == 0 {
		return errors.New("none of its compilations is in the dumps")
	}
	addEntries(vm, pairs, entries)
	for _, c := range pairs.passedOver(vm.Dumped()) {
		c.NoteUninstalled()
	}
	return nil
}

// joinWithoutDumps makes a compilation of each entry that HotSpot's log lacks, as it lacks all failures.
func joinWithoutDumps(vm *run.VM, entries []Compilation) error {
	addresses := lists.Set(lists.Map(vm.Undumped(), func(c *run.Compilation) uint64 { return c.Address }))
	isLogged := func(entry Compilation) bool { return entry.Address != 0 && addresses[entry.Address] }
	if vm.Log != nil && !slices.ContainsFunc(entries, isLogged) {
		return errors.New("none of its code is in HotSpot's log")
	}
	logged := loggedCodeOf(vm)
	previous := new(run.Compilation)
	for i := range entries {
		entry := &entries[i]
		c := logged.take(entry)
		if c != nil {
			previous = c
		} else {
			c = run.Undumped(ir.Unit{ID: entry.ID, Name: entry.Function, Guest: true}, "")
			vm.AddUndumpedNear(c, previous, 1+i)
		}
		c.Identity.Signature = entry.Source
		entry.addTo(c)
	}
	return nil
}

// loggedCode has for each function the code that only HotSpot's log knows, in order.
type loggedCode map[string][]*run.Compilation

func loggedCodeOf(vm *run.VM) loggedCode {
	installed := lists.Where(vm.Undumped(), func(c *run.Compilation) bool { return c.Address != 0 })
	return lists.Group(installed, func(c *run.Compilation) string { return functionKey(c.Unit.Name) })
}

// maxSkipped is how much of a function's code in HotSpot's log may be missing from Truffle's in a row.
const maxSkipped = 1000

// take returns the code that an entry tells of, or nil. It returns each only once, as the VM may put later
// code at the address of code that it has freed. Truffle logs no address if the code is invalid already.
func (l loggedCode) take(entry *Compilation) *run.Compilation {
	name := functionKey(entry.Function)
	waiting := l[name]
	i := slices.IndexFunc(waiting[:min(len(waiting), maxSkipped)], func(c *run.Compilation) bool {
		return c.Address == entry.Address || entry.Address == 0 && c.Tier == entry.Tier
	})
	if i < 0 || entry.HasFailed() {
		return nil
	}
	l[name] = waiting[i+1:]
	return waiting[i]
}

// addEntries gives each entry to its compilation. An entry that neither the dumps nor HotSpot's log know
// becomes a compilation after the previous dumped one of its function, or else before the first.
func addEntries(vm *run.VM, pairs *tracePairs, entries []Compilation) {
	logged := loggedCodeOf(vm)
	previous := map[string]*run.Compilation{}
	absent := map[string][]*Compilation{} // since the previous compilation of each function
	for i := range entries {
		entry := &entries[i]
		name := functionKey(entry.Function)
		if c := pairs.byEntry[entry]; c != nil {
			entry.addTo(c)
			c.Identity.Signature = entry.Source
			if previous[name] == nil {
				for n, early := range absent[name] {
					vm.AddUndumpedNear(early.undumped(c), c, n-len(absent[name]))
				}
			}
			previous[name] = c
			absent[name] = nil
		} else if c := logged.take(entry); c != nil {
			entry.addTo(c)
		} else if pairs.absent[entry] {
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
	fate.Compiler = run.Graal
	fate.Took = cmp.Or(c.Took, fate.Took)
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
