// This file finds the check behind a trap that the VM has reported. The report has a reason, a
// debug id, and the state at which the interpreter took over. The debug id names the check, but a
// trap that the processor raises may have the id 0. The candidates are then the nodes that can trap
// for that reason and that have the reported state. A state is shared by all checks up to the next
// side effect, so several checks may remain, and the caller is given all of them.

package ir

import (
	"strconv"
	"strings"

	"bgvfs/internal/text/java"
)

// Frame is a bytecode in a method, such as "java.lang.String.length".
type Frame struct {
	Method string
	BCI    int32
}

// ChecksOfTrap returns each check of a final graph that can have caused a trap. The frames are
// those of the reported state, innermost first.
func (g *Graph) ChecksOfTrap(reason string, debugID int32, frames []Frame) []Check {
	var named, inState []Check
	for _, d := range g.Deopts() {
		if !d.MayHaveReason(reason) {
			continue
		}
		hasState := d.Node.Input("stateBefore").hasFrames(frames)
		isNamed := debugID != 0 && d.reportedID() == debugID
		if isNamed {
			named = append(named, d.Check)
		}
		if hasState && (isNamed || debugID == 0 && d.mayLackID()) {
			inState = append(inState, d.Check)
		}
	}
	if debugID == 0 {
		inState = append(inState, g.uncheckedTraps(reason, frames)...)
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
func (g *Graph) uncheckedTraps(reason string, frames []Frame) (checks []Check) {
	for _, n := range g.Nodes {
		var state *Node
		switch {
		case reason == "ArithmeticException" && n.IsDivision() && !n.Input("y").IsConstant():
			state = n.Input("stateBefore")
		case reason == "NullCheckException" && n.Text("usedAsNullCheck", "nullCheck") == "true" && len(n.Deopts()) == 0:
			if n.Input("stateBefore").hasFrames(frames) {
				checks = append(checks, trapCheck(n))
			}
		case reason == "NotCompiledExceptionHandler" && n.Is("Invoke"):
			state = n.Input("stateDuring")
		}
		if state.hasFrames(frames) {
			checks = append(checks, Check{Origin: n, Test: n})
		}
	}
	return checks
}

// IsDivision reports whether n divides integers or takes their remainder, and may trap.
func (n *Node) IsDivision() bool { return n.Is("SignedDiv", "SignedRem", "UnsignedDiv", "UnsignedRem") }

// hasFrames reports whether n is a frame state with those frames.
func (n *Node) hasFrames(frames []Frame) bool {
	for _, frame := range frames {
		if n == nil || n.Text("bci") != strconv.Itoa(int(frame.BCI)) || !frame.mayBeOf(n.Text("code")) {
			return false
		}
		n = n.Input("outerFrameState")
	}
	return n == nil && len(frames) > 0
}

// mayBeOf reports whether a method, as a state names it, may be the frame's. Old releases name
// none, and a log spells the classes that the VM generates in another way than a dump.
func (f Frame) mayBeOf(method string) bool {
	class := java.WithoutPackage(java.Qualifier(f.Method))
	return method == "" || holdsAny(f.Method, "0x", "$$", "LambdaForm") || strings.Contains(method, class+"."+java.WithoutPackage(f.Method)+"(")
}
