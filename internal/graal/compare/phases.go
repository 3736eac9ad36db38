package compare

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"

	"bgvfs/internal/graal/ir"
)

// This part has the pass over the graphs of a compilation. Timelines, histories and the table of
// a run's phases are all made by it.

// Phase is a graph that is decoded when it is needed, with its number and what to call it.
type Phase struct {
	Index int
	Title string
	Load  func(context.Context) (*ir.Graph, error)
}

// Start stands for the empty graph before a compilation's first phase.
var Start = Phase{Index: -1, Load: func(context.Context) (*ir.Graph, error) { return ir.Empty, nil }}

// Walk decodes each phase in turn. It visits the graph together with the latest earlier graph of
// its kind, or ir.Empty, so that a tree among the IR does not count as a change.
func Walk(ctx context.Context, phases []Phase, visit func(position int, before, after *ir.Graph)) error {
	latest := map[ir.Kind]*ir.Graph{}
	for position, phase := range phases {
		if err := ctx.Err(); err != nil {
			return err
		}
		g, err := phase.Load(ctx)
		if err != nil {
			return err
		}
		kind := g.Kind()
		visit(position, cmp.Or(latest[kind], ir.Empty), g)
		latest[kind] = g
	}
	return nil
}

// Step is how much one phase changed.
type Step struct {
	Effect
	Index              int
	Title              string
	Nodes              int
	Calls, Allocations int
	// Origin is the position of the latest step up to this one that changed anything on which
	// a listing depends. The graphs of both steps have the same code.
	Origin int
}

// Timeline returns a step for each phase. If found is not nil, it is given each graph that is its
// own origin, so that the caller need not decode that graph again.
func Timeline(ctx context.Context, phases []Phase, found func(position int, g *ir.Graph)) ([]Step, error) {
	steps := make([]Step, len(phases))
	latest := map[ir.Kind]Step{}
	err := Walk(ctx, phases, func(position int, before, after *ir.Graph) {
		kind := after.Kind()
		step, hasEarlier := latest[kind]
		step.Index = phases[position].Index
		step.Title = phases[position].Title
		step.Effect = EffectOf(before, after)
		if !hasEarlier || step.Effect != (Effect{}) || !after.HasScheduleOf(before) {
			step.Origin = position
			step.Nodes = len(after.Nodes)
			step.Calls = len(after.Calls())
			step.Allocations = len(after.Allocations())
			if found != nil {
				found(position, after)
			}
		}
		steps[position] = step
		latest[kind] = step
	})
	return steps, err
}

// This part follows one node through the graphs of a compilation. What took the place of a node
// is decided in replacements.go.

// EventKind is what a phase did to a node.
type EventKind string

// The kinds of event, which docs/reference/diff.md explains.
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
	err := Walk(ctx, phases, func(position int, before, after *ir.Graph) {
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
	reason        string         // for which the node deoptimizes, if a graph has shown that
	events        []Event
}

func (h *history) add(kind EventKind, facts ...string) {
	h.events = append(h.events, Event{h.phase.Index, h.phase.Title, kind, facts})
}

func (h *history) addAbout(kind EventKind, n *ir.Node) { h.add(kind, n.Name(), n.Label(), n.Source()) }

func (h *history) addNode() {
	old := h.before.Node(h.id)
	now := h.after.Node(h.id)
	h.reason = cmp.Or(now.Text("reason"), h.reason)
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
	found, _ := nodeDifferences(old, now)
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
		if f.Node == old {
			h.add(f.Outcome, f.facts()...)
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
		if d.DebugID != h.id || h.id == 0 || h.deopts[d.Node.ID] {
			continue
		}
		// The id of a snippet's check may be a node of this graph only if that node was such a check.
		if !d.MayHaveSnippetsID() || h.reason != "" && d.MayHaveReason(h.reason) {
			h.deopts[d.Node.ID] = true
			h.add(Deopt, d.Node.Name(), d.Reason, d.Origin.Source())
		}
	}
}
