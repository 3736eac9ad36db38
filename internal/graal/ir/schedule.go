// This file decides where floating nodes run, which most dumps do not record. It has four
// steps. findEarliest finds for each node the first point at which all its inputs exist.
// placeLatest moves the node down to the last block that dominates all its uses. If the dump
// has a schedule of Graal's own that is current and sound, that schedule is used instead.
// sortBlocks then orders each block so that a node comes just before its first user. For
// example, an addition that only one arm of an If uses is put into that arm.

package ir

import (
	"cmp"
	"slices"

	"bgvfs/internal/lists"
)

// Schedule gives every node of a graph a place in its control flow.
type Schedule struct {
	// Nodes has the nodes of each block, by its Index: first its phis, and each
	// other node after its operands. If there is no block, it has one list of all.
	Nodes [][]*Node
	// Dumped says that floating nodes are where Graal's own schedule has them.
	Dumped bool
	// Faults are those of the Flow, and of the values.
	Faults

	blockOf []*Block // by place
}

// Schedule returns the block and the position of each of the graph's nodes.
func (g *Graph) Schedule() *Schedule { return g.schedule.get(g.findSchedule) }

// Block returns the block that n runs in, or nil if the graph has no control flow.
func (n *Node) Block() *Block {
	if b := n.graph.Flow().blockOf[n.Place]; b != nil {
		return b
	}
	return n.graph.Schedule().blockOf[n.Place]
}

type progress uint8

const (
	unvisited progress = iota
	visiting
	placed
)

// scheduler is the state of scheduling one graph. Its slices are indexed by a node's place.
type scheduler struct {
	*Schedule
	graph *Graph
	flow  *Flow
	// order has the floating nodes, each after its inputs.
	order []*Node
	// earliest is the fixed node after which all of a node's inputs are there.
	earliest []*Node
	progress []progress
}

func (g *Graph) findSchedule() *Schedule {
	flow := g.Flow()
	s := &scheduler{
		Schedule: &Schedule{Faults: slices.Clone(flow.Faults), blockOf: slices.Clone(flow.blockOf)},
		graph:    g, flow: flow, earliest: make([]*Node, len(g.Nodes)), progress: make([]progress, len(g.Nodes)),
	}
	for _, b := range flow.Blocks {
		for _, n := range b.Fixed {
			s.earliest[n.Place] = n
			s.progress[n.Place] = placed
		}
	}
	for _, n := range g.Nodes {
		s.findEarliest(n)
	}
	if len(flow.Blocks) == 0 {
		s.Nodes = [][]*Node{s.order}
		return s.Schedule
	}
	s.placeLatest()
	if dumped := s.dumpedBlocks(); dumped != nil && !s.isProvisional(dumped) && s.isSound(dumped) {
		s.blockOf = dumped
		s.Dumped = true
	} else if !s.isSound(s.blockOf) {
		s.note(Undominated)
	}
	s.sortBlocks()
	return s.Schedule
}

// pin returns the fixed node that n must stay with: the merge of a phi, or the loop exit of a
// proxy. It returns nil for other nodes.
func (s *scheduler) pin(n *Node) *Node {
	to := n.Input("loopExit")
	if n.IsPhi() {
		to = n.Input("merge")
	}
	if s.flow.fixedBlock(to) == nil || s.flow.fixedBlock(n) != nil {
		return nil
	}
	return to
}

// operands yields the inputs that must come before n. It leaves out frame states and the
// inputs of phis, because those may refer to later nodes.
func (s *scheduler) operands(n *Node, yield func(*Node)) {
	if n.IsPhi() && (len(s.flow.Blocks) == 0 || s.pin(n) != nil) {
		return
	}
	for edge := range n.Edges() {
		if edge.Successor || edge.Port.Name == "ends" {
			continue
		}
		if input := s.graph.Node(edge.To); input != nil && (!input.IsState() || n.IsState()) {
			yield(input)
		}
	}
}

