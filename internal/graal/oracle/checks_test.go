// This file holds the checks. Each compares one kind of link in the mount with the truth from the
// generator or the VM, and counts the link as right, blank or wrong.

package oracle

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// graalReasons gives Graal's word for each reason in HotSpot's log.
var graalReasons = map[string]string{
	"range_check":                        "BoundsCheckException",
	"class_check":                        "ClassCastException",
	"null_check":                         "NullCheckException",
	"div0_check":                         "ArithmeticException",
	"intrinsic_or_type_checked_inlining": "TypeCheckedInliningViolated",
	"bimorphic_or_optimized_type_check":  "OptimizedTypeCheckViolated",
	"not_compiled_exception_handler":     "NotCompiledExceptionHandler",
	"null_assert_or_unreached0":          "UnreachedCode",
}

// checkTraps checks that the deopt row of each trap has the line and the reason of the check that
// the driver made fail.
func checkTraps(r *run, c *compilation, result *tally) {
	for _, trap := range r.traps {
		failed, planned := r.failed[trap.Thread]
		// A trap that the processor raises can have the debug id 0, which names no row.
		if trap.CompileID != c.id || !planned || trap.DebugID == "0" {
			continue
		}
		reason := graalReasons[trap.Reason]
		if !slices.Contains(failed.reasons, reason) {
			result.wrong("%v: the VM gives the reason %s for line %d, and the generator %v", c, trap.Reason, failed.line, failed.reasons)
			continue
		}
		rows := slices.DeleteFunc(c.rows(c.last(), "summary.txt", "deopt"), func(deopt row) bool {
			return debugID(deopt) != trap.DebugID
		})
		if len(rows) == 0 {
			result.wrong("%v: no deopt row has the debug id %s of line %d", c, trap.DebugID, failed.line)
		}
		// Copies of a check, as in a peeled loop, can share a debug id.
		for _, deopt := range rows {
			if slices.Contains(strings.Split(deopt[2], "|"), reason) {
				judgeLine(c, failed, deopt, result)
			} else {
				result.wrong("%v: want the reason %s: %v", c, reason, deopt)
			}
		}
	}
}

// judgeLine checks that a deopt row has the line of a check, or no source.
func judgeLine(c *compilation, failed check, deopt row, result *tally) {
	source := deopt[3]
	if failed.inJDK && strings.HasPrefix(source, "java.") {
		source = deopt.detail("via")
	}
	switch {
	case deopt[3] == "-":
		result.blank()
		result.note("%v: no source for line %d, %s: %v", c, failed.line, c.program.lines[failed.line-1], deopt)
	case lineOf(source) != failed.line:
		result.wrong("%v: want line %d, %s: %v", c, failed.line, c.program.lines[failed.line-1], deopt)
	default:
		result.right()
	}
}

// checkStory checks that story.txt counts every trap of a compilation, and that its rows have
// the reason and the line of each check that the driver made fail.
func checkStory(r *run, c *compilation, result *tally) {
	deopts := slices.DeleteFunc(slices.Clone(c.story), func(r row) bool { return r[0] != "deopt" })
	untold := 0
	for _, trap := range r.traps {
		if trap.CompileID != c.id {
			continue
		}
		untold++
		if failed, planned := r.failed[trap.Thread]; planned {
			judgeTrap(c, trap, failed, deopts, result)
		}
	}
	for _, deopt := range deopts {
		// The VM logs an exception that has no compiled handler in another element, without a debug id.
		if deopt[2] != "NotCompiledExceptionHandler" || deopt.detail("debugId") != "" {
			untold -= number(c.t, deopt.detail("times"))
		}
	}
	if untold != 0 {
		result.wrong("%v: the log has %d more traps than story.txt", c, untold)
	}
}

// judgeTrap judges every row that can stand for a trap.
func judgeTrap(c *compilation, trap trap, failed check, deopts []row, result *tally) {
	rows := slices.DeleteFunc(slices.Clone(deopts), func(deopt row) bool {
		return deopt[2] != graalReasons[trap.Reason] || cmp.Or(deopt.detail("debugId"), "0") != trap.DebugID
	})
	if len(rows) == 0 {
		result.wrong("%v: no row stands for %v on line %d: %v", c, trap, failed.line, deopts)
	}
	for _, deopt := range rows {
		judgeLine(c, failed, deopt, result)
	}
}

// debugID returns the number under which the VM reports a deopt row.
func debugID(deopt row) string {
	if id := deopt.detail("debugId"); id != "" {
		return id
	}
	id, _ := splitName(deopt[1])
	return id
}

// checkAllocationCount checks that code without calls has allocs=0 exactly if it allocated no bytes.
func checkAllocationCount(r *run, c *compilation, result *tally) {
	if !c.isFirst {
		return
	}
	for _, node := range c.graph(c.last()) {
		if sortOf(node[1]) == call {
			return
		}
	}
	allocated := r.allocated[c.program.class]
	if (c.allocs == 0) != (allocated == 0) {
		result.wrong("%v: allocs=%d, and the VM counted %d bytes", c, c.allocs, allocated)
		return
	}
	result.right()
}

// checkEliminated checks that no phase is said to eliminate an object that reaches the heap.
func checkEliminated(_ *run, c *compilation, result *tally) {
	for _, p := range c.phases {
		if p.unchanged {
			continue
		}
		for _, eliminated := range c.rows(p, "diff.txt", "eliminated") {
			line := lineOf(eliminated[3])
			_, escapes := c.program.escaping[line]
			switch {
			case line == 0:
				result.blank()
				result.note("%v, graph %s: %v", c, p.index, eliminated)
			case escapes:
				result.wrong("%v, graph %s: the object reaches the heap: %v", c, p.index, eliminated)
			default:
				result.right()
			}
		}
	}
}

