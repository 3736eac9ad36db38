// This file tells what the compiler has done to each loop. A LoopBegin records how often its loop was
// copied, but not whether Graal takes it for counted, so that is worked out from the loop's exits.

package ir

import (
	"slices"
	"strconv"
	"strings"
	"sync"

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
	lanes := sync.OnceValue(g.lanesByLoop)
	stage := sync.OnceValue(g.Stage)
	for _, n := range g.Nodes {
		if !n.IsLoopBegin() {
			continue
		}
		fate := LoopFate{
			Begin: n, Peeled: n.countAbove(0, "peelings"), Unswitched: n.countAbove(0, "unswitches"), Unrolled: n.countAbove(1, "unrollFactor"),
		}
		if header := g.Flow().fixedBlock(n); header != nil && header.IsHeader() {
			fate.Lanes = lanes()[header.Loop]
			fate.Counting = header.Loop.counting(stage())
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
func (l *Loop) counting(stage Stages) Counting {
	begin := l.Header.First()
	switch {
	case begin.wasCopiedAsCounted():
		return Counted
	case begin.Text("disableCounted") == "true":
		return NotCounted
	}
	counting := NotCounted
	if stage&WithGuards == 0 && begin.Text("canEndsSafepoint") == "false" {
		counting = MaybeCounted // It has lost its safepoint, so a late phase may have folded its counter away.
	}
	for _, b := range l.firstBranches() {
		byExit := l.countingAt(b, l.isWayOut)
		if byExit == Counted && stage&WithGuards == 0 && l.hasKeptSafepoint(b.Last().Input("condition")) {
			return MaybeCounted // It may have got this form only after the phases that optimize loops.
		}
		if byExit != NotCounted {
			return byExit
		}
		// The test of a bounds check is unsigned.
		if b.Last().Input("condition").Is("IntegerLessThan") && l.countingAt(b, (*Block).mayHaveBeenWayOut) != NotCounted {
			counting = MaybeCounted
		}
	}
	// Oracle GraalVM also counts a loop whose test comes last, and its dumps are not always told from others.
	for _, end := range l.Header.Predecessors {
		if l.Holds(end) && len(end.Predecessors) == 1 && l.countingAt(end.Predecessors[0], l.isWayOut) != NotCounted {
			return MaybeCounted
		}
	}
	return counting
}

// hasKeptSafepoint reports whether an innermost loop that tests an int still has its safepoint. Graal
// takes that from a counted loop just before it lowers guards.
func (l *Loop) hasKeptSafepoint(test *Node) bool {
	begin := l.Header.First()
	if begin.Text("canEndsSafepoint") != "true" || !strings.HasPrefix(test.Input("x").Text("stamp"), "i32") {
		return false
	}
	within := begin.graph.Flow().Blocks[l.Header.Index+1 : l.end]
	// The loops of snippets came later.
	return !slices.ContainsFunc(within, func(b *Block) bool { return b.IsHeader() && !b.First().Origin().InSnippet })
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
		onward := lists.Without(b.Exits, func(e Exit) bool { return e.To.deoptimizes() && !l.isWayOut(e.To) })
		if len(onward) != 1 || len(b.Exits) == 1 || onward[0].To.Index <= b.Index {
			break
		}
		b = onward[0].To
	}
	return blocks
}

// isWayOut reports whether a block leaves the loop as the source does. Several such blocks may merge
// before one LoopExit. If the loop has never ended there, the block deoptimizes. Graal makes no guard
// of such a test in a counted loop, and so gives it no debug id.
func (l *Loop) isWayOut(b *Block) bool {
	switch {
	case b.First().IsLoopExit():
		return true
	case b.deoptimizes():
		return b.isUnreached() && b.Last().Number("debugId") == 0
	}
	return !l.Holds(b)
}

// mayHaveBeenWayOut reports whether a block looks like a failed check, as a way out that deoptimizes
// does once it is merged with others or a late phase has made a guard of it.
func (b *Block) mayHaveBeenWayOut() bool { return b.joinsMergedDeopt() || b.isUnreached() }

func (b *Block) isUnreached() bool {
	return b.Last().IsDeopt() && b.Last().Text("reason") == "UnreachedCode"
}

func (b *Block) deoptimizes() bool { return b.Last().IsDeopt() || b.joinsMergedDeopt() }

func (b *Block) joinsMergedDeopt() bool {
	return len(b.Exits) == 1 && b.Exits[0].To.Last().IsMergedDeopt()
}

func (n *Node) hidesCounterTest() bool {
	isPlainLoad := n.IsLoad() && n.MemoryOrder() == "" && !n.Is("VolatileRead")
	return !n.IsPlumbing() && !n.IsGuard() && !isPlainLoad && !n.IsNullCheck() && !n.Is("ArrayLength", "FullInfopoint")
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
	// stepping is by an amount that stays the same, in a direction that the graph does not show.
	stepping
)

// times returns the trend of a value's product with a factor that does not change.
func (t trend) times(factor *Node) trend {
	number, err := strconv.ParseInt(factor.constant(), 10, 64)
	switch {
	case !factor.IsConstant() || err != nil:
		return t.unsure()
	case number < 0:
		return t.negated()
	}
	return t
}

func (t trend) unsure() trend {
	if t == rising || t == falling {
		return stepping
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
	case n.Is("SignExtend"):
		return s.trendOf(n.Input("value"))
	case n.Is("ZeroExtend", "Narrow"): // These keep a counter in order only within some ranges.
		return s.trendOf(n.Input("value")).unsure()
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
