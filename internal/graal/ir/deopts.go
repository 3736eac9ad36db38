package ir

import (
	"strconv"
	"strings"
)

// Deopt is one cause for which a node leaves the compiled code.
type Deopt struct {
	Node           *Node
	Reason, Action string
	// DebugID is the id of the node that it was made from, or 0.
	DebugID int32
	// Site is what Native Image has in place of a debug id: a serial number.
	Site int32
	// Code is the constant that held all this, if one did.
	Code *Node
	// number is HotSpot's for the reason, if that depends on the JDK, and else 0.
	number int64
}

// CodeKey is the property in which a memory access that doubles as a null check
// holds its packed debug id, reason and action.
const CodeKey = "deoptReasonAndAction"

var actions = []string{"None", "RecompileIfTooManyDeopts", "InvalidateReprofile", "InvalidateRecompile", "InvalidateStopCompiling"}

// IsGuard reports whether n deoptimizes on a condition.
func (n *Node) IsGuard() bool {
	return strings.HasSuffix(n.ShortClass(), "Guard") && n.Props.Get("reason") != nil
}

// IsDeopt reports whether n always deoptimizes.
func (n *Node) IsDeopt() bool {
	return strings.HasSuffix(n.ShortClass(), "Deoptimize") || n.RuntimeCall() == "deoptimize"
}

// Deopts returns the deoptimizations other than guards. A node that several
// were merged into is listed for each.
func (g *Graph) Deopts() []Deopt { return g.deopts.get(g.findDeopts) }

func (g *Graph) findDeopts() (all []Deopt) {
	// Many nodes could share one large phi, so the walks share a budget.
	budget := 0
	for _, n := range g.Nodes {
		budget += 16 + 2*len(n.inputIDs("values"))
	}
	for _, n := range g.Nodes {
		switch class := n.ShortClass(); {
		case class == "Deoptimize":
			id, _ := strconv.ParseInt(n.Text("debugId"), 10, 32)
			all = append(all, Deopt{Node: n, Reason: n.Text("reason"), Action: n.Text("action"), DebugID: int32(id)})
		case class == "DynamicDeoptimize":
			all = g.appendMerged(all, n, n.Input("actionAndReason"), &budget)
		case n.IsDeopt():
			all = g.appendMerged(all, n, n.Input("arguments"), &budget)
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

// appendMerged appends a Deopt for each constant that can flow into code.
func (g *Graph) appendMerged(all []Deopt, n, code *Node, budget *int) []Deopt {
	start := len(all)
	seen := map[*Node]bool{nil: true}
	for queue := []*Node{code}; len(queue) > 0 && *budget > 0; queue = queue[1:] {
		from := queue[0]
		if seen[from] {
			continue
		}
		seen[from] = true
		if value := from.constant(); value != "" {
			deopt := unpack(n, value)
			deopt.Code = from
			all = append(all, deopt)
		}
		for _, port := range []string{"values", "value", "trueValue", "falseValue"} {
			for _, id := range from.inputIDs(port) {
				queue = append(queue, g.Node(id))
				*budget--
			}
		}
	}
	if len(all) == start {
		all = append(all, Deopt{Node: n})
	}
	return all
}

// unpack reads id<<8 | reason<<3 | action, which HotSpot complements.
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

func nameOf(known []string, prefix string, number int64) string {
	if number < int64(len(known)) {
		return known[number]
	}
	return prefix + strconv.FormatInt(number, 10)
}
