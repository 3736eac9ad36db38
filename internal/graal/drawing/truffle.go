package drawing

import (
	"slices"
)

// foldArguments takes the loads of a guest function's arguments out of the
// control flow, to be drawn beside each use as parameters are.
func (f *figure) foldArguments() {
	if !f.graph.IsTruffle() {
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
