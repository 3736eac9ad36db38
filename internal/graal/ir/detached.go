// This file finds the nodes that a graph from the middle of a phase holds, although they are no
// part of its program. To replace a fixed node, Graal first adds the new nodes, then links them
// into the control flow in place of the old node, and only then deletes the old node. At high
// dump levels a graph is written between those steps.

package ir

import "slices"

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
