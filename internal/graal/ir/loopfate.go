// This file tells what the compiler has done to each loop. A LoopBegin records how often its loop was
// copied, but not whether Graal takes it for counted, so that is worked out from the loop's exits.

package ir

import (
	"slices"
	"strconv"

	"bgvfs/internal/lists"
)

// LoopFate is what has happened to a loop so far. A number is 0 if that has not happened.
type LoopFate struct {
	Begin *Node
	// Peeled is how many iterations were copied in front of the loop.
	Peeled int
	// Unrolled is how many iterations of the source one iteration does.
	Unrolled int
	// Unswitched is how many tests were moved out of the loop, each by making a copy of it for each answer.
	Unswitched int
	// Lanes is the length of the longest vector that the loop computes or stores.
	Lanes    int
	Counting Counting
}

// Counting says whether a loop is counted, which it must be to be unrolled or vectorized, and to lose its safepoint.
type Counting string

// The answers.
const (
	Counted      Counting = "yes"
	NotCounted   Counting = "no"
	MaybeCounted Counting = ""
)

// LoopFates returns the fate of each loop, in the order of the nodes.
func (g *Graph) LoopFates() (fates []LoopFate) {
	var lanes map[*Loop]int
	for _, n := range g.Nodes {
		if !n.IsLoopBegin() {
			continue
		}
		if lanes == nil {
			lanes = g.lanesByLoop()
		}
		fate := LoopFate{
			Begin: n, Peeled: n.countAbove(0, "peelings"), Unswitched: n.countAbove(0, "unswitches"), Unrolled: n.countAbove(1, "unrollFactor"),
		}
		if header := g.Flow().fixedBlock(n); header != nil && header.IsHeader() {
			fate.Lanes = lanes[header.Loop]
			fate.Counting = header.Loop.counting()
		}
		fates = append(fates, fate)
	}
	return fates
}

// countAbove returns a property if it is a number above the one that the node starts with, and else 0.
func (n *Node) countAbove(initial float64, key string) int {
	if count := n.Number(key); count > initial {
		return int(count)
	}
	return 0
}

func (g *Graph) lanesByLoop() map[*Loop]int {
	lanes := map[*Loop]int{}
	for _, n := range g.Nodes {
		count := lanesIn(n.Text("stamp"))
		if count == 0 {
			continue
		}
		// A vector that is the same in each iteration is made before the loop, so its users count.
		for _, usage := range n.Usages() {
			if b := usage.By.Block(); b != nil && !usage.By.IsState() {
				lanes[b.Loop] = max(lanes[b.Loop], count)
			}
		}
	}
	return lanes
}

// counting follows Graal's rule. The first thing that an iteration does, apart from checks and reads, must
// be to compare a counter with a limit, and to leave the loop once the counter has passed the limit.
func (l *Loop) counting() Counting {
	begin := l.Header.First()
	switch {
	case begin.wasCopiedAsCounted():
		return Counted
	case begin.Text("disableCounted") == "true":
		return NotCounted
	}
	counting := NotCounted
	for _, b := range l.firstBranches() {
		if byExit := l.countingAt(b, (*Block).isWayOut); byExit != NotCounted {
			return byExit
		}
		// Once deoptimizations are merged, a way out that deoptimizes looks like a check. That of bounds is unsigned.
		if b.Last().Input("condition").Is("IntegerLessThan") && l.countingAt(b, (*Block).joinsMergedDeopt) != NotCounted {
			counting = MaybeCounted
		}
	}
	// Oracle GraalVM also counts a loop whose test comes last, and its dumps are not always told from others.
	for _, end := range l.Header.Predecessors {
		if l.Holds(end) && len(end.Predecessors) == 1 && l.countingAt(end.Predecessors[0], (*Block).isWayOut) != NotCounted {
			return MaybeCounted
		}
	}
	return counting
}

// wasCopiedAsCounted reports whether a loop is the result of an optimization that takes only counted loops.
func (n *Node) wasCopiedAsCounted() bool {
	return slices.Contains([]string{"PRE_LOOP", "MAIN_LOOP", "POST_LOOP"}, n.Text("loopType"))
}

// firstBranches returns the blocks of the checks with which an iteration starts, and that of its first
// other branch. It stops early at an effect.
func (l *Loop) firstBranches() (blocks []*Block) {
	for b := l.Header; !slices.ContainsFunc(b.Fixed[:len(b.Fixed)-1], (*Node).hidesCounterTest); {
		blocks = append(blocks, b)
		onward := lists.Without(b.Exits, func(e Exit) bool { return e.To.isFailedCheck() })
		if len(onward) != 1 || len(b.Exits) == 1 || onward[0].To.Index <= b.Index {
			break
		}
		b = onward[0].To
	}
	return blocks
}

// isFailedCheck reports whether a block is what a guard has been lowered to.
func (b *Block) isFailedCheck() bool {
	return !b.isWayOut() && (b.Last().IsDeopt() || b.joinsMergedDeopt())
}

