// This file finds the check behind each cause of a deoptimization. The position of the node that
// deoptimizes is often another check's. Graal merges the deoptimizations that share a state, and
// gives the position of the first to the merged node, to its constants and to the Ends that lead
// to it. It also deletes the If of a null check, and lets whichever access to the object comes
// next trap in its place.
//
// So the graph at the end of the tier before is asked first (earlier.go). Failing that, the control
// flow is followed backwards from the cause to the branch that decides on it. Where the ways to one
// cause come from different lines, the cause has no source.

package ir

import (
	"cmp"
	"slices"
	"sync"

	"bgvfs/codec/bgv"
	"bgvfs/internal/lists"
)

// Check is what fails when a deoptimization happens. What the dump does not tell is nil.
type Check struct {
	// Origin has the position of the check. It may be no node of the graph, and have nothing else.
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

// CommonOrigin returns a node with the source of all the checks, or nil if their sources differ.
func CommonOrigin(checks []Check) *Node {
	if len(checks) == 0 || slices.ContainsFunc(checks, func(c Check) bool { return !sameSource(c.Origin, checks[0].Origin) }) {
		return nil
	}
	return checks[0].Origin
}

// SourceNode returns the node whose position stands for n, or nil. For a node that only deoptimizes,
// or that traps and has no position, that is the origin that its checks have in common. For a switch
// that has no position, it is the call or the switch that it replaced.
func (n *Node) SourceNode() *Node {
	switch {
	case n == nil:
	case n.IsDeopt() || n.IsNullCheck() || n.Position() == nil && n.Props.Get(CodeKey) != nil:
		return CommonOrigin(lists.Map(n.Deopts(), func(d Deopt) Check { return d.Check }))
	case n.IsSwitch() && n.Source() == "":
		return n.graph.switchOrigins.get(n.graph.findSwitchOrigins)[n]
	}
	return n
}

// findSwitchOrigins is for the switches that have no position. Graal makes a switch anew when it drops
// a key, and keeps its cases. The default case of a switch on a receiver makes the call, or deoptimizes.
func (g *Graph) findSwitchOrigins() map[*Node]*Node {
	origins := map[*Node]*Node{}
	for _, d := range g.Deopts() {
		if d.Test.IsTypeSwitch() && d.Reason == "TypeCheckedInliningViolated" {
			origins[d.Test] = d.Origin
		}
	}
	earlier := sync.OnceValue(g.earlierChecks)
	for _, b := range g.Flow().Blocks {
		switch edge := b.First().predecessor(); {
		case edge.By == nil || !edge.By.IsSwitch() || edge.By.Position() != nil || origins[edge.By] != nil:
		case !edge.By.IsTypeSwitch():
			origins[edge.By] = g.standIn(earlier().switches[b.First().ID])
		case edge.By.defaultSuccessor() == edge.Index:
			origins[edge.By] = lists.Find(b.Fixed, (*Node).IsCall)
		}
	}
	return origins
}

// defaultSuccessor returns the index of the successor that a switch takes for any other key, or -1.
func (n *Node) defaultSuccessor() int {
	successors, _ := n.Props.Get("keySuccessors").(bgv.Ints)
	if len(successors) == 0 {
		return -1
	}
	return int(successors[len(successors)-1])
}

// checkOf returns what the graph itself tells of the check of a cause.
func (f *deoptFinder) checkOf(d Deopt) Check {
	if !d.Node.IsDeopt() {
		return trapCheck(d.Node)
	}
	for i, last := range d.ChosenAt {
		if check := f.checkBefore(last, d); i == 0 {
			d.Check = check
		} else {
			d.Check = d.and(check)
		}
	}
	if d.isBranch() && d.Origin.Origin().InSnippet {
		d.Origin = nil
	}
	if d.hasOwnPosition() && !d.isAtItsBranch() {
		d.Origin = d.Node
	}
	return d.Check
}

// isAtItsBranch reports whether d is code that never ran, and its origin is the If that decides to run it. That
// need not be the branch that the parser saw, which unrolling a loop can remove.
func (d Deopt) isAtItsBranch() bool { return d.isBranch() && d.Test.Is("If") && d.Origin == d.Test }

// hasOwnPosition reports whether d's node has the position of the check. Once all causes but one have
// left a merged node, Graal replaces it by a new Deoptimize with the merged node's position. Such
// a node has a debug id, and is newer than the node before it.
func (d Deopt) hasOwnPosition() bool {
	before := d.Node.predecessor().By
	return d.Node.Is("Deoptimize") && d.Node.Source() != "" && (d.DebugID == 0 || before == nil || before.ID > d.Node.ID)
}

// isBranch reports whether d comes from a branch in the program.
func (d Deopt) isBranch() bool { return holdsAny(d.Reason, "UnreachedCode", "TransferToInterpreter") }

// MayHaveSnippetsID reports whether DebugID may be no node of this graph. A snippet that is used
// after guards are lowered has had its own guards lowered apart, and keeps their ids.
//
// Graal also replaces the program's test of a type by a snippet. That has the position at which the
// type was first tested, which may be in another method than the check.
func (d Deopt) MayHaveSnippetsID() bool {
	testsType := d.isBranch() || holdsAny(d.Reason, "Type", "Cast", "ArrayStore")
	return d.Origin.Origin().InSnippet && !testsType
}

// trapCheck returns the check of a node that traps. An access has the position of its own bytecode,
// which need not be the one that checks its object. Only a snippet checks what its own slow path returned.
func trapCheck(n *Node) Check {
	check := Check{Test: n}
	if object := n.TrappingObject().unaliased(); object.Origin().InSnippet && object.RuntimeCall() != "" {
		check.Origin = object
	} else if n.IsDivision() {
		check.Origin = n
	}
	return check
}

// TrappingObject returns the object that n would trap on if it were null, or nil. A compressed
// reference may be the index of an address that has no base.
func (n *Node) TrappingObject() *Node {
	operand := n.Input("address")
	if n.IsNullCheck() {
		operand = n.Input("object")
	}
	if !operand.IsAddress() {
		return operand
	}
	return cmp.Or(operand.Input("base"), operand.Input("index"))
}

// checkBefore returns the check whose failure leads to the fixed node last, on the way to d.
func (f *deoptFinder) checkBefore(last *Node, d Deopt) Check {
	var check Check
	found := false
	for ways := []*Node{last}; len(ways) > 0; {
		n := lists.Pop(&ways)
		if n == nil || !f.spend(1) {
			return Check{}
		}
		edge := n.predecessor()
		switch before := edge.By; {
		case n.Is("Merge") && f.spend(len(n.InputIDs("ends"))):
			ways = append(ways, n.InputList("ends")...)
		case before.isSplit() && found:
			check = check.and(checkAt(edge, n, d))
		case before.isSplit():
			check, found = checkAt(edge, n, d), true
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
func checkAt(edge Usage, begin *Node, d Deopt) Check {
	split := edge.By
	check := Check{Test: split, Negated: edge.Port.Name == "trueSuccessor"}
	if split.Source() != "" {
		check.Origin = split
	}
	// The Begin that Graal makes of a guard is newer than the guard and has its position, even once
	// several tests have become one switch. The parser's Begin has the position of the branch's target.
	isOfGuard := begin.Is("Begin") && begin.Source() != "" && 0 < d.DebugID && d.DebugID < begin.ID
	if isOfGuard && !check.Origin.Is("If") {
		check.Origin = begin
	}
	return check
}

// predecessor returns the control edge that leads to n. Its By is nil if there is none.
func (n *Node) predecessor() Usage {
	return lists.Find(n.Usages(), func(u Usage) bool { return u.Successor })
}

func (n *Node) isSplit() bool {
	return n != nil && (n.IsBranch() || len(n.Class.Successors) > 1)
}
