package drawing

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/plain"
)

// This part makes a figure small enough to read. Simplifying hides frame states, draws the
// uses of a cast as uses of its input, leads control straight past Begin and End nodes, and
// merges a call with its call target. Cropping keeps only the focus, which is the nodes that
// the user asked for, and the nodes near it.

// simplify hides what says little about the program. It never hides a node of the focus.
func (f *figure) simplify() {
	f.hideStates()
	for _, a := range f.arrows {
		// The control flow already shows which loop an exit leaves.
		if a.to.node.IsLoopExit() && a.from.node.IsLoopBegin() && !a.isControl() {
			a.hidden = true
		}
	}
	f.mergeAliases()
	f.foldArguments()
	joined := map[[2]*shape]bool{}
	for _, s := range f.shapes {
		if s.hidden || s.focus || s.node == nil {
			continue
		}
		switch {
		case s.node.IsPassage():
			s.bypass(joined)
		case s.node.IsCallTarget():
			s.foldIntoCall()
		}
	}
}

// hideStates hides frame states, and the values that only they use. If that hides a node of
// the focus, the node is shown again with its neighbours.
func (f *figure) hideStates() {
	var queue, foci []*shape
	users := map[*shape]int{}
	hide := func(s *shape) {
		if !s.hidden {
			s.hidden = true
			queue = append(queue, s)
		}
	}
	for _, s := range f.shapes {
		users[s] = len(s.out)
		if s.node.IsState() {
			hide(s)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if queue[0].focus {
			foci = append(foci, queue[0])
		}
		for _, a := range queue[0].in {
			users[a.from]--
			if users[a.from] == 0 && !slices.ContainsFunc(a.from.in, (*arrow).isControl) {
				hide(a.from)
			}
		}
	}
	for _, s := range foci {
		for _, a := range slices.Concat(s.in, s.out) {
			a.from.hidden = false
			a.to.hidden = false
		}
		s.hidden = false
	}
}

// mergeAliases draws the uses of a value's other names as uses of the value: a Pi
// that only narrows a type, and the one object of an allocation.
func (f *figure) mergeAliases() {
	originals := map[*shape]*arrow{}
	for _, s := range f.shapes {
		if a := s.original(); a != nil && a.visible() && !s.focus && len(s.out) > 0 {
			originals[s] = a
		}
	}
	// Starting at the shapes that are not aliases merges a whole chain in one pass, and never enters a cycle.
	for _, s := range f.shapes {
		for i := 0; i < len(s.out) && originals[s] == nil; i++ {
			if alias := s.out[i].to; originals[alias] == s.out[i] {
				alias.hidden = true
				for _, a := range alias.out {
					a.from = s
					s.out = append(s.out, a)
				}
			}
		}
	}
	// What is left of a virtual object then only repeats its allocation's label.
	for _, s := range f.shapes {
		if s.node != nil && s.node.IsVirtual() && !s.focus {
			if uses := visible(s.out); len(uses) == 1 && len(uses[0].to.node.Allocations()) == 1 && uses[0].port == "virtualObjects" {
				s.hidden = true
			}
		}
	}
}

// original returns the input that s merely passes on, or nil.
func (s *shape) original() *arrow {
	return lists.Find(s.in, func(a *arrow) bool {
		return s.node.IsTypeCast() && len(s.in) == 1 && a.port == "object" ||
			s.node.IsCommittedObject() && a.port == "commit" && len(a.from.node.Allocations()) == 1
	})
}

func visible(arrows []*arrow) []*arrow { return lists.Where(arrows, (*arrow).visible) }

// bypass joins the control flow around a node that nothing else refers to,
// unless the two arms of a branch would then lie on top of each other.
func (s *shape) bypass(joined map[[2]*shape]bool) {
	in := visible(s.in)
	out := visible(s.out)
	if len(in) != 1 || len(out) != 1 || !in[0].isControl() || !out[0].isControl() || in[0] == out[0] {
		return
	}
	a := in[0]
	ends := [2]*shape{a.from, out[0].to}
	if joined[ends] {
		return
	}
	joined[ends] = true
	a.to = out[0].to
	a.label = strings.TrimSpace(plain.Cut(a.label, maxLabel) + " " + out[0].label)
	a.to.in = append(a.to.in, a)
	s.hidden = true
}

// foldIntoCall leads the arguments of a call target straight to its one call.
func (s *shape) foldIntoCall() {
	out := visible(s.out)
	if len(out) != 1 || !out[0].to.node.IsCall() {
		return
	}
	invoke := out[0].to
	for _, a := range s.in {
		a.to = invoke
		invoke.in = append(invoke.in, a)
	}
	s.hidden = true
}

// roomy is the most nodes that a neighbourhood may have if it includes the neighbours'
// neighbours.
const roomy = 30

// crop keeps the focus, its neighbours, and theirs if there is room.
func (f *figure) crop() {
	foci := lists.Where(f.shapes, func(s *shape) bool { return s.focus })
	kept := f.widen(lists.Set(foci))
	if wider := f.widen(kept); len(wider) <= roomy {
		kept = wider
	}
	f.keep(kept)
}

// keep hides all other shapes, and marks those that lose a neighbour.
func (f *figure) keep(kept map[*shape]bool) {
	// A constant costs no room, and an operation is unreadable without it.
	for _, a := range visible(f.arrows) {
		if kept[a.to] && a.from.isLeaf() {
			kept[a.from] = true
		}
	}
	for _, a := range visible(f.arrows) {
		if kept[a.from] != kept[a.to] {
			a.from.fringe = true
			a.to.fringe = true
		}
	}
	for _, s := range f.shapes {
		s.hidden = !kept[s]
	}
}

// widen adds the neighbours of shapes, but not the other users of a constant.
func (f *figure) widen(shapes map[*shape]bool) map[*shape]bool {
	wider := maps.Clone(shapes)
	for _, a := range visible(f.arrows) {
		if shapes[a.to] || shapes[a.from] && !a.from.isLeaf() {
			wider[a.from] = true
			wider[a.to] = true
		}
	}
	return wider
}

// isLeaf reports whether s is a constant, a parameter or a guest argument. A leaf is drawn
// anew beside each use.
func (s *shape) isLeaf() bool {
	if s.argument != "" {
		return true
	}
	return (s.node.IsConstant() || s.node.IsParameter()) && len(s.in) == 0 && len(s.out) > 0 && !s.focus
}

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

func controlOnly(arrows []*arrow) []*arrow { return lists.Where(visible(arrows), (*arrow).isControl) }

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

// findLoop returns the loop that starts with a node.
func findLoop(g *ir.Graph, id int32) (*ir.Loop, error) {
	var others []string
	for _, loop := range g.Flow().Loops {
		first := loop.Header.First().ID
		if first == id {
			return loop, nil
		}
		name := strconv.Itoa(int(first))
		if loop.Parent != nil {
			name += fmt.Sprintf(" (in %d)", loop.Parent.Header.First().ID)
		}
		others = append(others, name)
	}
	if others == nil {
		return nil, fmt.Errorf("the graph has no loop %d, nor any other", id)
	}
	return nil, fmt.Errorf("the graph has no loop %d: its loops are %s", id, strings.Join(others, ", "))
}

// cropToLoop keeps a loop's nodes, what they use, and where control goes on.
func (f *figure) cropToLoop(loop *ir.Loop) {
	inside := func(s *shape) bool { return s.node != nil && !s.isLeaf() && loop.Holds(s.node.Block()) }
	kept := map[*shape]bool{}
	for _, a := range visible(f.arrows) {
		if inside(a.to) || inside(a.from) && a.isControl() {
			kept[a.from] = true
			kept[a.to] = true
		}
	}
	f.keep(kept)
}
