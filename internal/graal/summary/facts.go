package summary

import (
	"cmp"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/row"
)

// This part has a function for each kind of fact, which words what package ir found
// as the fields of rows. A detail with an empty value is left out of its row.

func fact(n *ir.Node, what string, details ...row.Detail) Fact {
	return Fact{Node: n, What: what, Origin: n, Details: details}
}

func detail(key, value string) row.Detail { return row.Detail{Key: key, Value: value} }

func calls(g *ir.Graph) []Fact {
	return lists.Map(g.Calls(), func(call ir.Call) Fact {
		return fact(call.Node, call.Target, detail("kind", call.Kind), detail("callee", call.Callee))
	})
}

// perNode returns a finder of the kinds that have one fact for each node that passes a test.
func perNode(is func(*ir.Node) bool, describe func(*ir.Node) Fact) func(*ir.Graph) []Fact {
	return func(g *ir.Graph) []Fact { return lists.Map(lists.Where(g.Nodes, is), describe) }
}

// perTest is perNode for the kinds whose facts quote a condition as the listing writes it.
func perTest(is func(*ir.Node) bool, describe func(*ir.Node, listing.Tests) Fact) func(*ir.Graph) []Fact {
	return func(g *ir.Graph) []Fact {
		tests := listing.NewTests(g)
		return perNode(is, func(n *ir.Node) Fact { return describe(n, tests) })(g)
	}
}

// isRuntimeCall is false for the calls that have an alloc or a deopt row.
func isRuntimeCall(n *ir.Node) bool {
	return n.RuntimeCall() != "" && len(n.Allocations()) == 0 && !n.IsDeopt()
}

func runtimeCall(n *ir.Node) Fact { return fact(n, n.RuntimeCall()) }

func loops(g *ir.Graph) []Fact {
	return lists.Map(g.LoopFates(), func(loop ir.LoopFate) Fact {
		n := loop.Begin
		f := fact(n, n.Text("loopType"), detail("frequency", n.Text("localLoopFrequency", "loopFrequency")))
		f.Last = []row.Detail{
			detail("counted", string(loop.Counting)), detail("peeled", row.UnlessZero(loop.Peeled)), detail("unrolled", row.UnlessZero(loop.Unrolled)),
			detail("unswitched", row.UnlessZero(loop.Unswitched)), detail("vectorized", row.UnlessZero(loop.Lanes)),
		}
		if n.Origin().InSnippet {
			f.Last = append(f.Last, detail("snippet", "yes"))
		}
		return f
	})
}

func branch(n *ir.Node, tests listing.Tests) Fact {
	probability := ""
	if p, ok := n.Probability(); ok {
		probability = string(bgv.AppendText(nil, bgv.Double(p)))
	}
	tested := cmp.Or(n.Input("condition"), n.Input("value"))
	details := []row.Detail{detail("true", probability), detail("test", tests.Of(n))}
	return Fact{Node: n, What: tested.Name(), Origin: n.SourceNode(), Details: details}
}

func guard(n *ir.Node, tests listing.Tests) Fact {
	return fact(n, n.Text("reason"), detail("action", n.Text("action")),
		detail("condition", n.Input("condition").Name()), detail("negated", n.Text("negated")), detail("test", tests.Of(n)))
}

func allocations(g *ir.Graph) (facts []Fact) {
	for _, a := range g.Allocations() {
		var details []row.Detail
		if a.Object != a.Node {
			details = append(details, detail("object", a.Object.Name()))
		}
		details = append(details, detail("escapes", a.Escape().Name()))
		facts = append(facts, Fact{a.Node, a.Type, a.Object, details, []row.Detail{detail("cause", a.Obstacle())}})
	}
	return facts
}

func virtuals(g *ir.Graph) []Fact {
	return lists.Map(g.Virtuals(), func(v ir.Virtual) Fact { return fact(v.Node, v.Node.Type(), detail("maybe", v.Maybe.Name())) })
}

// boxes finds boxing in its three forms: a call of valueOf, the allocation of a box,
// and a node that boxes without allocating.
func boxes(g *ir.Graph) (facts []Fact) {
	for _, call := range g.Calls() {
		if box := call.Boxes(); box != "" {
			facts = append(facts, fact(call.Node, box))
		}
	}
	for _, a := range g.Allocations() {
		if ir.IsBox(a.Type) {
			facts = append(facts, Fact{Node: a.Node, What: a.Type, Origin: a.Object})
		}
	}
	for _, n := range g.Nodes {
		if n.IsBoxing() && len(n.Allocations()) == 0 {
			facts = append(facts, fact(n, n.Type()))
		}
	}
	return facts
}

func deopts(g *ir.Graph) (facts []Fact) {
	for _, d := range g.Deopts() {
		details := []row.Detail{detail("debugId", row.UnlessZero(d.DebugID)), detail("site", row.UnlessZero(d.Site)), detail("action", d.Action)}
		facts = append(facts, Fact{Node: d.Node, What: d.Reason, Origin: d.Origin, Details: details})
	}
	return facts
}

func locks(g *ir.Graph) []Fact {
	return lists.Map(g.Locks(), func(lock ir.Lock) Fact { return fact(lock.Node, lock.Object.Name()) })
}
