package listing

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"bgvfs/internal/graal/ir"
)

// line writes one node.
func (w *writer) line(n *ir.Node) *Line {
	line := &Line{Node: n}
	stamp := ir.ParseStamp(n.Text("stamp"))
	code, isComputation := w.computation(n)
	if !isComputation {
		code = w.statement(n, line)
		if !strings.HasPrefix(code, "New ") && stamp.Type != "-" {
			line.Type = typeName(stamp.Type)
		}
	}
	separator := " "
	if stamp.Type != "" || !n.HasEffect() || n.Is("CommitAllocation") && line.More == nil {
		separator = " = "
	}
	line.Code = id(n) + separator + code + w.exits(n, line)
	return line
}

// computation writes the nodes that read best as expressions, and whose type is plain to see.
func (w *writer) computation(n *ir.Node) (string, bool) {
	if text, ok := w.condition(n, true); ok {
		return text, true
	}
	switch n.ShortClass() {
	case "Conditional":
		return w.input(n, "condition") + " ? " + w.input(n, "trueValue") + " : " + w.input(n, "falseValue"), true
	case "Negate":
		return "-" + w.input(n, "value"), true
	case "Not":
		return "~" + w.input(n, "value"), true
	case "IntegerAddExact", "IntegerSubExact", "IntegerMulExact", "IntegerAddExactSplit", "IntegerSubExactSplit", "IntegerMulExactSplit":
		return "exact " + w.input(n, "x") + " " + exactOperator(n) + " " + w.input(n, "y"), true
	case "OffsetAddress", "AMD64Address", "AArch64Address":
		return "&" + w.address(n), true
	}
	// Graal labels an operator with its symbol.
	symbol := n.Class.Template
	if symbol != "" && len(symbol) <= 4 && !strings.ContainsFunc(symbol, unicode.IsLetter) && n.Input("x") != nil && n.Input("y") != nil {
		return w.input(n, "x") + " " + literal(symbol, maxName) + " " + w.input(n, "y"), true
	}
	return "", false
}

// soleOperands names the one input that matters, for classes that need no more words than their own.
var soleOperands = map[string]string{
	"Return": "result", "Unwind": "exception", "ArrayLength": "array", "Box": "value", "AllocatingBox": "value", "PureBox": "value",
	"Unbox": "value", "SignExtend": "value", "ZeroExtend": "value", "Narrow": "value", "FloatConvert": "value", "Reinterpret": "value",
	"Abs": "value", "Sqrt": "value", "LoadHub": "value", "LoadHubOrNull": "value", "GetClass": "object", "ClassGetHub": "clazz",
	"MonitorEnter": "object", "MonitorExit": "object", "NullCheck": "object", "Blackhole": "value", "FinalFieldBarrier": "value",
	"PublishWrites": "allocation", "If": "condition", "IntegerSwitch": "value", "TypeSwitch": "value",
}

func (w *writer) statement(n *ir.Node, line *Line) string {
	class := n.ShortClass()
	if port, ok := soleOperands[class]; ok {
		if n.Input(port) == nil {
			return class
		}
		return class + " " + w.input(n, port)
	}
	if code, ok := w.access(n, line); ok {
		return code
	}
	if code, ok := w.allocation(n, line); ok {
		return code
	}
	switch {
	case isConstant(n):
		return constant(n)
	case n.Is("ValuePhi"):
		return w.phi(n)
	case n.IsGuard():
		return "Guard " + w.test(n) + " else " + literal(n.Text("reason"), maxName)
	case n.IsDeopt():
		return words("Deoptimize", w.reasons(n))
	case n.IsCall():
		return w.call(n, line)
	case n.RuntimeCall() != "":
		return "ForeignCall " + literal(n.RuntimeCall(), maxName) + "(" + w.inputs(n, "arguments") + ")"
	case n.Is("BytecodeException"):
		return class + " " + literal(n.Text("exceptionKind", "exceptionClass"), maxName) + "(" + w.inputs(n, "arguments") + ")"
	case n.Is("VirtualFrameGet", "VirtualFrameIs", "VirtualFrameSet"):
		slot := class + " " + w.input(n, "frame") + "[" + literal(n.Text("frameSlotIndex"), maxName) + "]"
		if n.Is("VirtualFrameSet") {
			return slot + " <- " + w.input(n, "value")
		}
		return slot
	}
	label := literal(strings.TrimSpace(n.Label()), maxName)
	if inputs := w.namedInputs(n); inputs != "" {
		return label + "(" + inputs + ")"
	}
	return label
}

func (w *writer) phi(n *ir.Node) string {
	var ends []*ir.Block
	if merge := n.Input("merge"); merge != nil && merge.IsFixed() {
		b := merge.Block()
		if w.ends[b] == nil {
			w.ends[b] = w.graph.Flow().Ends(b)
		}
		ends = w.ends[b]
	}
	var choices []string
	for i, value := range n.InputList("values") {
		from := "?"
		if i < len(ends) {
			from = w.blockName(ends[i])
		}
		choices = append(choices, from+": "+w.operand(value))
	}
	return "Phi(" + strings.Join(choices, ", ") + ")"
}

func (w *writer) call(n *ir.Node, line *Line) string {
	call := n.Call()
	target := n.Input("callTarget")
	if call.Kind == "Virtual" || call.Kind == "Interface" {
		line.Remarks = append(line.Remarks, strings.ToLower(call.Kind))
	}
	name := member(call.Target)
	if target.Text("targetMethod") == "" && target.Input("computedAddress") != nil {
		name = "*" + w.input(target, "computedAddress")
	}
	return "Invoke " + name + "(" + w.inputs(target, "arguments") + ")"
}

// reasons names each cause once, although many may have been merged into the node.
func (w *writer) reasons(n *ir.Node) string {
	const most = 6
	deopts := w.graph.Deopts()
	first, _ := slices.BinarySearchFunc(deopts, n, func(d ir.Deopt, n *ir.Node) int { return cmp.Compare(d.Node.Place, n.Place) })
	var reasons []string
	for _, d := range deopts[first:] {
		if d.Node != n {
			break
		}
		reasons = append(reasons, literal(d.Reason, maxName))
	}
	slices.Sort(reasons)
	reasons = nonEmpty(slices.Compact(reasons)...)
	if len(reasons) > most {
		reasons = append(reasons[:most], "...")
	}
	return strings.Join(reasons, ", ")
}

// exits writes where a split leads. A switch has a line for each successor.
func (w *writer) exits(n *ir.Node, line *Line) string {
	if !n.IsFixed() || n.Block().Last() != n || len(n.Block().Exits) < 2 && !n.IsBranch() {
		return ""
	}
	var targets []string
	keys := keysBySlot(n)
	for _, exit := range n.Block().Exits {
		to := w.blockName(exit.To)
		switch exit.Port {
		case "trueSuccessor", "falseSuccessor":
			targets = append(targets, words(to, Percent(exit.Probability)))
		case "next":
			targets = append(targets, to)
		case "exceptionEdge":
			targets = append(targets, "throws "+to)
		case "overflowSuccessor":
			targets = append(targets, "overflows "+to)
		case "successors":
			key := cmp.Or(strings.Join(keys[exit.Slot], ", "), "successor "+strconv.Itoa(exit.Slot))
			line.More = append(line.More, words(key, "->", to, Percent(exit.Probability)))
		default:
			targets = append(targets, words(literal(exit.Port, maxName), to))
		}
	}
	return prefixed(" -> ", strings.Join(targets, ", "))
}
