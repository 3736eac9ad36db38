package drawing

import (
	"slices"
	"strings"

	"bgvfs/internal/graal/ir"
)

// isTruffle reports whether g is the compilation of a guest function, whose Java root takes
// its arguments as an array.
func isTruffle(g *ir.Graph) bool {
	if strings.Contains(g.Dumped.Props.Text("scope"), ".Truffle") {
		return true
	}
	return strings.Contains(g.Identifier(), "Truffle") || slices.ContainsFunc(g.Nodes, func(n *ir.Node) bool {
		return n.IsParameter() && strings.Contains(n.Text("stamp"), "OptimizedCallTarget")
	})
}

// foldArguments takes the loads of a guest function's arguments out of the
// control flow, to be drawn beside each use as parameters are.
func (f *figure) foldArguments() {
	if !isTruffle(f.graph) {
		return
	}
	for _, s := range f.shapes {
		if index := s.node.ArgumentIndex(); index != "" && !s.focus && s.leaveControlFlow() {
			s.argument = index
			s.dropInputs()
		}
	}
}

// leaveControlFlow joins the nodes before and after s, if there is one of each.
func (s *shape) leaveControlFlow() bool {
	in := controlOnly(s.in)
	out := controlOnly(s.out)
	if len(in) != 1 || len(out) != 1 || in[0] == out[0] {
		return false
	}
	next := out[0].to
	out[0].hidden = true
	in[0].to = next
	next.in = append(next.in, in[0])
	s.in = slices.DeleteFunc(s.in, func(a *arrow) bool { return a == in[0] })
	return true
}

func controlOnly(arrows []*arrow) []*arrow {
	return slices.DeleteFunc(visible(arrows), func(a *arrow) bool { return !a.isControl() })
}

// dropInputs hides the arrows into s, and the casts that only s used.
func (s *shape) dropInputs() {
	for _, a := range s.in {
		a.hidden = true
		cast := a.from
		if cast.node.IsCast() && !cast.focus && !cast.hidden && !slices.ContainsFunc(cast.out, (*arrow).visible) {
			cast.hidden = true
			cast.dropInputs()
		}
	}
}
