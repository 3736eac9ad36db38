package ir

import (
	"cmp"
	"slices"
	"strconv"

	"bgvfs/internal/lists"
)

// This part recovers the control flow from a graph's edges. It collects the control edges,
// cuts the chains of fixed nodes into basic blocks at every split and Begin, and sorts the
// blocks in reverse postorder. The files loops.go and frequency.go then add
// their parts, in that order. What is irregular is recorded as a Fault, and is not an error,
// because dumps from the middle of a phase are irregular.

// Flow is the control flow of a graph. It comes from the control edges, as a
// dump's own blocks are absent or stale between schedules.
type Flow struct {
	// Blocks are in the order of a program: each after those that lead forward to
	// it, with a loop's blocks together and the unreachable ones last. A graph
	// with no control flow has none.
	Blocks []*Block
	// Loops are in the order of their headers.
	Loops []*Loop
	// Faults say how the graph differs from any that Graal has at the end of a phase. The blocks
	// are still right, but dominators, loops and frequencies may not be.
	Faults

	// These have the block of each fixed node and its position there, by place.
	blockOf  []*Block
	position []int
}

// Fault is a reason to trust a Flow less.
type Fault string

// Faults is a list in which no fault repeats.
type Faults []Fault

func (f *Faults) note(fault Fault) { *f = lists.AppendNew(*f, fault) }

// The faults of a graph.
const (
	Irreducible Fault = "the control flow is irreducible, so loops, frequencies and the places of floating nodes are guesses"
	Tangled     Fault = "a node has several predecessors but is no merge"
	Dangling    Fault = "an edge leads to a node that is not in the graph"
	Unreachable Fault = "some blocks cannot be reached from the start"
	TooDeep     Fault = "loops nest too deeply to work out frequencies"
	Circular    Fault = "some values depend on themselves with no phi between"
	Undominated Fault = "some values are used where they may not have been defined"
)

// Block is a basic block.
type Block struct {
	Index        int     // in Flow.Blocks
	Fixed        []*Node // in order of execution
	Predecessors []*Block
	Exits        []Exit
	Reachable    bool
	Dominator    *Block // nil for an entry
	Loop         *Loop  // the innermost, or nil
	// Frequency is how often the block runs for each entry of the method, or NaN.
	Frequency float64
	// IsGuess says that Frequency rests on a probability which was not measured.
	IsGuess bool

	level int    // in the dominator tree
	jump  *Block // a far dominator: see setDominator
	ends  lazy[[]*Block]
}

// Exit is an edge out of a block.
type Exit struct {
	To *Block
	// Port and Slot are those of a split's successor, and else "" and -1.
	Port string
	Slot int
	// Probability is NaN if the dump does not tell.
	Probability float64
}

// First returns the node that the block starts with.
func (b *Block) First() *Node { return b.Fixed[0] }

// Last returns the fixed node that the block ends with.
func (b *Block) Last() *Node { return b.Fixed[len(b.Fixed)-1] }

// Name returns "b" and the id of the block's first node, so that a block keeps its name from
// phase to phase.
func (b *Block) Name() string { return "b" + strconv.Itoa(int(b.First().ID)) }

// Depth returns how many loops the block is in.
func (b *Block) Depth() int {
	if b.Loop == nil {
		return 0
	}
	return b.Loop.Depth
}

// Flow returns the graph's control flow.
func (g *Graph) Flow() *Flow { return g.flow.get(g.findFlow) }

func (g *Graph) findFlow() *Flow {
	f := &Flow{blockOf: make([]*Block, len(g.Nodes)), position: make([]int, len(g.Nodes))}
	if g.Kind() != IR {
		return f
	}
	f.findBlocks(g)
	f.orderBlocks()
	f.findDominators()
	f.findLoops()
	f.findFrequencies()
	return f
}

// portRanks sorts the true successor, or the successor without an exception, before the other
// exits of a split.
var portRanks = map[string]int{"trueSuccessor": -1, "next": -1}

// controlEdge leads from a fixed node to the next.
type controlEdge struct {
	to   *Node
	port string
	slot int
}

// controlEdges returns the edges out of each node. Graal has no successor edge
// into a merge: a merge names its ends, and a loop's end names its begin.
func (f *Flow) controlEdges(g *Graph) [][]controlEdge {
	out := make([][]controlEdge, len(g.Nodes))
	room := make([]controlEdge, len(g.Nodes)) // few nodes have more than one
	for place := range out {
		out[place] = room[place : place : place+1]
	}
	for _, n := range g.Nodes {
		for edge := range n.Edges() {
			other := g.Node(edge.To)
			switch {
			case other == nil:
				f.note(Dangling)
			case edge.Successor:
				out[n.Place] = append(out[n.Place], controlEdge{other, edge.Port.Name, edge.Index})
			case edge.Port.Name == "ends":
				out[other.Place] = append(out[other.Place], controlEdge{n, "", -1})
			case edge.Port.Name == "loopBegin" && n.IsLoopEnd():
				out[n.Place] = append(out[n.Place], controlEdge{other, "", -1})
			}
		}
	}
	return out
}

