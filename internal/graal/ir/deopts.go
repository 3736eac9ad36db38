package ir

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"bgvfs/internal/lists"
)

// This part finds deoptimizations, which leave the compiled code for the interpreter. In early
// graphs a Deoptimize node has its reason, action and debug id as properties. Later phases
// pack the three into one integer, and merge many deoptimizations into one node that takes the
// integer from a phi. Each constant that can reach such a node is unpacked into a Deopt of its
// own. The file checks.go finds the check that each Deopt stands for.

// Deopt is one cause for which a node leaves the compiled code.
type Deopt struct {
	Node           *Node
	Reason, Action string
	// DebugID is the id of the node from which Graal made the deoptimization, or 0.
	DebugID int32
	// Site is what Native Image has in place of a debug id: a serial number.
	Site int32
	// Code is the constant in which the reason, the action and the id were packed, or nil.
	Code *Node
	// Check is what fails. The position of Node may be that of another check.
	Check
	// ChosenAt has the fixed nodes at which control is when this cause is chosen, as in [arrival].
	ChosenAt []*Node
	// number is HotSpot's number for the reason if its meaning depends on the JDK, and otherwise
	// 0.
	number int64
}

// CodeKey is the property in which a memory access that doubles as a null check
// holds its packed debug id, reason and action.
const CodeKey = "deoptReasonAndAction"

var actions = []string{"None", "RecompileIfTooManyDeopts", "InvalidateReprofile", "InvalidateRecompile", "InvalidateStopCompiling"}

// IsGuard reports whether n deoptimizes on a condition.
func (n *Node) IsGuard() bool {
	return n.classEndsWith("Guard") && n.Props.Get("reason") != nil
}

// IsDeopt reports whether n always deoptimizes.
func (n *Node) IsDeopt() bool {
	return n.classEndsWith("Deoptimize") || n.RuntimeCall() == "deoptimize"
}

// IsMergedDeopt reports whether n deoptimizes for whichever cause its input names.
func (n *Node) IsMergedDeopt() bool { return n.Is("DynamicDeoptimize") }

// Deopts returns the deoptimizations other than guards, in the order of their nodes. A node
// into which several were merged is listed once for each. It may decode an earlier graph.
func (g *Graph) Deopts() []Deopt { return g.deopts.get(g.findChecks) }

// Causes is Deopts for a caller that needs no Check, and leaves that empty.
func (g *Graph) Causes() []Deopt { return g.causes.get(g.findCauses) }

// Deopts returns the causes for which n deoptimizes.
func (n *Node) Deopts() []Deopt {
	return about(n, n.graph.Deopts(), func(d Deopt) *Node { return d.Node })
}

// MayHaveReason reports whether a reason is d's, or one of the several that d's number may mean.
func (d Deopt) MayHaveReason(reason string) bool {
	return slices.Contains(strings.Split(d.Reason, "|"), reason)
}

// deoptFinder bounds the work on one graph. Many nodes could share one large phi, or one long
// way through the control flow, so all walks of a sort share a budget.
type deoptFinder struct {
	steps int // how many more nodes or inputs may be visited
	// These do their work at their first call.
	earlier func() CheckPositions
	frames  func() positionsBy[callSite]
}

// spend reports whether the search may take some more steps.
func (f *deoptFinder) spend(steps int) bool {
	f.steps -= steps
	return f.steps >= 0
}

func (g *Graph) findCauses() (all []Deopt) {
	f := &deoptFinder{}
	for _, n := range g.Nodes {
		f.steps += 16 + 2*len(n.InputIDs("values"))
	}
	for _, n := range g.Nodes {
		switch class := n.ShortClass(); {
		case class == "Deoptimize":
			id, _ := strconv.ParseInt(n.Text("debugId"), 10, 32)
			all = append(all, Deopt{Node: n, Reason: n.Text("reason"), Action: n.Text("action"), DebugID: int32(id), ChosenAt: []*Node{n}})
		case n.IsMergedDeopt():
			all = append(all, f.merged(n, n.Input("actionAndReason"))...)
		case n.IsDeopt():
			all = append(all, f.merged(n, n.Input("arguments"))...)
		case n.Props.Get(CodeKey) != nil:
			// The text is as "int[-2059|0xfffffffffffff7f5]".
			_, code, _ := strings.Cut(n.Text(CodeKey), "[")
			code, _, _ = strings.Cut(code, "|")
			all = append(all, unpack(n, code))
		case class == "NullCheck":
			all = append(all, Deopt{Node: n, Reason: "NullCheckException"})
		}
	}
	g.nameReasons(all)
	return all
}

func (g *Graph) findChecks() []Deopt {
	f := &deoptFinder{steps: 256 * len(g.Nodes), earlier: sync.OnceValue(g.earlierChecks), frames: sync.OnceValue(g.framesBySite)}
	all := slices.Clone(g.Causes())
	for i := range all {
		d := &all[i]
		d.Check = f.checkOf(*d)
		d.Origin = cmp.Or(g.standIn(f.betterPosition(*d)), d.Origin)
	}
	return all
}

