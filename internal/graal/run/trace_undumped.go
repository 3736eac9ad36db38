package run

import (
	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/textlog"
	"bgvfs/internal/text/row"
)

// This file adds to a story the compilations that Truffle's log knows and the dumps lack. If
// HotSpot's log knows such a compilation too, story_undumped.go tells it, with Truffle's reasons.

const partialTrace = "Truffle's log tells more than can be kept, so its later compilations are missing"

// tracedRows are the rows of undumped compilations that a story has around a dumped compilation.
type tracedRows struct {
	before, after Story
	// isPartial is set if Truffle's log was too long to be kept whole.
	isPartial bool
}

// undumpedEntry says that Truffle's log has a compilation of which there is no dump.
type undumpedEntry struct{ *textlog.Compilation }

func (u undumpedEntry) fields() (kind, what, source string, details []row.Detail) {
	outcome := Done
	if u.HasFailed() {
		outcome = Failed
	}
	return "compiled", string(outcome), "", []row.Detail{
		{Key: "id", Value: u.ID}, {Key: "tier", Value: unlessZero(u.Tier)},
		{Key: "bytes", Value: unlessZero(u.Bytes)}, {Key: "dumped", Value: "no"},
	}
}

// addUndumped puts each absent entry after the previous dumped compilation of its function, or
// else before the first. It replaces the rows from another copy of the log.
func addUndumped(pairs *tracePairs, entries []textlog.Compilation) {
	previous := map[string]*Compilation{}
	early := map[string]Story{}
	byAddress := undumpedByAddress(pairs)
	for i := range entries {
		entry := &entries[i]
		name := functionKey(entry.Function)
		if c := pairs.byEntry[entry]; c != nil {
			c.traced.before = early[name]
			c.traced.after = nil
			delete(early, name)
			previous[name] = c
			continue
		}
		// The VM may put later code at the address of code that it has freed.
		place := codePlace{name, entry.Address}
		switch twins := byAddress[place]; {
		case len(twins) > 0:
			twins[0].vm.traced[twins[0].logged] = entry
			byAddress[place] = twins[1:]
		case !pairs.absent[entry]:
		case previous[name] != nil:
			previous[name].traced.after = append(previous[name].traced.after, rowsOf(entry)...)
		default:
			early[name] = append(early[name], rowsOf(entry)...)
		}
	}
}

func rowsOf(entry *textlog.Compilation) Story {
	var undumped Compilation
	undumped.addTraced(entry)
	rows := Story{{Event: undumpedEntry{entry}}}
	for _, event := range undumped.Events {
		rows = append(rows, StoryRow{Event: event})
	}
	return rows
}

// codePlace is a function and the address of its code, which both logs tell.
type codePlace struct {
	function string
	address  uint64
}

// vmCompilation is a compilation in a log of HotSpot.
type vmCompilation struct {
	vm     *vmLog
	logged *hotspot.Compilation
}

// undumpedByAddress returns the undumped guest code in the logs of HotSpot that the pairs are joined to.
func undumpedByAddress(pairs *tracePairs) map[codePlace][]vmCompilation {
	byAddress := map[codePlace][]vmCompilation{}
	seen := map[*vmLog]bool{}
	for c := range pairs.paired {
		if c.vm == nil || seen[c.vm] {
			continue
		}
		seen[c.vm] = true
		c.vm.traced = map[*hotspot.Compilation]*textlog.Compilation{}
		for _, logged := range c.vm.Compilations {
			if c.vm.isUndumped[logged] && logged.Address != 0 {
				place := codePlace{functionKey(logged.Guest), logged.Address}
				byAddress[place] = append(byAddress[place], vmCompilation{c.vm, logged})
			}
		}
	}
	return byAddress
}

// undumpedEnds returns what both logs tell of the end of an undumped compilation.
func (vm *vmLog) undumpedEnds(logged *hotspot.Compilation) []Event {
	undumped := Compilation{logged: logged, Events: invalidationOf(logged)}
	if entry := vm.traced[logged]; entry != nil {
		undumped.addTraced(entry)
	}
	return undumped.Events
}
