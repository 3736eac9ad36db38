// This file finds the check behind a trap that the VM has reported. The report has a reason, a
// debug id, and the state at which the interpreter took over. The debug id names the check, but a
// trap that the processor raises may have the id 0. The candidates are then the nodes that can trap
// for that reason and that have the reported state. A state is shared by all checks up to the next
// side effect, so several checks may remain, and the caller is given all of them.

package ir

import (
	"slices"
	"strconv"
	"strings"
)

// ChecksOfTrap returns each check of a final graph that can have caused a trap. bcis has the
// bytecode index of each frame of the reported state, innermost first.
func (g *Graph) ChecksOfTrap(reason string, debugID int32, bcis []int32) []Check {
	var named, inState []Check
	for _, d := range g.Deopts() {
		if !slices.Contains(strings.Split(d.Reason, "|"), reason) {
			continue
		}
		hasState := d.Node.Input("stateBefore").hasBCIs(bcis)
		isNamed := debugID != 0 && d.reportedID() == debugID
		if isNamed {
			named = append(named, d.Check)
		}
		if hasState && (isNamed || debugID == 0 && d.mayLackID()) {
			inState = append(inState, d.Check)
		}
	}
	if debugID == 0 {
		inState = append(inState, g.uncheckedTraps(reason, bcis)...)
	}
	if len(inState) > 0 {
		return inState
	}
	return named
}

// reportedID returns the debug id under which the VM reports d. When Graal emits a Deoptimize
// that has no debug id, it uses the id of the node.
func (d Deopt) reportedID() int32 {
	if d.DebugID == 0 && d.Node.Is("Deoptimize") {
		return d.Node.ID
	}
	return d.DebugID
}

// mayLackID reports whether the VM can report d with the debug id 0. If an access traps, the VM
// learns the id only if Graal gave the access a reason of its own, and some releases never do.
func (d Deopt) mayLackID() bool { return d.DebugID == 0 || !d.Node.IsDeopt() }

// uncheckedTraps returns the operations with a state that fail without a Deopt of their own.
func (g *Graph) uncheckedTraps(reason string, bcis []int32) (checks []Check) {
	for _, n := range g.Nodes {
		var state *Node
		switch {
		case reason == "ArithmeticException" && n.IsDivision() && !n.Input("y").IsConstant():
			state = n.Input("stateBefore")
		case reason == "NullCheckException" && n.Text("usedAsNullCheck", "nullCheck") == "true" && len(n.Deopts()) == 0:
			if n.Input("stateBefore").hasBCIs(bcis) {
				finder := &deoptFinder{steps: 256 * len(g.Nodes)}
				checks = append(checks, finder.trapCheck(n))
			}
		case reason == "NotCompiledExceptionHandler" && n.Is("Invoke"):
			state = n.Input("stateDuring")
		}
		if state.hasBCIs(bcis) {
			checks = append(checks, Check{Origin: n, Test: n})
		}
	}
	return checks
}

// IsDivision reports whether n divides integers or takes their remainder, and may trap.
func (n *Node) IsDivision() bool { return n.Is("SignedDiv", "SignedRem", "UnsignedDiv", "UnsignedRem") }

// hasBCIs reports whether n is a frame state whose frames are at those bytecode indexes.
func (n *Node) hasBCIs(bcis []int32) bool {
	for _, bci := range bcis {
		if n == nil || n.Text("bci") != strconv.Itoa(int(bci)) {
			return false
		}
		n = n.Input("outerFrameState")
	}
	return n == nil && len(bcis) > 0
}

// CommonOrigin returns a node with the source of all the checks, or nil if their sources differ.
func CommonOrigin(checks []Check) *Node {
	if len(checks) == 0 || slices.ContainsFunc(checks, func(c Check) bool { return !sameSource(c.Origin, checks[0].Origin) }) {
		return nil
	}
	return checks[0].Origin
}