func (b *Block) joinsMergedDeopt() bool {
	return len(b.Exits) == 1 && b.Exits[0].To.Last().IsMergedDeopt()
}

func (n *Node) hidesCounterTest() bool {
	return !n.IsPlumbing() && !n.IsGuard() && !n.IsLoad() && !n.IsNullCheck() && !n.Is("ArrayLength", "FullInfopoint")
}

// isWayOut reports whether a block leaves a loop as the source does. If the loop has never ended there, the
// block deoptimizes. Graal makes no guard of such a test in a counted loop, and so gives it no debug id.
func (b *Block) isWayOut() bool {
	last := b.Last()
	return b.First().IsLoopExit() || last.IsDeopt() && last.Text("reason") == "UnreachedCode" && last.Number("debugId") == 0
}

// countingAt tells whether the branch that ends a block goes to some exit at a counter's limit.
func (l *Loop) countingAt(b *Block, isExit func(*Block) bool) Counting {
	exit := slices.IndexFunc(b.Exits, func(e Exit) bool { return isExit(e.To) })
	test := b.Last().Input("condition")
	if exit < 0 || !test.Is("IntegerLessThan", "IntegerBelow", "IntegerEquals") {
		return NotCounted
	}
	search := counterSearch{loop: l, budget: maxCounterNodes}
	x := search.trendOf(test.Input("x"))
	y := search.trendOf(test.Input("y"))
	// The loop goes on while x < y, or else while y <= x.
	if b.Exits[exit].Port == "trueSuccessor" {
		x, y = y, x
	}
	switch {
	case search.budget < 0:
		return MaybeCounted
	case x == irregular || y == irregular || (x == constant) == (y == constant):
		return NotCounted
	case x == stepping || y == stepping || test.Is("IntegerEquals"):
		return MaybeCounted // Graal decides by the ranges of the step, the start and the limit.
	case x == rising || y == falling:
		return Counted
	}
	return NotCounted
}

// trend is how a value changes from one iteration to the next.
type trend int

const (
	irregular trend = iota
	constant
	rising
	falling
	// stepping is by an amount that stays the same, and whose sign is not known.
	stepping
)

// times returns the trend of a value's product with a factor that does not change.
func (t trend) times(factor *Node) trend {
	number, err := strconv.ParseInt(factor.constant(), 10, 64)
	switch {
	case t == irregular || t == constant:
		return t
	case !factor.IsConstant() || err != nil:
		return stepping
	case number < 0:
		return t.negated()
	}
	return t
}

func (t trend) negated() trend {
	switch t {
	case rising:
		return falling
	case falling:
		return rising
	}
	return t
}

// maxCounterNodes bounds the nodes that are visited for one test.
const maxCounterNodes = 1000

type counterSearch struct {
	loop   *Loop
	budget int
}

func (s *counterSearch) trendOf(n *Node) trend {
	switch {
	case n == nil || s.budget < 0:
		return irregular
	case s.isInvariant(n):
		return constant
	case n.IsValuePhi():
		return s.trendOfPhi(n)
	case n.IsCast():
		return s.trendOf(n.Input("object"))
	case n.Is("SignExtend", "ZeroExtend", "Narrow"):
		return s.trendOf(n.Input("value"))
	case n.Is("Negate"):
		return s.trendOf(n.Input("value")).negated()
	}
	x, y := n.Input("x"), n.Input("y")
	switch {
	case !n.Is("Add", "Sub", "Mul", "LeftShift"):
		return irregular
	case n.Is("Sub") && s.isInvariant(x):
		return s.trendOf(y).negated()
	case !n.Is("LeftShift") && s.isInvariant(x):
		x, y = y, x
	case !s.isInvariant(y):
		return irregular
	}
	if n.Is("Mul") {
		return s.trendOf(x).times(y)
	}
	return s.trendOf(x)
}

// trendOfPhi recognises a phi to which every iteration adds the same step.
func (s *counterSearch) trendOfPhi(phi *Node) trend {
	values := phi.InputList("values")
	if phi.Input("merge") != s.loop.Header.First() || len(values) < 2 || len(slices.Compact(slices.Clone(values[1:]))) != 1 {
		return irregular
	}
	next := values[1]
	switch x, y := next.Input("x"), next.Input("y"); {
	case next.Is("Add") && x == phi && s.isInvariant(y):
		return rising.times(y)
	case next.Is("Add") && y == phi && s.isInvariant(x):
		return rising.times(x)
	case next.Is("Sub") && x == phi && s.isInvariant(y):
		return falling.times(y)
	}
	return irregular
}

// isInvariant reports whether a value depends on nothing that the loop computes.
func (s *counterSearch) isInvariant(n *Node) bool {
	s.budget--
	if n == nil || s.budget < 0 {
		return false
	}
	if n.IsPhi() {
		n = n.Input("merge")
	}
	if n.IsFixed() {
		return !s.loop.Holds(n.graph.Flow().fixedBlock(n))
	}
	for _, input := range n.Neighbours(ToInput) {
		if input != nil && !s.isInvariant(input) {
			return false
		}
	}
	return true
}
