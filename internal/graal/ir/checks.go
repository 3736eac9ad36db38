package ir

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/lists"
)

// This part finds the check behind each cause of a deoptimization. The position of the node that
// deoptimizes is often another check's: Graal merges the deoptimizations that share a state, and
// gives the position of the first to the merged node, to its constants and to the Ends that lead
// to it. But when Graal lowered each guard, it gave the guard's position to an If and to the Begin
// of the failing branch. So the control flow is followed backwards from each cause to that Begin.
// Where the ways to one cause come from different lines, the cause has no check.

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
	return CommonOrigin(lists.Map(n.Deopts(), func(d Deopt) Check { return d.Check }))
}

// hasLostItsBranch reports whether d comes from a branch in the program, and Graal has replaced
// that branch by a snippet or a trapping access. Those have the position at which the condition was
// computed or the object was used, which may be in another method than the branch.
func (d Deopt) hasLostItsBranch() bool {
	isBranch := d.Reason == "UnreachedCode" || strings.Contains(d.Reason, "TransferToInterpreter")
	return isBranch && d.Origin != nil && (d.Origin.Input("address") != nil || d.Origin.IsBegin() && d.Origin.Origin().InSnippet)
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
		n := lists.Pop(&ways)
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
	return lists.Find(n.Usages(), func(u Usage) bool { return u.Successor })
}

func (n *Node) isSplit() bool {
	return n != nil && (n.IsBranch() || len(n.Class.Successors) > 1)
}

// This part finds the check of a node that deoptimizes by trapping. Graal deletes the If of a null
// check, and lets whichever access to the object comes next in the schedule trap in its place. That
// access keeps its own position, which is the check's only if the program too uses the object there
// first. So the position is withheld where the graph shows that an earlier use is possible.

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
	object := cmp.Or(address.Input("base"), address.Input("index"))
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

// This part finds the check behind a trap that the VM has reported. The report has a reason, a
// debug id, and the state at which the interpreter took over. The debug id names the check, but a
// trap that the processor raises may have the id 0. The candidates are then the nodes that can trap
// for that reason and that have the reported state. A state is shared by all checks up to the next
// side effect, so several checks may remain, and the caller is given all of them.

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