// arrival is a value that can flow into a merged deoptimization.
type arrival struct {
	value *Node
	// last is the fixed node at which control is when the value is chosen. It is nil if no
	// branch chooses the value.
	last *Node
}

// merged returns a Deopt for each constant that can flow into code.
func (f *deoptFinder) merged(n, code *Node) (causes []Deopt) {
	seen := map[*Node]bool{nil: true}
	indexOf := map[*Node]int{} // of each constant's cause
	for queue := []arrival{{code, n}}; len(queue) > 0 && f.steps > 0; queue = queue[1:] {
		from, last := queue[0].value, queue[0].last
		if i, known := indexOf[from]; known {
			causes[i].ChosenAt = append(causes[i].ChosenAt, last)
		}
		if seen[from] {
			continue
		}
		seen[from] = true
		if value := from.constant(); value != "" {
			deopt := unpack(n, value)
			deopt.Code = from
			deopt.ChosenAt = []*Node{last}
			indexOf[from] = len(causes)
			causes = append(causes, deopt)
		}
		inputs := arrivalsAt(from, last)
		queue = append(queue, inputs...)
		f.steps -= len(inputs)
	}
	if len(causes) == 0 {
		return []Deopt{{Node: n}}
	}
	return causes
}

// arrivalsAt returns the inputs of which n yields one, if n is a phi, a proxy or a conditional.
func arrivalsAt(n, last *Node) (inputs []arrival) {
	ends := n.Input("merge").InputIDs("ends")
	for i, value := range n.InputList("values") {
		input := arrival{value: value}
		if i < len(ends) {
			input.last = n.graph.Node(ends[i])
		}
		inputs = append(inputs, input)
	}
	for _, input := range []arrival{{n.Input("value"), last}, {n.Input("trueValue"), nil}, {n.Input("falseValue"), nil}} {
		if input.value != nil {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

// unpack decodes the integer id<<8 | reason<<3 | action. HotSpot stores its complement, so a
// negative code is HotSpot's and any other code is Native Image's.
func unpack(n *Node, text string) Deopt {
	code, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil:
		return Deopt{Node: n}
	case code < 0:
		code = ^code
		reason := code >> 3 & 31
		d := Deopt{Node: n, Reason: nameOf(hotSpotReasons, "Reason", reason), Action: nameOf(actions, "Action", code&7), DebugID: int32(code >> 8)}
		if reason >= int64(len(hotSpotReasons)) {
			d.number = reason
		}
		return d
	}
	return Deopt{Node: n, Reason: nameOf(nativeReasons, "Reason", code>>3&31), Action: nameOf(actions, "Action", code&7), Site: int32(code >> 8)}
}

// DebugIDIn returns the debug id in a code that machine code stores before it deoptimizes.
func DebugIDIn(code int32) int32 { return unpack(nil, strconv.Itoa(int(code))).DebugID }

func nameOf(known []string, prefix string, number int64) string {
	if number < int64(len(known)) {
		return known[number]
	}
	return prefix + strconv.FormatInt(number, 10)
}

// OnlyDescribesDeopts reports whether n is a constant or a phi whose value is used only as the
// packed code or the speculation of a merged deoptimization.
func (n *Node) OnlyDescribesDeopts() bool {
	if !n.IsConstant() && !n.IsValuePhi() {
		return false
	}
	const maxPhis = 64
	found := false
	holders := []*Node{n}
	for i := 0; i < len(holders); i++ {
		for _, usage := range holders[i].Usages() {
			switch user := usage.By; {
			case user.IsDeopt():
				found = true
			case !user.IsValuePhi() || len(holders) > maxPhis:
				return false
			case !slices.Contains(holders, user):
				holders = append(holders, user)
			}
		}
	}
	return found
}

// This part names the reason in a packed deoptimization code. HotSpot's numbers for most
// reasons differ between JDKs, and a dump does not say which JDK wrote it. So every known
// numbering is tried, and those that contradict the graph are ruled out: by the release of
// Graal, or because a number would mean something that Graal never writes. If the remaining
// numberings disagree, the reason is all their names, as in "Aliasing|TransferToInterpreter".

var (
	// Native Image numbers reasons as JVMCI's enum does.
	nativeReasons = []string{"None", "NullCheckException", "BoundsCheckException", "ClassCastException", "ArrayStoreException",
		"UnreachedCode", "TypeCheckedInliningViolated", "OptimizedTypeCheckViolated", "NotCompiledExceptionHandler", "Unresolved",
		"JavaSubroutineMismatch", "ArithmeticException", "RuntimeConstraint", "LoopLimitCheck", "Aliasing", "TransferToInterpreter"}
	// HotSpot has numbers of its own. Those after these change between JDKs.
	hotSpotReasons = []string{"None", "NullCheckException", "UnreachedCode", "BoundsCheckException", "ClassCastException",
		"ArrayStoreException", "TypeCheckedInliningViolated", "OptimizedTypeCheckViolated"}
)

// numbering gives, for a range of JDKs, the numbers of RuntimeConstraint and Aliasing in
// HotSpot's enum DeoptReason. The other reasons are at fixed distances from those two.
type numbering struct {
	firstJDK, lastJDK    int
	constraint, aliasing int64
}

var numberings = []numbering{
	{8, 8, 12, 20},
	{9, 9, 12, 22},
	{10, 10, 12, 23},
	{11, 12, 13, 24},
	{13, 16, 14, 25},
	{17, 23, 14, 26},
	{24, 24, 14, 25},
	{25, 25, 15, 26},
}

// These are the reasons from numbering.constraint and from numbering.aliasing on. Only C2 gives the empty ones.
var (
	fromConstraint = []string{"RuntimeConstraint", "ArithmeticException", "", "", "LoopLimitCheck"}
	fromAliasing   = []string{"Aliasing", "TransferToInterpreter", "NotCompiledExceptionHandler", "Unresolved", "JavaSubroutineMismatch"}
)

// reason returns what d's number means, or "" if Graal cannot have written d on those JDKs.
func (n numbering) reason(d Deopt) string {
	name := ""
	if i := d.number - n.constraint; i >= 0 && i < int64(len(fromConstraint)) {
		name = fromConstraint[i]
	}
	if i := d.number - n.aliasing; i >= 0 && i < int64(len(fromAliasing)) {
		name = fromAliasing[i]
	}
	if !goTogether(name, d.Action) {
		return ""
	}
	return name
}

// goTogether reports whether Graal ever pairs a reason with an action.
func goTogether(reason, action string) bool {
	switch reason {
	case "ArithmeticException":
		return action != "None"
	case "NotCompiledExceptionHandler":
		return action == "InvalidateRecompile"
	}
	return true
}

// fitsRelease reports whether the Graal that dumped g runs on those JDKs.
func (n numbering) fitsRelease(g *Graph, class string) bool {
	switch {
	case strings.HasPrefix(class, "jdk.graal."): // since 24.0
		return n.lastJDK >= 21
	case !strings.HasPrefix(class, "org.graalvm."):
		return true
	case g.Dumped.Props.Get("speculationLog") != nil: // after 21.2, the last release for JDK 16
		return n.firstJDK == 8 || n.firstJDK == 11 || n.firstJDK == 17
	case g.Dumped.Props.Get("StageFlags") != nil: // later than the copies in JDK 9 and 10
		return n.firstJDK <= 21 && n.firstJDK != 9 && n.firstJDK != 10
	}
	return n.firstJDK <= 21
}

// nameReasons sets the Reason of each deoptimization whose number depends on the JDK.
func (g *Graph) nameReasons(deopts []Deopt) {
	possible := slices.Clone(numberings)
	for _, d := range deopts {
		if d.number != 0 {
			possible = slices.DeleteFunc(possible, func(n numbering) bool {
				return n.reason(d) == "" || !n.fitsRelease(g, d.Node.ClassName())
			})
		}
	}
	for i, d := range deopts {
		if d.number == 0 || len(possible) == 0 {
			continue
		}
		names := lists.Map(possible, func(n numbering) string { return n.reason(d) })
		slices.Sort(names)
		deopts[i].Reason = strings.Join(slices.Compact(names), "|")
	}
}

// PackedReasons returns a function that names the reason in a code that HotSpot's machine code
// stores before it deoptimizes. The name is "" if no deoptimization of g has that code. Without
// a graph every code is taken on trust, and a reason whose number depends on the JDK is a number.
func PackedReasons(g *Graph) func(code int32) string {
	byID := map[int32][]Deopt{}
	if g != nil {
		for _, d := range g.Causes() {
			byID[d.DebugID] = append(byID[d.DebugID], d)
			if id := d.reportedID(); id != d.DebugID {
				byID[id] = append(byID[id], d)
			}
		}
	}
	return func(code int32) string {
		packed := unpack(nil, strconv.Itoa(int(code)))
		if g == nil && packed.Reason != "None" && slices.Contains(actions, packed.Action) {
			return packed.Reason
		}
		name := ""
		for _, d := range byID[packed.DebugID] {
			switch {
			case d.Action != packed.Action:
			case d.Reason == packed.Reason || d.number != 0 && d.number == packed.number:
				return d.Reason
			case packed.number == 0 || d.number != 0 || slices.Contains(hotSpotReasons, d.Reason):
			case name == "" || name == d.Reason:
				name = d.Reason // The graph has this reason by its name, and not by its number.
			default:
				name = packed.Reason
			}
		}
		return name
	}
}
