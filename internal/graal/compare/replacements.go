// This file decides which node took the place of which, for histories and for the page. Graal
// does not record that, so it is inferred, and a node gets no replacement where the evidence is
// ambiguous. A replacement always has the same sort of effect as the node that it replaces.
//
// There are three sources of evidence. Allocations have their fates (fates.go). Stores, loads,
// calls and guards are recognised by what they do and where (forms.go). Any other value is
// replaced by what its surviving users now have at the same input, which this file finds.

package compare

import (
	"slices"

	"bgvfs/internal/graal/ir"
)

// Replacement is a node of the graph after, in the place of one of the graph before.
type Replacement struct{ Old, New *ir.Node }

// Replacements returns what [History] calls "became" and "replaces", for all the nodes that a phase
// removed. It includes allocations only as far as their fates are given.
func Replacements(before, after *ir.Graph, fates []*Fate) []Replacement {
	l := linker{before: before, after: after, known: map[Replacement]bool{}, linked: map[*ir.Node]bool{}}
	for _, f := range fates {
		if f.Outcome == Became && onlyIn(f.Node, after) {
			l.link(f.Node, f.Next.Node)
		}
	}
	gone := nodesOnlyIn(before, after)
	if len(gone) == 0 {
		return l.all
	}
	forms := newForms(&l, gone, nodesOnlyIn(after, before))
	forms.linkBySite()
	l.linkByUsers(gone)
	forms.linkBySurroundings()
	forms.linkTwins()
	return l.all
}

// onlyIn reports whether n is part of its own graph's program, and not of the other graph's.
func onlyIn(n *ir.Node, other *ir.Graph) bool {
	if n == nil {
		return false
	}
	counterpart := other.Node(n.ID)
	return (!sameNode(n, counterpart) || counterpart.IsDetached()) && !n.IsDetached()
}

func nodesOnlyIn(g, other *ir.Graph) (nodes []*ir.Node) {
	for _, n := range g.Nodes {
		if onlyIn(n, other) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// linker collects the replacements between two graphs.
type linker struct {
	before, after *ir.Graph
	all           []Replacement
	known         map[Replacement]bool
	linked        map[*ir.Node]bool // of both graphs
}

func (l *linker) link(old, now *ir.Node) {
	if r := (Replacement{old, now}); !l.known[r] {
		l.known[r] = true
		l.linked[old] = true
		l.linked[now] = true
		l.all = append(l.all, r)
	}
}

// linkByUsers links each node that has no replacement yet to what its users now use.
func (l *linker) linkByUsers(gone []*ir.Node) {
	open := map[*ir.Node]bool{}
	for _, n := range gone {
		open[n] = !l.linked[n] && !n.Allocates()
	}
	for _, user := range l.before.Nodes {
		counterpart := l.after.Node(user.ID)
		if !sameNode(user, counterpart) || sameIDs(user.Inputs, counterpart.Inputs) || isInverted(user, counterpart) {
			continue
		}
		for _, r := range l.exchangedInputs(user, counterpart) {
			if !open[r.Old] || r.New == nil {
				continue
			}
			if now := l.substitute(r.Old, r.New); now != nil {
				l.link(r.Old, now)
			}
		}
	}
}

// isInverted reports whether a branch or a guard now expects the opposite of its condition.
func isInverted(old, now *ir.Node) bool {
	if old.Text("negated") != now.Text("negated") {
		return true
	}
	was := slices.Concat(old.Successors...)
	is := slices.Concat(now.Successors...)
	return len(was) == 2 && len(is) == 2 && (was[0] == is[1] || was[1] == is[0])
}

// exchangedInputs returns the inputs of a user that differ between two graphs, each with the node
// that is now in its slot. It leaves out the ports whose inputs were rearranged.
func (l *linker) exchangedInputs(old, now *ir.Node) (exchanged []Replacement) {
	for _, port := range old.Class.Inputs {
		was := old.InputIDs(port.Name)
		is := now.InputIDs(port.Name)
		switch port.Name {
		case "x":
			was, is = operands(old, now)
		case "y", "ends", "anchor", "lastLocationAccess":
			// The operand y goes with x. The other ports only say what comes before the user.
			continue
		}
		if len(was) != len(is) || isRearranged(was, is) || old.JoinsMemoryStates() {
			continue
		}
		for i := range was {
			if was[i] != is[i] {
				exchanged = append(exchanged, Replacement{l.before.Node(was[i]), l.after.Node(is[i])})
			}
		}
	}
	return exchanged
}

// operands returns the operands x and y of a node in both graphs, in corresponding order. Graal
// swaps the operands of a commutative operation, so an operand that stayed must show the order.
// If both are new, their order is known only for the few operations that do not commute.
func operands(old, now *ir.Node) (was, is []int32) {
	was = slices.Concat(old.InputIDs("x"), old.InputIDs("y"))
	is = slices.Concat(now.InputIDs("x"), now.InputIDs("y"))
	switch {
	case len(was) != 2 || len(is) != 2 || was[0] == is[0] || was[1] == is[1]:
		return was, is
	case was[0] == is[1] || was[1] == is[0]:
		return was, []int32{is[1], is[0]}
	case old.KeepsOperandOrder():
		return was, is
	}
	return nil, nil
}

// isRearranged reports whether a node has left one slot of a list and come to another.
func isRearranged(was, is []int32) bool {
	left := map[int32]bool{}
	for i, id := range was {
		if id >= 0 && id != is[i] {
			left[id] = true
		}
	}
	for i, id := range is {
		if id != was[i] && left[id] {
			return true
		}
	}
	return false
}

// substitute returns the node that replaces old, given that a user of old now uses another node.
// It returns nil if that node does something else.
func (l *linker) substitute(old, used *ir.Node) *ir.Node {
	sort := old.Sort()
	if sort == ir.Loads || sort == ir.Creates {
		used = used.Unconverted()
	}
	isSame := used.Sort() == sort
	switch sort {
	case ir.Stores, ir.Invokes:
		// The users of a store only follow it, and the result of an inlined call is not that call.
		isSame = false
	case ir.Loads:
		isSame = isSame && (old.Subject() == used.Subject() || old.Subject() == "" || used.Subject() == "")
	case ir.Checks:
		// A lowered guard is the Begin of the branch on which its condition holds.
		isSame = isSame || used.IsBegin() && onlyIn(used, l.before) && isLoweredGuard(used, old)
	case ir.Describes:
		isSame = isSame && old.Text("bci") == used.Text("bci") && old.Text("code") == used.Text("code")
	case ir.Computes:
		// What was anchored at a removed Begin moves up to an earlier Begin.
		isSame = isSame && !old.IsBegin() && !used.IsBegin()
	case ir.Creates:
	}
	if !isSame {
		return nil
	}
	return used
}

// isLoweredGuard reports whether a Begin follows a branch on the condition of a guard.
func isLoweredGuard(begin, guard *ir.Node) bool {
	return slices.ContainsFunc(begin.Usages(), func(u ir.Usage) bool {
		return u.Successor && slices.Equal(u.By.InputIDs("condition"), guard.InputIDs("condition"))
	})
}
