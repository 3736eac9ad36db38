package listing

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/java"
	"bgvfs/internal/text/plain"
)

// line writes one node.
func (w *writer) line(n *ir.Node) *Line {
	line := &Line{Node: n}
	stamp := ir.ParseStamp(n.Text("stamp"))
	// Computations and allocations show their type in their code, so they get none in the comment.
	code, showsType := w.computation(n)
	if !showsType && notationOf(n).form == byLabel {
		code, showsType = w.allocation(n, line)
	}
	if !showsType {
		code = w.statement(n, line)
	}
	if (!showsType || takesTypeFromConstants(n)) && stamp.Type != "-" {
		line.Type = typeName(stamp.Type)
	}
	separator := " "
	if stamp.Type != "" || !n.HasEffect() || n.IsCommit() && line.More == nil {
		separator = " = "
	}
	line.Code = id(n) + separator + code + w.exits(n, line)
	return line
}

// takesTypeFromConstants reports whether the code of a computation leaves its type open, as
// "1 << v2" and "v1 ? 1 : 0" do, because a constant is written without its width.
func takesTypeFromConstants(n *ir.Node) bool {
	if notationOf(n).form == conditional {
		return n.Input("trueValue").IsConstant() && n.Input("falseValue").IsConstant()
	}
	return n.Input("x").IsConstant() && (n.Input("y").IsConstant() || n.IsShift())
}

// computation writes the nodes that read best as expressions, and whose type is plain to see.
func (w *writer) computation(n *ir.Node) (string, bool) {
	if text, ok := w.condition(n, true); ok {
		return text, true
	}
	switch how := notationOf(n); how.form {
	case conditional:
		return w.input(n, "condition") + " ? " + w.input(n, "trueValue") + " : " + w.input(n, "falseValue"), true
	case prefix:
		return how.word + w.input(n, "value"), true
	case exactArithmetic:
		return "exact " + w.infix(n, how.word), true
	case offsetAddress, machineAddress:
		return "&" + w.address(n), true
	}
	// Graal labels an operator with its symbol.
	symbol := n.Class.Template
	if symbol != "" && len(symbol) <= 4 && !strings.ContainsFunc(symbol, unicode.IsLetter) && n.Input("x") != nil && n.Input("y") != nil {
		return w.infix(n, literal(symbol, maxName)), true
	}
	return "", false
}

// statement writes a node that is neither a computation nor an allocation. A node that no rule
// covers is written as its label, its inputs and its attributes.
func (w *writer) statement(n *ir.Node, line *Line) string {
	class := n.ShortClass()
	how := notationOf(n)
	if how.form == soleOperand {
		if n.Input(how.word) == nil {
			return class
		}
		return w.unary(n, how.word, line)
	}
	if code, ok := w.access(n, line); ok {
		return code
	}

	switch {
	case n.IsConstant():
		return constant(n)
	case n.IsValuePhi():
		return w.phi(n)
	case n.IsGuard():
		return "Guard " + w.test(n) + " else " + literal(n.Text("reason"), maxName)
	case n.IsDeopt():
		return words("Deoptimize", w.reasons(n))
	case n.IsCall():
		return w.call(n, line)
	case n.RuntimeCall() != "":
		return "ForeignCall " + literal(n.RuntimeCall(), maxName) + "(" + w.inputs(n, "arguments") + ")"
	case n.MakesException():
		return class + " " + literal(n.Text("exceptionKind", "exceptionClass"), maxName) + "(" + w.inputs(n, "arguments") + ")"
	case how.form == frameRead || how.form == frameWrite:
		slot := class + " " + w.input(n, "frame") + "[" + literal(n.Text("frameSlotIndex"), maxName) + "]"
		line.Remarks = nonEmpty(prefixed("tag ", n.Text("accessTag")))
		if how.form == frameWrite {
			return slot + " <- " + w.input(n, "value")
		}
		return slot
	}
	label := literal(strings.TrimSpace(n.Label()), maxName)
	return label + parenthesized(append(nonEmpty(w.namedInputs(n)), attributes(n)...))
}

// unary writes a node that has a sole operand.
func (w *writer) unary(n *ir.Node, port string, line *Line) string {
	code := n.ShortClass() + " " + w.input(n, port)
	if n.IsBranch() {
		return code
	}
	line.Remarks = nonEmpty(narrowKind(n))
	told := slices.DeleteFunc(attributes(n), func(attribute string) bool { return strings.HasPrefix(attribute, "location") })
	return words(code, parenthesized(told))
}

func (w *writer) phi(n *ir.Node) string {
	var ends []*ir.Block
	if merge := n.Input("merge"); merge != nil && merge.IsFixed() {
		ends = merge.Block().Ends()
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
	if call.IsIndirect() {
		line.Remarks = append(line.Remarks, strings.ToLower(call.Kind))
	}
	name := withClassOnly(call.Target)
	if w.hasNamesake(call.Target) {
		_, parameters, _ := strings.Cut(call.Target, "(")
		line.Remarks = append(line.Remarks, "takes ("+java.WithoutPackages(plain.Prefix(parameters, 4*maxName)))
	}
	if target.Text("targetMethod") == "" && target.Input("computedAddress") != nil {
		name = "*" + w.input(target, "computedAddress")
	}
	return "Invoke " + name + "(" + w.inputs(target, "arguments") + ")"
}

// reasons lists the distinct reasons of the deoptimizations that were merged into n.
func (w *writer) reasons(n *ir.Node) string {
	const most = 6
	reasons := lists.Map(n.Deopts(), func(d ir.Deopt) string { return literal(d.Reason, maxName) })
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
