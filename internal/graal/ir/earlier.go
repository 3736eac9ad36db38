// This file finds a check in the graph that ended the tier before, where it still had its own position.
// Graal keeps the ids of nodes while it dumps, and makes a guard's id the debug id of its deoptimization.
// Two sorts of check cannot be found by an id, and have rules of their own below.

package ir

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/text/java"
)

// CheckPositions is what a graph tells the graphs of the next tier about its checks. It keeps no node alive.
type CheckPositions struct {
	// graph is the compiler's name for the graph, as the ids of a callee's or a snippet's graph mean other nodes.
	graph     string
	byID      map[int32]positionedCheck
	nullTests positionsBy[nullTest]
	calls     positionsBy[callSite]
	// switches has the position of each switch, by the ids of the nodes that begin its cases.
	switches positionsBy[int32]
}

type positionedCheck struct {
	reason   string
	position *bgv.Position
}

// positionsBy has the position of all that has a key. It is nil if their sources differ.
type positionsBy[K comparable] map[K]*bgv.Position

func (p positionsBy[K]) add(g *Graph, key K, position *bgv.Position) {
	if known, isKnown := p[key]; !isKnown {
		p[key] = position
	} else if !sameSource(g.standIn(known), g.standIn(position)) {
		p[key] = nil
	}
}

// Len returns the number of positions.
func (c CheckPositions) Len() int {
	return len(c.byID) + len(c.nullTests) + len(c.calls) + len(c.switches)
}

// CheckPositions returns the positions of the graph's checks, calls and switches.
func (g *Graph) CheckPositions() CheckPositions {
	c := CheckPositions{
		graph: g.Dumped.Props.Text("graph"), byID: map[int32]positionedCheck{},
		nullTests: positionsBy[nullTest]{}, calls: positionsBy[callSite]{}, switches: positionsBy[int32]{},
	}
	for _, d := range g.Deopts() {
		if !d.MayHaveSnippetsID() || d.DebugID == 0 {
			c.byID[d.reportedID()] = positionedCheck{d.Reason, d.Origin.Position()}
		}
		if condition := d.Test.Input("condition"); condition.Is("IsNull") {
			c.nullTests.add(g, nullTestOf(d.Node, condition.Input("value")), d.Origin.Position())
		}
	}
	for _, n := range g.Nodes {
		switch {
		case n.Position() == nil:
		case n.IsGuard():
			c.byID[n.ID] = positionedCheck{n.Text("reason"), n.Position()}
		case n.IsCall():
			c.calls.add(g, callSiteOf(n.Position()), n.Position())
		case n.IsSwitch():
			for edge := range n.Neighbours(ToSuccessor) {
				c.switches[edge.To] = n.Position()
			}
		}
	}
	return c
}

// earlierChecks returns nothing if the dump lacks the end of the tier before.
func (g *Graph) earlierChecks() CheckPositions {
	if g.Earlier == nil {
		return CheckPositions{}
	}
	if earlier := g.Earlier(); earlier.graph == g.Dumped.Props.Text("graph") {
		return earlier
	}
	return CheckPositions{}
}

// betterPosition returns the position of a cause's check, or nil if the graph's own rules must serve.
func (f *deoptFinder) betterPosition(d Deopt) *bgv.Position {
	switch {
	case d.DebugID == 0 && d.Origin != nil, d.isAtItsBranch(), d.MayHaveSnippetsID():
		return nil
	case d.DebugID == 0 && d.Node.IsNullCheck():
		return f.earlier().nullTests[nullTestOf(d.Node, d.Node.TrappingObject())]
	case d.reportedID() == 0:
		return nil
	}
	check := f.earlier().byID[d.reportedID()]
	if check.position != nil && slices.ContainsFunc(strings.Split(check.reason, "|"), d.MayHaveReason) {
		return check.position
	}
	return f.speculatedCall(d.Node)
}

var standInClass = &bgv.NodeClass{}

// standIn returns a node that has only a position, or nil for no position.
func (g *Graph) standIn(position *bgv.Position) *Node {
	if position == nil {
		return nil
	}
	return &Node{Node: &bgv.Node{ID: -1, Class: standInClass, Props: bgv.Props{{Key: PositionKey, Value: position}}}, graph: g}
}

// nullTest tells a null check by its state and its object. When Graal removes a read that
// traps, it leaves a NullCheck that has only those two.
type nullTest struct {
	state  int32
	object string
}

func nullTestOf(deopt, object *Node) nullTest {
	test := nullTest{state: -1}
	if state := deopt.Input("stateBefore"); state != nil {
		test.state = state.ID
	}
	// The low tier replaces each floating read by a fixed one, which has another id.
	if object = object.unaliased(); object != nil && object.IsLoad() && object.Position() != nil {
		test.object = object.Subject() + " " + strconv.FormatUint(object.Position().Hash(), 16)
	} else {
		test.object = object.Name()
	}
	return test
}

// callSite is a bytecode as a speculation names it. The method has its class, and no package.
type callSite struct{ method, bci string }

func callSiteOf(frame *bgv.Position) callSite {
	if frame.Method == nil {
		return callSite{}
	}
	return callSite{java.WithoutPackage(head(classOf(frame))) + "." + head(frame.Method.Name), strconv.Itoa(int(frame.BCI))}
}

// fallback matches the speculation that a call meets no other receivers than those that were inlined.
var fallback = regexp.MustCompile(`FallbackDeopt@\d+\[\w+<([^(]+)\([^)]*\)>, (\d+),`)

// speculatedCall returns the position of the call for which a Deoptimize is the last resort, or nil. Neither
// that node nor the switch before it has a position, but its speculation names the call's bytecode. The rest
// is in the stacks of the inlined nodes or, if none is left, in the call itself before it was inlined.
func (f *deoptFinder) speculatedCall(deopt *Node) *bgv.Position {
	match := fallback.FindStringSubmatch(head(deopt.Text("speculation")))
	if match == nil {
		return nil
	}
	site := callSite{match[1], match[2]}
	if position, isInGraph := f.frames()[site]; isInGraph {
		return position
	}
	return f.earlier().calls[site]
}

// framesBySite returns the frames of all the nodes' stacks.
func (g *Graph) framesBySite() positionsBy[callSite] {
	frames := positionsBy[callSite]{}
	seen := map[*bgv.Position]bool{nil: true}
	for _, n := range g.Nodes {
		for frame := n.Position(); !seen[frame]; frame = frame.Caller {
			seen[frame] = true
			frames.add(g, callSiteOf(frame), frame)
		}
	}
	return frames
}
