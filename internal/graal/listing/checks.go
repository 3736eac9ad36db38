// This file words what had to hold for a check to pass.

package listing

import (
	"strings"

	"bgvfs/internal/graal/ir"
)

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
	case n.IsNullCheck() && !n.Input("value").IsAddress():
		return t.w.input(n, "value") + " != null"
	case n.Input("address").Input("base") != nil:
		return t.w.input(n.Input("address"), "base") + " != null"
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