func (s *scheduler) findEarliest(n *Node) {
	if s.progress[n.Place] == visiting {
		s.note(Circular)
	}
	if s.progress[n.Place] != unvisited {
		return
	}
	s.progress[n.Place] = visiting
	var earliest *Node
	s.operands(n, func(input *Node) {
		s.findEarliest(input)
		earliest = s.later(earliest, s.earliest[input.Place])
	})
	earliest = cmp.Or(s.pin(n), earliest)
	if earliest == nil && len(s.flow.Blocks) > 0 {
		earliest = s.flow.Blocks[0].First()
	}
	s.earliest[n.Place] = s.definedAt(earliest)
	s.progress[n.Place] = placed
	s.order = append(s.order, n)
}

// definedAt returns the node after which the value of a fixed node exists. For a call that may
// throw, this is the start of its normal successor.
func (s *scheduler) definedAt(fixed *Node) *Node {
	if b := s.flow.fixedBlock(fixed); b != nil && b.Last() == fixed && len(b.Exits) == 2 {
		for _, exit := range b.Exits {
			if exit.Port == "next" && exit.To.Dominator == b {
				return exit.To.First()
			}
		}
	}
	return fixed
}

// later returns whichever of two fixed nodes comes later. Either may be nil.
func (s *scheduler) later(a, b *Node) *Node {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	if cmp.Or(s.blockOf[a.Place].Index-s.blockOf[b.Place].Index, s.flow.position[a.Place]-s.flow.position[b.Place]) < 0 {
		return b
	}
	return a
}

// runsEarly reports whether a floating node belongs directly after its inputs. Graal lowers a
// guard there. Phis, proxies and parameters only name values that already exist.
func (s *scheduler) runsEarly(n *Node) bool {
	return s.pin(n) != nil || n.IsGuard() || n.Is("Parameter", "OSRLocal", "AllocatedObject")
}

func (s *scheduler) earliestBlock(n *Node) *Block { return s.blockOf[s.earliest[n.Place].Place] }

// placeLatest puts each node into the latest block that dominates its uses. Uses by frame
// states count only for a node that has no other use, because states change from phase to
// phase and would move the code about.
func (s *scheduler) placeLatest() {
	for _, n := range s.order {
		s.blockOf[n.Place] = s.earliestBlock(n)
	}
	for _, n := range slices.Backward(s.order) {
		if s.runsEarly(n) {
			continue
		}
		var byCode, byState *Block
		for _, usage := range n.Usages() {
			if usage.By.IsState() {
				byState = commonDominator(byState, s.usedIn(usage, s.blockOf))
			} else {
				byCode = commonDominator(byCode, s.usedIn(usage, s.blockOf))
			}
		}
		if latest := cmp.Or(byCode, byState); latest != nil && s.blockOf[n.Place].Dominates(latest) {
			s.blockOf[n.Place] = latest
		}
	}
}

// usedIn returns the block in which a user needs its input. For a phi it is the predecessor
// that the value comes from.
func (s *scheduler) usedIn(usage Usage, blockOf []*Block) *Block {
	b := blockOf[usage.By.Place]
	if !usage.By.IsPhi() || usage.Index < 0 || s.pin(usage.By) == nil {
		return b
	}
	if ends := b.Ends(); usage.Index < len(ends) {
		return ends[usage.Index]
	}
	return nil
}

