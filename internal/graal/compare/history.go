// This file follows one node through the graphs of a compilation. What took the place of a node
// is decided in replacements.go.

package compare

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"bgvfs/internal/graal/ir"
)

// EventKind is what a phase did to a node.
type EventKind string

// The kinds of event, which docs/reference/phases.md explains.
const (
	Absent     EventKind = "absent"
	Same       EventKind = "same"
	Added      EventKind = "added"
	Removed    EventKind = "removed"
	Changed    EventKind = "changed"
	Replaces   EventKind = "replaces"
	Became     EventKind = "became"
	Eliminated EventKind = "eliminated"
	Merged     EventKind = "merged"
	Untraced   EventKind = "untraced"
	Deopt      EventKind = "deopt"
)

// Event is a step in the life of a node. It holds no graph, as a group may
// have more than fit in memory.
type Event struct {
	Index int
	Title string
	Kind  EventKind
	Facts []string
}

// History returns what became of a node in each graph of a group. The error is
// fs.ErrNotExist if no graph has the node, nor a deoptimization with its id.
func History(ctx context.Context, id int32, phases []Phase) ([]Event, error) {
	h := history{id: id, deopts: map[int32]bool{}}
	err := walk(ctx, phases, func(position int, before, after *ir.Graph) {
		h.phase = phases[position]
		h.before = before
		h.after = after
		h.addNode()
		h.addDeopts()
	})
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(h.events, func(e Event) bool { return e.Kind != Absent }) {
		return nil, fmt.Errorf("node %d is in no graph of the group: %w", id, fs.ErrNotExist)
	}
	return h.events, nil
}

type history struct {
	id            int32
	before, after *ir.Graph
	phase         Phase
	deopts        map[int32]bool // those already met
	events        []Event
}

func (h *history) add(kind EventKind, facts ...string) {
	h.events = append(h.events, Event{h.phase.Index, h.phase.Title, kind, facts})
}

func (h *history) addAbout(kind EventKind, n *ir.Node) { h.add(kind, n.Name(), n.Label(), n.Source()) }

func (h *history) addNode() {
	old := h.before.Node(h.id)
	now := h.after.Node(h.id)
	switch {
	case old == nil && now == nil:
		h.add(Absent)
	case sameNode(old, now):
		h.addChanges(old, now)
	case old != nil:
		h.addAbout(Removed, old)
	}
	if onlyIn(old, h.after) {
		h.addSuccessors(old)
	}
	if now != nil && !sameNode(old, now) {
		h.addAbout(Added, now)
	}
	if onlyIn(now, h.before) {
		h.addPredecessors(now)
	}
}

func (h *history) addChanges(old, now *ir.Node) {
	found := nodeDifferences(old, now)
	if len(found) == 0 {
		h.add(Same, now.Name())
	}
	for _, d := range found {
		h.add(Changed, now.Name(), d.Key, d.Old(h.before), d.New(h.after))
	}
}

// addSuccessors says what took the place of a node. The rows of an allocation have its type, and
// also say how it ended if nothing took its place.
func (h *history) addSuccessors(old *ir.Node) {
	if !old.Allocates() {
		for _, r := range Replacements(h.before, h.after, nil) {
			if r.Old == old {
				h.addAbout(Became, r.New)
			}
		}
		return
	}
	for _, f := range Fates(h.before, h.after) {
		switch {
		case f.Node != old:
		case f.Outcome != Became:
			h.add(f.Outcome, f.facts()...)
		default:
			h.add(Became, f.Next.Node.Name(), f.Next.Type, f.Next.Source)
		}
	}
}

func (h *history) addPredecessors(now *ir.Node) {
	for _, r := range Replacements(h.before, h.after, Fates(h.before, h.after)) {
		if r.New == now {
			h.addAbout(Replaces, r.Old)
		}
	}
}

// addDeopts adds the nodes that have come to carry the id as their debug id.
func (h *history) addDeopts() {
	for _, d := range h.after.Deopts() {
		if d.DebugID == h.id && h.id != 0 && !h.deopts[d.Node.ID] {
			h.deopts[d.Node.ID] = true
			h.add(Deopt, d.Node.Name(), d.Reason, d.Origin.Source())
		}
	}
}
