// This file finds the check of a node that deoptimizes by trapping. Graal deletes the If of a null
// check, and lets whichever access to the object comes next in the schedule trap in its place. That
// access keeps its own position, which is the check's only if the program too uses the object there
// first. So the position is withheld where the graph shows that an earlier use is possible.

package ir

import (
	"slices"
	"strings"

	"bgvfs/codec/bgv"
)

// trapCheck returns the check of a node that traps.
func (f *deoptFinder) trapCheck(n *Node) Check {
	if n.Input("address") != nil && (mayUseReceiver(n) || f.mayFollowAnotherAccess(n)) {
		return Check{Test: n}
	}
	return Check{Origin: n, Test: n}
}

// mayUseReceiver reports whether an access lies in an inlined instance method. Its object may
// then be the method's receiver, which a caller has checked.
func mayUseReceiver(access *Node) bool {
	const static = 8                                     // among a method's modifiers
	if strings.Contains(access.Text("location"), "[]") { // an array is no such receiver
		return false
	}
	frame := access.Origin().Java
	return frame != nil && frame.Caller != nil && frame.Method != nil && frame.Method.Modifiers&static == 0
}

// mayFollowAnotherAccess reports whether trap guards an access to its object that has
// another source, and that does not come later in the program.
func (f *deoptFinder) mayFollowAnotherAccess(trap *Node) bool {
	address := trap.Input("address")
	object := address.Input("base")
	if object == nil {
		object = address.Input("index")
	}
	if object.classEndsWith("Compression") {
		object = object.Input("value")
	}
	if object == nil || trap.Position() == nil {
		return false
	}
	for holders := []*Node{object}; len(holders) > 0; holders = holders[1:] {
		for _, usage := range holders[0].Usages() {
			switch user := usage.By; {
			case !f.spend(1):
				return true
			case user.IsAddress() || user.classEndsWith("Compression"):
				holders = append(holders, user)
			case usage.Port.Name == "address" && runsAfter(user, trap) && user.Position() != nil:
				if !f.isLater(user.Position(), trap.Position()) && !sameSource(user, trap) {
					return true
				}
			}
		}
	}
	return false
}

// runsAfter reports whether the block of first lies on every way to n.
func runsAfter(n, first *Node) bool {
	return n.IsFixed() && first.IsFixed() && first.Block().Dominates(n.Block())
}

// isLater reports whether a has the greater bci in the outermost frame where two stacks differ.
func (f *deoptFinder) isLater(a, b *bgv.Position) bool {
	return slices.Compare(f.bcis(a), f.bcis(b)) > 0
}

// bcis returns the bci of each frame of a stack, outermost first.
func (f *deoptFinder) bcis(frame *bgv.Position) (all []int32) {
	for ; frame != nil && f.spend(1); frame = frame.Caller {
		all = append(all, frame.BCI)
	}
	slices.Reverse(all)
	return all
}