func (f *Flow) findBlocks(g *Graph) {
	out := f.controlEdges(g)
	entries := make([]int32, len(g.Nodes))
	follows := make([]bool, len(g.Nodes)) // it continues its predecessor's block
	for _, n := range g.Nodes {
		for _, edge := range out[n.Place] {
			to := edge.to
			entries[to.Place]++
			follows[to.Place] = entries[to.Place] == 1 && len(out[n.Place]) == 1 && !to.IsBegin()
			if entries[to.Place] > 1 && !to.isMerge() {
				f.note(Tangled)
			}
		}
	}
	room := make([]*Node, 0, len(g.Nodes)) // one allocation for the nodes of all blocks
	// The first pass starts a block at each node that continues no other. The second takes the cycles that remain.
	for _, ring := range []bool{false, true} {
		for _, n := range g.Nodes {
			if f.blockOf[n.Place] != nil || follows[n.Place] != ring {
				continue
			}
			if entries[n.Place] > 0 || len(out[n.Place]) > 0 || n.isUnlinked() || n.Is("Start") {
				room = f.addBlock(n, out, follows, room)
			}
		}
	}
	for _, b := range f.Blocks {
		edges := out[b.Last().Place]
		slices.SortStableFunc(edges, func(a, b controlEdge) int { return portRanks[a.port] - portRanks[b.port] })
		probabilities := b.Last().probabilities(edges)
		b.Exits = slices.Grow(b.Exits, len(edges))
		for i, edge := range edges {
			to := f.blockOf[edge.to.Place]
			b.Exits = append(b.Exits, Exit{to, edge.port, edge.slot, probabilities[i]})
			to.Predecessors = append(to.Predecessors, b)
		}
	}
}

// addBlock makes the block that starts at n. It stores the block's nodes in the spare capacity
// of room, and returns the capacity that is left.
func (f *Flow) addBlock(n *Node, out [][]controlEdge, follows []bool, room []*Node) []*Node {
	b := &Block{}
	f.Blocks = append(f.Blocks, b)
	for more := true; more; {
		f.position[n.Place] = len(room)
		room = append(room, n)
		f.blockOf[n.Place] = b
		if len(out[n.Place]) != 1 {
			break
		}
		n = out[n.Place][0].to
		more = follows[n.Place] && f.blockOf[n.Place] == nil
	}
	b.Fixed = slices.Clip(room)
	return room[len(room):]
}

// orderBlocks puts the blocks in reverse postorder, those that the start reaches first.
func (f *Flow) orderBlocks() {
	rank := func(b *Block) int {
		switch {
		case b.First().IsStart():
			return 0
		case len(b.Predecessors) == 0:
			return 1
		}
		return 2
	}
	roots := slices.Clone(f.Blocks)
	slices.SortStableFunc(roots, func(a, b *Block) int { return cmp.Compare(rank(a), rank(b)) })
	visited := make([]bool, len(f.blockOf))
	f.Blocks = f.Blocks[:0]
	for i, root := range roots {
		start := len(f.Blocks)
		f.Blocks = appendPostorder(f.Blocks, root, visited)
		for _, b := range f.Blocks[start:] {
			b.Reachable = i == 0
		}
		slices.Reverse(f.Blocks[start:])
	}
	for i, b := range f.Blocks {
		b.Index = i
		if !b.Reachable {
			f.note(Unreachable)
		}
	}
}

// appendPostorder appends the blocks that root reaches, in postorder. It does not recurse,
// because a path may be as long as the graph. A block is marked in visited at the place of its
// first node.
func appendPostorder(order []*Block, root *Block, visited []bool) []*Block {
	type step struct {
		block   *Block
		leaving bool
	}
	for stack := []step{{block: root}}; len(stack) > 0; {
		top := lists.Pop(&stack)
		b := top.block
		if top.leaving {
			order = append(order, b)
		}
		if visited[b.First().Place] {
			continue
		}
		visited[b.First().Place] = true
		stack = append(stack, step{b, true})
		// A block that is pushed first comes first in the final order. Deoptimizations go first, to stay beside their branch.
		for _, deadEnd := range []bool{true, false} {
			for _, exit := range b.Exits {
				if (exit.To.Last().IsDeopt() && exit.Port != "exceptionEdge") == deadEnd {
					stack = append(stack, step{block: exit.To})
				}
			}
		}
	}
	return order
}

// Ends returns the predecessors of a merge's block in the order of its phis' inputs.
// A predecessor that the graph lacks is nil.
func (b *Block) Ends() []*Block { return b.ends.get(b.findEnds) }

