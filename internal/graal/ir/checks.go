// This file finds the check behind each cause of a deoptimization. The position of the node that
// deoptimizes is often another check's: Graal merges the deoptimizations that share a state, and
// gives the position of the first to the merged node, to its constants and to the Ends that lead
// to it. But when Graal lowered each guard, it gave the guard's position to an If and to the Begin
// of the failing branch. So the control flow is followed backwards from each cause to that Begin.
// Where the ways to one cause come from different lines, the cause has no check.

package ir

import (
	"strings"

	"bgvfs/codec/bgv"
)

// Check is what fails when a deoptimization happens. What the graph does not tell is nil.
type Check struct {
	// Origin is the node whose position is that of the check.
	Origin *Node
	// Test is the node that makes the check: an If, a switch, an arithmetic node that branches
	// on overflow, or a node that traps. It is nil if several different tests lead to the cause.
	Test *Node
	// Negated says that Test is an If whose condition had to be false, and not true.
	Negated bool
}

// and returns what is known of a cause that either of two checks may have led to.
func (c Check) and(other Check) Check {
	if !sameSource(c.Origin, other.Origin) {
		c.Origin = nil
	}
	if c.Test != other.Test || c.Negated != other.Negated {
		c.Test, c.Negated = nil, false
	}
	return c
}

func sameSource(a, b *Node) bool {
	return a == b || a.Source() == b.Source() && a.JavaSource() == b.JavaSource() && a.Via() == b.Via()
}

// SourceNode returns the node whose position stands for n. For a node that always deoptimizes,
// that is the origin of its check, or nil if its causes have different sources.
func (n *Node) SourceNode() *Node {
	if n == nil || !n.IsDeopt() {
		return n
	}
	var checks []Check
	for _, d := range n.Deopts() {
		checks = append(checks, d.Check)
	}
	return CommonOrigin(checks)
}

// hasLostItsBranch reports whether d comes from a branch in the program, and Graal has replaced
// that branch by a snippet or a trapping access. Those have the position at which the condition was
// computed or the object was used, which may be in another method than the branch.
func (d Deopt) hasLostItsBranch() bool {
	isBranch := d.Reason == "UnreachedCode" || strings.Contains(d.Reason, "TransferToInterpreter")
	return isBranch && d.Origin != nil && (d.Origin.Input("address") != nil || d.Origin.IsBegin() && d.Origin.Origin().inSnippet)
}

// plainCheck returns the check of a Deoptimize node.
func (f *deoptFinder) plainCheck(n *Node, debugID int32) Check {
	check := f.checkBefore(n, n)
	// Once all causes but one have left a merged node, Graal replaces it by a new Deoptimize with
	// the merged node's position. Such a node has a debug id, and is newer than the node before
	// it. A Deoptimize that was made from a guard is older than its Begin.
	before := n.predecessor().By
	if debugID == 0 || before == nil || before.ID > n.ID {
		check.Origin = n
	}
	return check
}

// checkBefore returns the check whose failure leads to the fixed node last, on the way to deopt.
func (f *deoptFinder) checkBefore(last, deopt *Node) Check {
	var check Check
	found := false
	for ways := []*Node{last}; len(ways) > 0; {
		n := ways[len(ways)-1]
		ways = ways[:len(ways)-1]
		if n == nil || !f.spend(1) {
			return Check{}
		}
		edge := n.predecessor()
		switch before := edge.By; {
		case n.Is("Merge") && f.spend(len(n.InputIDs("ends"))):
			ways = append(ways, n.InputList("ends")...)
		case before.isSplit() && found:
			check = check.and(f.checkAt(edge, n, deopt))
		case before.isSplit():
			check, found = f.checkAt(edge, n, deopt), true
		case before.Is("Begin", "KillingBegin", "LoopExit", "Merge"):
			ways = append(ways, before)
		default:
			// Other code runs first, so no branch decides on this deoptimization.
			return Check{}
		}
	}
	return check
}

// checkAt returns the check of a split that fails by taking an edge to begin.
func (f *deoptFinder) checkAt(edge Usage, begin, deopt *Node) Check {
	split := edge.By
	check := Check{Test: split, Negated: edge.Port.Name == "trueSuccessor"}
	switch {
	// A LoopExit is not asked, because Graal adds it while it merges the deoptimizations.
	case begin.Is("Begin") && begin.Source() != "":
		check.Origin = begin
	case split.Source() != "":
		check.Origin = split
	case split.IsTypeSwitch() && f.inlinesAt(split, deopt.Position()):
		check.Origin = deopt
	}
	return check
}

// inlinesAt reports whether a case of a type switch starts with code that was inlined at a call.
// The switch that chooses between inlined methods has no position of its own. Positions are compared
// by content, because a dump may define one position twice, and a reader may load it twice.
func (f *deoptFinder) inlinesAt(split *Node, call *bgv.Position) bool {
	if call == nil {
		return false
	}
	for _, exit := range split.Block().Exits {
		if !f.spend(1) || len(exit.To.Fixed) < 2 {
			continue
		}
		for frame := exit.To.Fixed[1].Position(); frame != nil && f.spend(1); frame = frame.Caller {
			if frame.Caller != nil && frame.Caller.Hash() == call.Hash() {
				return true
			}
		}
	}
	return false
}

// predecessor returns the control edge that leads to n. Its By is nil if there is none.
func (n *Node) predecessor() Usage {
	for _, usage := range n.Usages() {
		if usage.Successor {
			return usage
		}
	}
	return Usage{}
}

func (n *Node) isSplit() bool {
	return n != nil && (n.IsBranch() || len(n.Class.Successors) > 1)
}
