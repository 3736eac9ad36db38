// This file tells whether one fixed node can run after another. Dominance answers most such
// questions at once. The rest are answered by a bounded search along the exits of blocks.

package ir

// maxOrderSteps bounds the edges that are followed for one question.
const maxOrderSteps = 1000

// runOrder answers questions about one graph. It is not safe for concurrent use.
type runOrder struct {
	flow     *Flow
	position []int // of each fixed node in its block, by place
	visited  []int // for each block, the last search that came to it
	searches int
}

func newRunOrder(g *Graph) *runOrder {
	o := &runOrder{flow: g.Flow(), position: make([]int, len(g.Nodes))}
	o.visited = make([]int, len(o.flow.Blocks))
	for _, b := range o.flow.Blocks {
		for position, n := range b.Fixed {
			o.position[n.Place] = position
		}
	}
	return o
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
		return o.position[first.Place] < o.position[second.Place]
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