func (b *Block) findEnds() []*Block {
	merge := b.First()
	forward := lists.Map(merge.InputList("ends"), merge.graph.Flow().fixedBlock)
	back := lists.Where(b.Predecessors, func(from *Block) bool { return from.Last().IsLoopEnd() })
	slices.SortStableFunc(back, func(a, b *Block) int { return cmp.Compare(a.Last().Number("endIndex"), b.Last().Number("endIndex")) })
	return append(forward, back...)
}

func (f *Flow) fixedBlock(n *Node) *Block {
	if n == nil {
		return nil
	}
	return f.blockOf[n.Place]
}

// IsFixed reports whether n is part of the control flow.
func (n *Node) IsFixed() bool { return n.graph.Flow().blockOf[n.Place] != nil }

// This part tells whether one fixed node can run after another. Dominance answers most such
// questions at once. The rest are answered by a bounded search along the exits of blocks.

// maxOrderSteps bounds the edges that are followed for one question.
const maxOrderSteps = 1000

// runOrder answers questions about one graph. It is not safe for concurrent use.
type runOrder struct {
	flow     *Flow
	visited  []int // for each block, the last search that came to it
	searches int
}

// isDead reports whether n is a fixed node that the start of the graph does not lead to.
func (o *runOrder) isDead(n *Node) bool {
	b := o.flow.fixedBlock(n)
	return b != nil && !b.Reachable && o.flow.HasStart()
}

// dominates reports whether every way to the fixed node second leads through the fixed node first.
func (o *runOrder) dominates(first, second *Node) bool {
	from := o.flow.fixedBlock(first)
	to := o.flow.fixedBlock(second)
	if from == to {
		return o.flow.position[first.Place] < o.flow.position[second.Place]
	}
	return from.Dominates(to)
}

// leadsTo reports whether a way was found from the fixed node first to the fixed node second
// that does not enter the block avoided, which may be nil.
func (o *runOrder) leadsTo(first, second *Node, avoided *Block) bool {
	if o.dominates(first, second) {
		return true
	}
	o.searches++
	target := o.flow.fixedBlock(second)
	queue := []*Block{o.flow.fixedBlock(first)}
	for steps := 0; len(queue) > 0 && steps < maxOrderSteps; queue = queue[1:] {
		exits := queue[0].Exits
		for _, exit := range exits[:min(len(exits), maxOrderSteps)] {
			steps++
			b := exit.To
			if b == avoided || o.visited[b.Index] == o.searches {
				continue
			}
			// The way down from a dominator of the avoided block would enter that block.
			if b.Dominates(target) && (avoided == nil || !b.Dominates(avoided) || !avoided.Dominates(target)) {
				return true
			}
			o.visited[b.Index] = o.searches
			queue = append(queue, b)
		}
	}
	return false
}

// Next returns the node that follows n unless n branches or throws, or nil.
func (n *Node) Next() *Node {
	for i, port := range n.Class.Successors {
		if port.Name == "next" && len(n.Successors[i]) > 0 && n.Successors[i][0] >= 0 {
			return n.graph.Node(n.Successors[i][0])
		}
	}
	return nil
}

// This part finds the nodes that a graph from the middle of a phase holds, although they are no
// part of its program. To replace a fixed node, Graal first adds the new nodes, then links them
// into the control flow in place of the old node, and only then deletes the old node. At high
// dump levels a graph is written between those steps.

// IsDetached reports whether n has been cut out of the control flow, or is not yet linked into it.
func (n *Node) IsDetached() bool {
	if n.isUnlinked() {
		return true
	}
	pending := n.graph.pending.get(n.graph.findPending)
	return pending != nil && pending[n.Place]
}

// isUnlinked reports whether n is a fixed node that no other node leads to.
func (n *Node) isUnlinked() bool {
	return !n.HasPredecessor && n.Text("category") == "fixed"
}

// findPending marks, by place, the fixed nodes that await being linked in. They cannot be reached,
// and are newer than every fixed node that can. It returns nil for a graph that is all linked.
func (g *Graph) findPending() []bool {
	if !slices.ContainsFunc(g.Nodes, (*Node).startsDetachedCode) || !g.Flow().HasStart() {
		return nil
	}
	pending := make([]bool, len(g.Nodes))
	for _, n := range slices.Backward(g.Nodes) {
		b := g.Flow().fixedBlock(n)
		if b != nil && b.Reachable {
			break
		}
		pending[n.Place] = b != nil
	}
	return pending
}

func (n *Node) startsDetachedCode() bool {
	return !n.HasPredecessor && len(n.Successors) > 0 && !n.isMerge() && !n.IsStart()
}

// HasStart reports whether the first block begins with the graph's start node.
func (f *Flow) HasStart() bool { return len(f.Blocks) > 0 && f.Blocks[0].First().IsStart() }
