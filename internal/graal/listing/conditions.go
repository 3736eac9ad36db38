package listing

import (
	"fmt"
	"strconv"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
)

// opposites maps each comparison to its negation. Bars mark an unsigned comparison, as in
// Graal's own labels.
var opposites = map[string]string{"==": "!=", "<": ">=", "|<|": "|>=|"}

// condition writes a logic node, or its negation if holds is false. Its second result is false
// if n is not a logic node.
func (w *writer) condition(n *ir.Node, holds bool) (string, bool) {
	how := notationOf(n)
	compare := func(x, operator, y string) (string, bool) {
		if !holds {
			operator = opposites[operator]
		}
		return x + " " + operator + " " + y, true
	}
	var text string
	switch how.form {
	case comparison:
		return compare(w.input(n, "x"), how.word, w.input(n, "y"))
	case nullTest:
		return compare(w.input(n, "value"), "==", "null")
	case bitTest:
		return compare("("+w.input(n, "x")+" & "+w.input(n, "y")+")", "==", "0")
	case floatComparison:
		text = w.infix(n, how.word)
	case negation:
		text = "!" + w.input(n, "value")
	case disjunction:
		text = not(n.Text("xNegated")) + w.input(n, "x") + " || " + not(n.Text("yNegated")) + w.input(n, "y")
	case overflowTest:
		text = w.infix(n, how.word) + " overflows"
	default:
		if !n.IsInstanceOf() {
			return "", false
		}
		text = w.instanceOf(n)
	}
	if n.Text("unorderedIsTrue") == "true" {
		text += " or NaN"
	}
	if !holds {
		text = "!(" + text + ")"
	}
	return text, true
}

func (w *writer) infix(n *ir.Node, operator string) string {
	return w.input(n, "x") + " " + operator + " " + w.input(n, "y")
}

func not(negated string) string {
	if negated == "true" {
		return "!"
	}
	return ""
}

func (w *writer) instanceOf(n *ir.Node) string {
	checked := ir.ParseStamp(n.Text("checkedStamp"))
	return w.input(n, "value") + " instanceof " + checked.Wording(typeName(checked.Type))
}

// test writes what must hold for a guard to pass, or for an If to take its true successor.
func (w *writer) test(n *ir.Node) string {
	condition := n.Input("condition")
	negated := n.Text("negated")
	if text, ok := w.condition(condition, negated != "true"); ok {
		return text
	}
	return not(negated) + w.operand(condition)
}

// Tests puts the conditions of one graph into words.
type Tests struct{ w *writer }

// NewTests returns the Tests of a graph, which are not safe for concurrent use.
func NewTests(g *ir.Graph) Tests { return Tests{newWriter(g)} }

// Of returns what a branch or a guard tests, as its listing has it. For a switch
// that is its keys, with their probabilities.
func (t Tests) Of(n *ir.Node) string {
	if !n.IsSwitch() {
		if n.Input("condition") == nil {
			return ""
		}
		return t.w.test(n)
	}
	cases := lists.Map(n.Cases(), func(c ir.Case) string { return words(literal(c.Key, maxName), Percent(c.Probability)) })
	return t.w.input(n, "value") + prefixed(": ", strings.Join(cases, ", "))
}

// keysBySlot returns the keys that lead to each successor of a switch, with runs as "3..7".
func keysBySlot(n *ir.Node) map[int][]string {
	keys := map[int][]string{}
	cases := n.Cases()
	for len(cases) > 0 {
		run := 1
		first, err := strconv.Atoi(cases[0].Key)
		for err == nil && run < len(cases) && cases[run].Successor == cases[0].Successor && cases[run].Key == strconv.Itoa(first+run) {
			run++
		}
		key := literal(cases[0].Key, maxName)
		if run > 1 {
			key = fmt.Sprintf("%d..%d", first, first+run-1)
		}
		keys[cases[0].Successor] = append(keys[cases[0].Successor], key)
		cases = cases[run:]
	}
	return keys
}

// This part words what had to hold for a check to pass.

// Required returns what had to hold for a check to pass, with the names of the graph's listing. It
// returns "" if the graph does not tell.
func (t Tests) Required(check ir.Check) string {
	n := check.Test
	switch {
	case n == nil:
		return ""
	case n.Input("condition") != nil:
		if text, ok := t.w.condition(n.Input("condition"), !check.Negated); ok {
			return text
		}
	case n.IsTypeSwitch():
		return t.expectedTypes(n)
	case n.IsDivision():
		return t.w.input(n, "y") + " != 0"
	case notationOf(n).form == exactArithmetic:
		return "!(" + t.w.infix(n, notationOf(n).word) + " overflows)"
	case n.TrappingObject() != nil:
		return t.w.operand(n.TrappingObject()) + " != null"
	}
	return ""
}

// expectedTypes words a switch on a type. Such a switch deoptimizes for the types that it lacks.
func (t Tests) expectedTypes(n *ir.Node) string {
	cases := n.Cases()
	var types []string
	for _, c := range cases {
		if c.Successor != cases[len(cases)-1].Successor {
			types = append(types, literal(c.Key, maxName))
		}
	}
	if len(types) == 0 {
		return ""
	}
	return t.w.input(n, "value") + " in {" + strings.Join(types, ", ") + "}"
}
