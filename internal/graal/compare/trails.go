// This file gathers evidence on where a removed allocation went. It walks forward in the
// earlier graph, from the object to the users that survive the phase. It looks at what those
// users have at the same input in the later graph, and walks backward from there through casts
// and phis. The walk ends at an allocation, at a virtual object, or at a "stranger": a new
// node that may allocate in a way that we do not know.

package compare

import (
	"cmp"
	"slices"
	"strings"

	"bgvfs/internal/graal/ir"
)

// maxTrailSteps bounds the edges that are followed for one allocation.
const maxTrailSteps = 500

// trail is what the users of a removed allocation use in the next graph.
type trail struct {
	allocations []*Fate
	virtual     *ir.Node
	stranger    *ir.Node // a new node that is not known to be free of allocation
	throughPhi  bool     // the users also had other values, so it proves less
}

// tracer follows values from one graph into the next.
type tracer struct {
	before, after *ir.Graph
	yields        map[*ir.Node][]*Fate // by the nodes of after that stand for them
	materialized  map[*ir.Node]*ir.Node
	obfuscated    *ir.Node            // the first new one that yields a value
	byType        map[string]*ir.Node // new fixed nodes that yield exactly that type
}

func newTracer(before, after *ir.Graph, now []*Fate) *tracer {
	t := &tracer{
		before: before, after: after,
		yields: map[*ir.Node][]*Fate{}, materialized: map[*ir.Node]*ir.Node{}, byType: map[string]*ir.Node{},
	}
	for _, f := range now {
		for _, value := range f.Values() {
			t.yields[value] = append(t.yields[value], f)
		}
		if f.Object != f.Node {
			t.yields[f.Object] = append(t.yields[f.Object], f)
		}
	}
	for _, n := range slices.Backward(after.Nodes) {
		switch {
		case n.IsMaterializedState():
			t.materialized[n.Input("object")] = n.Input("materializedValue")
		case !n.HasPredecessor || !t.isStranger(n):
		case n.IsObfuscated() && n.Text("stamp") != "void":
			t.obfuscated = n
			t.byType[n.Type()] = n
		case !n.IsCall() && strings.HasPrefix(n.Text("stamp"), "a!#"):
			t.byType[n.Type()] = n
		}
	}
	delete(t.byType, ir.UnknownType)
	return t
}

func (t *tracer) isNew(n *ir.Node) bool { return !sameNode(t.before.Node(n.ID), n) }

// isStranger reports whether n is new, and could make an object although it is not a known
// allocation.
func (t *tracer) isStranger(n *ir.Node) bool {
	if !t.isNew(n) || n.Allocates() || n.SameObject() != nil || n.IsBoxing() || n.AccessesMemory() {
		return false
	}
	return !n.IsConstant() && !n.IsParameter() && !n.IsCommittedObject() && !n.MakesException()
}

// suspect returns a node that an allocation with no next form may have gone into.
func (t *tracer) suspect(f *Fate, found trail) *ir.Node {
	return cmp.Or(found.stranger, t.byType[f.Type], t.obfuscated)
}

func (t *tracer) trail(f *Fate) trail {
	w := trailWalk{tracer: t, fate: f, seen: map[*ir.Node]bool{}}
	for _, value := range f.Values() {
		w.forward(value)
	}
	// The users behind a phi also have other values, so they are asked only if the direct users found no allocation.
	w.throughPhi = w.allocations == nil
	for i := 0; w.throughPhi && i < len(w.phis); i++ {
		w.forward(w.phis[i])
	}
	return w.trail
}

type trailWalk struct {
	*tracer
	trail
	fate  *Fate
	seen  map[*ir.Node]bool // of both graphs
	phis  []*ir.Node        // removed ones that the value went into
	steps int
}

func (w *trailWalk) enter(n *ir.Node) bool {
	w.steps++
	if n == nil || w.seen[n] || w.steps > maxTrailSteps {
		return false
	}
	w.seen[n] = true
	return true
}

// forward goes from a value of the graph before to the users that outlive it.
func (w *trailWalk) forward(value *ir.Node) {
	if !w.enter(value) {
		return
	}
	for _, usage := range value.Usages() {
		w.steps++
		if w.steps > maxTrailSteps {
			return
		}
		user := usage.By
		counterpart := w.after.Node(user.ID)
		switch {
		case usage.Successor:
		case sameNode(user, counterpart):
			w.backward(w.replacement(usage, counterpart))
		case user.SameObject() == value:
			w.forward(user)
		case user.IsValuePhi():
			w.phis = append(w.phis, user)
		}
	}
}

// replacement returns what a user has in the place of an input, or nil if its
// inputs were only rearranged.
func (t *tracer) replacement(usage ir.Usage, counterpart *ir.Node) *ir.Node {
	if usage.Port.Name == "x" || usage.Port.Name == "y" {
		return nil // operands get swapped
	}
	was := usage.By.InputIDs(usage.Port.Name)
	now := counterpart.InputIDs(usage.Port.Name)
	if len(now) == 0 || len(now) != len(was) {
		return nil
	}
	return t.after.Node(now[max(usage.Index, 0)])
}

// backward goes from a value of the graph after to what makes it.
func (w *trailWalk) backward(value *ir.Node) {
	if !w.enter(value) {
		return
	}
	switch {
	case w.yields[value] != nil:
		w.addAllocations(w.yields[value])
	case w.materialized[value] != nil:
		w.backward(w.materialized[value])
	case value.IsVirtual():
		if value.Type() == w.fate.Type {
			w.virtual = value
		}
	case value.SameObject() != nil:
		w.backward(value.SameObject())
	case value.IsPhi():
		// If the walk came through a phi, this phi's other inputs are unrelated objects.
		if w.throughPhi || !w.isNew(value) {
			return
		}
		inputs := value.InputIDs("values")
		for _, id := range inputs[:min(len(inputs), maxTrailSteps)] {
			w.backward(w.after.Node(id))
		}
	case w.isStranger(value):
		w.stranger = cmp.Or(w.stranger, value)
	}
}

func (w *trailWalk) addAllocations(found []*Fate) {
	for _, next := range found[:min(len(found), maxTrailSteps)] {
		w.steps++
		alike := next.Type == w.fate.Type || next.Type == ir.UnknownType || w.fate.Type == ir.UnknownType
		if alike && !slices.Contains(w.allocations, next) {
			w.allocations = append(w.allocations, next)
		}
	}
}
