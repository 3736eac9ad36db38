package compare

import (
	"fmt"
	"io/fs"
	"iter"
	"strconv"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/row"
)

// History returns what became of a node in each graph of a group. The error is
// fs.ErrNotExist if no graph has the node, nor a deoptimization with its id.
func History(id int32, phases iter.Seq2[Phase, error]) ([]byte, error) {
	h := history{id: id, before: ir.New(nil), deopts: map[int32]bool{}}
	for phase, err := range phases {
		if err != nil {
			return nil, err
		}
		h.phase, h.after = phase, ir.New(phase.Graph)
		h.addNode()
		h.addDeopts()
		h.before = h.after
	}
	if !h.found {
		return nil, fmt.Errorf("node %d is in no graph of the group: %w", id, fs.ErrNotExist)
	}
	return h.out, nil
}

type history struct {
	id            int32
	phase         Phase
	before, after *ir.Graph
	deopts        map[int32]bool // those already written
	found         bool
	out           []byte
}

func (h *history) add(fields ...string) {
	h.out = row.Append(h.out, append([]string{strconv.Itoa(h.phase.Index), h.phase.Title}, fields...)...)
}

func (h *history) addNode() {
	old, now := h.before.Node(h.id), h.after.Node(h.id)
	switch {
	case old == nil && now == nil:
		h.add("absent")
		return
	case sameNode(old, now):
		found, _ := nodeDifferences(old, now)
		if len(found) == 0 {
			h.add("same", row.Node(now))
		}
		for _, d := range found {
			h.add(d.fields(row.Node(now), h.before, h.after)...)
		}
		return
	}
	if old != nil {
		h.add(nodeFields("removed", old)...)
		h.addSuccessors(old)
	}
	if now != nil {
		h.found = true
		h.add(nodeFields("added", now)...)
		for _, n := range substitutes(h.id, h.after, h.before) {
			h.add(nodeFields("replaces", n)...)
		}
	}
}

// addSuccessors says what took the place of a removed node.
func (h *history) addSuccessors(old *bgv.Node) {
	if !ir.Allocates(old) {
		for _, n := range substitutes(h.id, h.before, h.after) {
			h.add(nodeFields("became", n)...)
		}
		return
	}
	for _, f := range fates(h.before, h.after) {
		switch {
		case f.Node != old:
		case f.next == nil:
			h.add("eliminated", row.Node(old), f.Type, f.source)
		default:
			h.add("became", row.Node(f.next.Node), f.next.Type, f.next.source)
		}
	}
}

// substitutes returns the nodes of other that stand where g uses node id.
func substitutes(id int32, g, other *ir.Graph) (nodes []*bgv.Node) {
	seen := map[*bgv.Node]bool{nil: true}
	for _, user := range g.Nodes {
		if g.Node(user.ID) != user || !refersTo(user, id) || !sameNode(user, other.Node(user.ID)) {
			continue
		}
		for _, d := range differences(edgeFields(user, byID), edgeFields(other.Node(user.ID), byID)) {
			if d.old == nil || d.new == nil || d.old.to != id {
				continue
			}
			// A node that only moved up the control flow is no substitute.
			if n := other.Node(d.new.to); !seen[n] && (d.key[0] == '<' || g.Node(n.ID) == nil) {
				seen[n], nodes = true, append(nodes, n)
			}
		}
	}
	return nodes
}

func refersTo(n *bgv.Node, id int32) bool {
	for edge := range n.Edges() {
		if edge.To == id {
			return true
		}
	}
	return false
}

// addDeopts adds the nodes that have come to carry the id as their debug id.
func (h *history) addDeopts() {
	for _, d := range h.after.Deopts() {
		if d.DebugID == h.id && h.id != 0 && !h.deopts[d.Node.ID] {
			h.found, h.deopts[d.Node.ID] = true, true
			h.add("deopt", row.Node(d.Node), d.Reason, ir.Source(d.Node))
		}
	}
}