// dumpedBlocks returns each node's block in the dump's own schedule. It returns nil if that
// schedule is stale, which shows in different blocks or in a used node that it lacks.
func (s *scheduler) dumpedBlocks() []*Block {
	dumped := s.graph.Dumped.Blocks
	if len(dumped) != len(s.flow.Blocks) {
		return nil
	}
	blocks := make([]*Block, len(s.graph.Nodes))
	for _, block := range dumped {
		var home *Block
		for _, id := range block.Nodes {
			home = cmp.Or(home, s.flow.fixedBlock(s.graph.Node(id)))
		}
		for _, id := range block.Nodes {
			n := s.graph.Node(id)
			if n == nil || n.IsFixed() && n.Block() != home {
				return nil
			}
			blocks[n.Place] = commonDominator(blocks[n.Place], home)
		}
	}
	unused := map[*Node]bool{}
	for _, n := range slices.Backward(s.order) {
		if blocks[n.Place] == nil && !slices.ContainsFunc(n.Usages(), func(u Usage) bool { return !unused[u.By] }) {
			unused[n] = true
		}
	}
	for _, n := range s.order {
		if unused[n] || s.pin(n) != nil {
			blocks[n.Place] = s.earliestBlock(n)
		}
		if unused[n] {
			s.operands(n, func(input *Node) {
				if at := blocks[input.Place]; at != nil && blocks[n.Place].Dominates(at) {
					blocks[n.Place] = at
				}
			})
		}
	}
	if slices.Contains(blocks, nil) {
		return nil
	}
	return blocks
}

// isProvisional reports whether the dumped schedule has every node as early as possible,
// although some could be later. A phase makes such a schedule for its own use, and it says
// nothing of where the code will be.
func (s *scheduler) isProvisional(dumped []*Block) bool {
	couldSink := false
	for _, n := range s.order {
		if dumped[n.Place] != s.earliestBlock(n) {
			return false
		}
		latest := s.blockOf[n.Place]
		couldSink = couldSink || latest != dumped[n.Place] && latest.Loop == dumped[n.Place].Loop && !n.IsState()
	}
	return couldSink
}

// isSound reports whether each value is there before its uses.
func (s *scheduler) isSound(blockOf []*Block) bool {
	for _, n := range s.graph.Nodes {
		for _, usage := range n.Usages() {
			if usage.Successor || usage.Port.Name == "ends" || usage.By.IsState() || n.IsState() {
				continue
			}
			if at := s.usedIn(usage, blockOf); at != nil && at.Reachable && !blockOf[n.Place].Dominates(at) {
				return false
			}
			if ready := s.earliest[n.Place]; usage.By.IsFixed() && ready.Block() == usage.By.Block() && s.later(ready, usage.By) == ready {
				return false
			}
		}
	}
	return true
}

// sortBlocks puts a floating node before its first user in its block, or else
// before the block's last node.
func (s *scheduler) sortBlocks() {
	floating := make([][]*Node, len(s.flow.Blocks))
	early := map[*Node][]*Node{} // by the fixed node that they follow
	for _, n := range s.graph.Nodes {
		b := s.blockOf[n.Place]
		switch {
		case n.IsFixed():
		case s.runsEarly(n) && s.earliestBlock(n) == b:
			early[s.earliest[n.Place]] = append(early[s.earliest[n.Place]], n)
		default:
			floating[b.Index] = append(floating[b.Index], n)
		}
	}
	s.Nodes = make([][]*Node, len(s.flow.Blocks))
	clear(s.progress)
	for _, b := range s.flow.Blocks {
		for _, fixed := range b.Fixed {
			if fixed == b.Last() && fixed.leavesBlock(b) {
				s.add(b, floating[b.Index]...)
			}
			s.add(b, fixed)
			s.add(b, lists.Where(early[fixed], (*Node).IsPhi)...)
			s.add(b, early[fixed]...)
		}
		s.add(b, floating[b.Index]...)
	}
}

// leavesBlock reports whether n, the last node of b, is a branch, a jump or a return. It is
// false if the block ends only because a Begin follows.
func (n *Node) leavesBlock(b *Block) bool {
	return n != b.First() && (len(b.Exits) != 1 || b.Exits[0].Port == "")
}

// add appends nodes to a block, each after those of its operands that float there.
func (s *scheduler) add(b *Block, nodes ...*Node) {
	for _, n := range nodes {
		if s.progress[n.Place] != unvisited {
			continue
		}
		s.progress[n.Place] = placed
		s.operands(n, func(input *Node) {
			if s.blockOf[input.Place] == b && !input.IsFixed() {
				s.add(b, input)
			}
		})
		s.Nodes[b.Index] = append(s.Nodes[b.Index], n)
	}
}