// checkEscapes checks that escapes= names the store, call or return that the generator wrote for
// the object, and a copy of it that can run after the allocation.
func checkEscapes(_ *run, c *compilation, result *tally) {
	for _, p := range c.phases {
		if p.unchanged {
			continue
		}
		allocs := c.rows(p, "summary.txt", "alloc")
		if len(allocs) == 0 {
			continue
		}
		g := c.graph(p)
		flow := g.flow()
		live := runsAfter(flow, "0")
		for _, alloc := range allocs {
			id, _ := splitName(alloc[1])
			named, _ := splitName(alloc.detail("escapes"))
			want, escapes := c.program.escaping[allocatingLine(alloc)]
			switch {
			case !live[id] || named != "" && !live[named]:
				// In the middle of a phase, a part of the graph may not be connected yet.
			case named == "" && (!escapes || alloc.detail("cause") != ""):
			case named == "", allocatingLine(alloc) == 0:
				result.blank()
				result.note("%v, graph %s: %v", c, p.index, alloc)
			case !runsAfter(flow, id)[named]:
				result.wrong("%v, graph %s: the escape cannot run after the allocation: %v", c, p.index, alloc)
			case g.escape(named) != want:
				result.wrong("%v, graph %s: the object leaves by %v, not by %v: %v", c, p.index, want, g.escape(named), alloc)
			default:
				result.right()
			}
		}
	}
}

// allocatingLine returns the line of the program that an alloc row names, or 0. A box is made in the JDK.
func allocatingLine(alloc row) int { return cmp.Or(lineOf(alloc[3]), lineOf(alloc.detail("via"))) }

// checkCauses checks that the last graph tells why an object remains although it does not escape,
// and that no graph gives a cause that the generator did not write.
func checkCauses(_ *run, c *compilation, result *tally) {
	for _, p := range c.phases {
		if p.unchanged && p != c.last() {
			continue
		}
		for _, alloc := range c.rows(p, "summary.txt", "alloc") {
			want := c.program.causes[allocatingLine(alloc)]
			got := alloc.detail("cause")
			switch {
			case got == "" && (want == "" || p != c.last() || alloc.detail("escapes") != ""):
			case got == "":
				result.blank()
				result.note("%v: want the cause %s: %v", c, want, alloc)
			case want != "" && strings.HasPrefix(got, want):
				result.right()
			default:
				result.wrong("%v, graph %s: want the cause %q: %v", c, p.index, want, alloc)
			}
		}
	}
}

// unloweredGraphs returns the graphs whose nodes are followed: the method as it was parsed, and
// the method with its callees inlined.
func (c *compilation) unloweredGraphs() (graphs []graph) {
	for _, p := range c.phases {
		if p.title == "After parsing" || p.title == "Before phase HighTierLowering" {
			graphs = append(graphs, c.graph(p))
		}
	}
	return graphs
}

// follow returns the ids of the nodes of the last graph that a node's history leads to. It calls
// visit for each became row on the way, with the name of the node that was removed.
func (c *compilation) follow(id string, seen map[string]bool, visit func(removed string, became row)) (ends []string) {
	if seen[id] {
		return nil
	}
	seen[id] = true
	removed := ""
	for _, event := range c.history(id) {
		switch event[2] {
		case "removed":
			removed = event[3]
		case "became":
			visit(removed, event)
			next, _ := splitName(event[3])
			ends = append(ends, c.follow(next, seen, visit)...)
		}
	}
	if removed == "" {
		return []string{id}
	}
	return ends
}

// checkAccesses checks that the history of each load, store and call that is still in the last
// graph leads to that same access.
func checkAccesses(_ *run, c *compilation, result *tally) {
	last := c.graph(c.last())
	survives := map[access]bool{}
	for id := range last {
		survives[last.access(id)] = true
	}
	starts := map[string]access{}
	for _, g := range c.unloweredGraphs() {
		for id := range g {
			if a := g.access(id); survives[a] && slices.Contains(c.program.accesses, a) {
				starts[id] = a
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(starts)) {
		want := starts[id]
		ends := c.follow(id, map[string]bool{}, func(string, row) {})
		stranger := slices.IndexFunc(ends, func(end string) bool { return last.access(end) != want })
		switch {
		case len(ends) == 0:
			result.blank()
			result.note("%v: the history of node %s, %v, ends before the last graph", c, id, want)
		case stranger >= 0:
			result.wrong("%v: node %s, %v, leads to node %s, %v", c, id, want, ends[stranger], last.access(ends[stranger]))
		default:
			result.right()
		}
	}
}

// checkBecame checks that no node with an effect is said to become a node with another sort of
// effect. A load, call or branch may become a plain value, but a store has no value.
func checkBecame(_ *run, c *compilation, result *tally) {
	visit := func(removed string, became row) {
		_, oldClass := splitName(removed)
		_, newClass := splitName(became[3])
		before := sortOf(oldClass)
		after := sortOf(newClass)
		switch {
		case before == "":
		case before == after, after == "" && before != store:
			result.right()
		default:
			result.wrong("%v, graph %s: %s became %s", c, became[0], removed, became[3])
		}
	}
	seen := map[string]bool{}
	for _, g := range c.unloweredGraphs() {
		for _, id := range slices.Sorted(maps.Keys(g)) {
			if sortOf(g[id][1]) != "" {
				c.follow(id, seen, visit)
			}
		}
	}
}
