package summary

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/text/row"
)

// This part has a function for each kind of fact, which words what package ir found
// as the fields of rows. A detail with an empty value is left out of its row.

func fact(n *ir.Node, what string, details ...row.Detail) Fact { return Fact{n, what, n, details} }

func detail(key, value string) row.Detail { return row.Detail{Key: key, Value: value} }

func calls(g *ir.Graph) (facts []Fact) {
	for _, call := range g.Calls() {
		facts = append(facts, fact(call.Node, call.Target, detail("kind", call.Kind), detail("callee", call.Callee)))
	}
	return facts
}

// perNode returns a finder of the kinds that have one fact for each node that passes a test.
func perNode(is func(*ir.Node) bool, describe func(*ir.Node) Fact) func(*ir.Graph) []Fact {
	return func(g *ir.Graph) (facts []Fact) {
		for _, n := range g.Nodes {
			if is(n) {
				facts = append(facts, describe(n))
			}
		}
		return facts
	}
}

// perTest is perNode for the kinds whose facts quote a condition as the listing writes it.
func perTest(is func(*ir.Node) bool, describe func(*ir.Node, listing.Tests) Fact) func(*ir.Graph) []Fact {
	return func(g *ir.Graph) []Fact {
		tests := listing.NewTests(g)
		return perNode(is, func(n *ir.Node) Fact { return describe(n, tests) })(g)
	}
}

// isRuntimeCall is false for the calls that allocate or deoptimize, which have rows of those kinds.
func isRuntimeCall(n *ir.Node) bool { return n.RuntimeCall() != "" && !n.Allocates() && !n.IsDeopt() }

func runtimeCall(n *ir.Node) Fact { return fact(n, n.RuntimeCall()) }

func loop(n *ir.Node) Fact {
	return fact(n, n.Text("loopType"), detail("frequency", n.Text("localLoopFrequency", "loopFrequency")))
}

func branch(n *ir.Node, tests listing.Tests) Fact {
	probability := ""
	if p, ok := n.Probability(); ok {
		probability = string(bgv.AppendText(nil, bgv.Double(p)))
	}
	tested := cmp.Or(n.Input("condition"), n.Input("value"))
	return fact(n, tested.Name(), detail("true", probability), detail("test", tests.Of(n)))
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
		facts = append(facts, Fact{a.Node, a.Type, a.Object, append(details, detail("escapes", a.Escape().Name()))})
	}
	return facts
}

func virtuals(g *ir.Graph) (facts []Fact) {
	for _, v := range g.Virtuals() {
		facts = append(facts, fact(v.Node, v.Node.Type(), detail("maybe", v.Maybe.Name())))
	}
	return facts
}

// boxes finds boxing in its three forms: a call of valueOf, the allocation of a box,
// and a node that boxes without allocating.
func boxes(g *ir.Graph) (facts []Fact) {
	for _, call := range g.Calls() {
		if box := call.Boxes(); box != "" {
			facts = append(facts, fact(call.Node, box))
		}
	}
	allocated := map[*ir.Node]bool{}
	for _, a := range g.Allocations() {
		allocated[a.Object] = true
		if ir.IsBox(a.Type) {
			facts = append(facts, Fact{Node: a.Node, What: a.Type, Origin: a.Object})
		}
	}
	for _, n := range g.Nodes {
		if n.IsBoxing() && !allocated[n] {
			facts = append(facts, fact(n, n.Type()))
		}
	}
	return facts
}

func deopts(g *ir.Graph) (facts []Fact) {
	for _, d := range g.Deopts() {
		details := []row.Detail{detail("debugId", unlessZero(d.DebugID)), detail("site", unlessZero(d.Site)), detail("action", d.Action)}
		facts = append(facts, Fact{d.Node, d.Reason, d.Origin, details})
	}
	return facts
}

func locks(g *ir.Graph) (facts []Fact) {
	for _, lock := range g.Locks() {
		facts = append(facts, fact(lock.Node, lock.Object.Name()))
	}
	return facts
}

func unlessZero(n int32) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(int(n))
}

// Heat returns how often a node runs for each entry of the method, to three significant
// digits, and how many loops it is in. A figure that is not known is NaN. Rows and
// queries share the rounding, so that a frequency copied from a row finds that row's node.
func Heat(g *ir.Graph, n *ir.Node) (frequency, depth float64) {
	b := runningBlock(g, n)
	if b == nil {
		return math.NaN(), math.NaN()
	}
	return rounded(b.Frequency), float64(b.Depth())
}

// Measured returns "no" if the frequency that [Heat] gives for a node is a guess, "yes" if it is
// not, and "" if the node has no frequency.
func Measured(g *ir.Graph, n *ir.Node) string {
	switch b := runningBlock(g, n); {
	case b == nil || math.IsNaN(b.Frequency) || math.IsInf(b.Frequency, 0):
		return ""
	case b.IsGuess:
		return "no"
	}
	return "yes"
}

// IsGuess reports whether the frequency that [Heat] gives for a node is a guess.
func IsGuess(g *ir.Graph, n *ir.Node) bool { return Measured(g, n) == "no" }

// runningBlock returns the block that says how often a node runs, or nil if there is none.
func runningBlock(g *ir.Graph, n *ir.Node) *ir.Block {
	flow := g.Flow()
	// A virtual object never runs.
	if n.IsVirtual() || !flow.HasStart() || slices.Contains(flow.Faults, ir.Irreducible) {
		return nil
	}
	if b := n.WorkBlock(); b != nil && b.Reachable {
		return b
	}
	return nil
}

// rounded uses strconv because scaling by a power of ten would not round exactly.
func rounded(frequency float64) float64 {
	if math.IsInf(frequency, 0) {
		return math.NaN()
	}
	short, _ := strconv.ParseFloat(strconv.FormatFloat(frequency, 'e', 2, 64), 64)
	return short
}

// FigureText writes a result of [Heat] as rows have it. It returns "" for NaN.
func FigureText(figure float64) string {
	if math.IsNaN(figure) {
		return ""
	}
	return strconv.FormatFloat(figure, 'g', -1, 64)
}
