// Package summary finds what a graph calls, allocates and checks, and writes summary.txt.
package summary

import (
	"cmp"
	"slices"
	"strconv"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/row"
)

// Kind is what a fact is about.
type Kind string

// The kinds of fact about IR.
const (
	Call    Kind = "call"
	Runtime Kind = "runtime"
	Alloc   Kind = "alloc"
	Virtual Kind = "virtual"
	Box     Kind = "box"
	Loop    Kind = "loop"
	Branch  Kind = "branch"
	Guard   Kind = "guard"
	Deopt   Kind = "deopt"
	Lock    Kind = "lock"
)

// Kinds are in the order in which they are written.
var Kinds = []Kind{Call, Runtime, Alloc, Virtual, Box, Loop, Branch, Guard, Deopt, Lock}

// Fact is one thing that a node does.
type Fact struct {
	Node    *ir.Node
	What    string
	Origin  *ir.Node // whose source position counts
	Details []row.Detail
}

// Summary is the facts about a graph of IR.
type Summary map[Kind][]Fact

// Of returns the summary of a graph of IR.
func Of(g *ir.Graph) Summary {
	s := Summary{}
	s.addCalls(g)
	s.addObjects(g)
	s.addControl(g)
	s.addDeopts(g)
	s.addLocks(g)
	return s
}

func (s Summary) add(kind Kind, n *ir.Node, what string, details ...row.Detail) {
	s[kind] = append(s[kind], Fact{n, what, n, details})
}

func detail(key, value string) row.Detail { return row.Detail{Key: key, Value: value} }

func (s Summary) addCalls(g *ir.Graph) {
	for _, call := range g.Calls() {
		s.add(Call, call.Node, call.Target, detail("kind", call.Kind), detail("callee", call.Callee))
		if box := call.Boxes(); box != "" {
			s.add(Box, call.Node, box)
		}
	}
	for _, n := range g.Nodes {
		if routine := n.RuntimeCall(); routine != "" && !n.Allocates() && !n.IsDeopt() {
			s.add(Runtime, n, routine)
		}
	}
}

func (s Summary) addControl(g *ir.Graph) {
	tests := listing.NewTests(g)
	for _, n := range g.Nodes {
		switch {
		case n.Is("LoopBegin"):
			s.add(Loop, n, n.Text("loopType"), detail("frequency", n.Text("localLoopFrequency", "loopFrequency")))
		case n.IsBranch():
			probability := ""
			if p, ok := n.Probability(); ok {
				probability = string(bgv.AppendText(nil, bgv.Double(p)))
			}
			s.add(Branch, n, cmp.Or(n.Input("condition"), n.Input("value")).Name(), detail("true", probability), detail("test", tests.Of(n)))
		case n.IsGuard():
			s.add(Guard, n, n.Text("reason"),
				detail("action", n.Text("action")), detail("condition", n.Input("condition").Name()), detail("negated", n.Text("negated")),
				detail("test", tests.Of(n)))
		}
	}
}

func (s Summary) addDeopts(g *ir.Graph) {
	for _, d := range g.Deopts() {
		s.add(Deopt, d.Node, d.Reason, detail("debugId", unlessZero(d.DebugID)), detail("site", unlessZero(d.Site)), detail("action", d.Action))
	}
}

func (s Summary) addLocks(g *ir.Graph) {
	for _, lock := range g.Locks() {
		s.add(Lock, lock.Node, lock.Object.Name())
	}
}

func unlessZero(n int32) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(int(n))
}

// ClassCount is how many nodes a class has.
type ClassCount struct {
	Class string
	Nodes int
}

// Classes counts the nodes of each class, most frequent first.
func Classes(g *ir.Graph) (all []ClassCount) {
	counts := map[string]int{}
	for _, n := range g.Nodes {
		counts[n.ShortClass()]++
	}
	for class, nodes := range counts {
		all = append(all, ClassCount{class, nodes})
	}
	slices.SortFunc(all, func(a, b ClassCount) int { return cmp.Or(b.Nodes-a.Nodes, cmp.Compare(a.Class, b.Class)) })
	return all
}
