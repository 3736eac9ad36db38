package compare

import (
	"cmp"
	"slices"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/plain"
)

// This part decides what a phase did to each allocation. Escape analysis and lowering replace
// an allocation's node, so a removed node does not prove a removed allocation. Each allocation
// of the earlier graph is paired with one of the later graph, by the strongest evidence first:
// the same node; what its users now use (its trail); the same virtual object; the same type
// and source; and the same type, where sources cannot tell. An allocation that is left over is
// Eliminated, unless a new node that we do not understand could have taken it over, which makes
// it Untraced.

// Fate is an allocation and what the next phase made of it.
type Fate struct {
	ir.Allocation
	Source string
	// Outcome is Became, Merged, Untraced or Eliminated.
	Outcome EventKind
	// Next is the allocation that it became, or was merged into.
	Next *Fate
	// Trace is the node that an untraced allocation may have gone into, or the
	// virtual object, if any, that stands for an eliminated one.
	Trace *ir.Node
}

// facts returns the fields of the allocation's row.
func (f *Fate) facts() []string {
	facts := []string{f.Node.Name(), f.Type, f.Source}
	switch {
	case f.Outcome == Became:
		return []string{f.Next.Node.Name(), f.Next.Type, f.Next.Source}
	case f.Outcome == Merged:
		return append(facts, "into="+f.Next.Node.Name())
	case f.Outcome == Untraced:
		return append(facts, "into="+f.Trace.Name())
	case f.Trace != nil:
		return append(facts, "virtual="+f.Trace.Name())
	}
	return facts
}

func allocations(g *ir.Graph) []*Fate {
	return lists.Map(g.Allocations(), func(a ir.Allocation) *Fate { return &Fate{Allocation: a, Source: a.Object.Source()} })
}

// resemblance is a key under which allocations of two graphs are paired. The functions below
// each fill in some of its fields.
type resemblance struct {
	node, object            int32
	class, javaType, source string
}

func sameNodes(f *Fate) resemblance {
	return resemblance{node: f.Node.ID, object: f.Object.ID, class: f.Node.ShortClass()}
}

func sameObject(f *Fate) resemblance {
	return resemblance{object: f.Object.ID, class: f.Object.ShortClass(), javaType: f.Type}
}

func sameSite(f *Fate) resemblance {
	return resemblance{javaType: f.Type, source: plain.Prefix(f.Source, 1000)}
}

func sameType(f *Fate) resemblance  { return resemblance{javaType: f.Type} }
func unknownType(*Fate) resemblance { return resemblance{javaType: ir.UnknownType} }

// typeIfSourceIsUnsure pairs an allocation by its type alone only if its source proves nothing.
// Some releases give all the objects of a commit the same source when they lower it.
func typeIfSourceIsUnsure(f *Fate) resemblance {
	if f.Source == "" || f.Object != f.Node {
		return sameType(f)
	}
	return sameSite(f)
}

// Fates returns what the phase between two graphs did to each allocation of the first.
func Fates(before, after *ir.Graph) []*Fate {
	if len(before.Allocations()) == 0 || after.Kind() != ir.IR {
		return nil
	}
	all := allocations(before)
	p := pairing{open: slices.Clone(all), now: allocations(after), taken: map[*Fate]bool{}}
	p.pair(sameNodes, sameNodes)
	if len(p.open) == 0 {
		return all
	}

	tracer := newTracer(before, after, p.now)
	trails := map[*Fate]trail{}
	for _, f := range p.open {
		trails[f] = tracer.trail(f)
	}
	p.settle(func(f *Fate) {
		if t := trails[f]; len(t.allocations) == 1 && !t.throughPhi {
			p.join(f, t.allocations[0])
		}
	})
	p.pair(sameObject, sameObject)
	p.pair(sameSite, sameSite)
	p.mergeCommits()
	p.settle(func(f *Fate) {
		if t := trails[f]; t.virtual != nil && t.allocations == nil && t.stranger == nil && !ir.IsBox(f.Type) {
			f.Outcome = Eliminated
			f.Trace = t.virtual
		}
	})
	p.pair(typeIfSourceIsUnsure, sameType)
	p.pair(sameType, sameSite)    // the later allocation has no source
	p.pair(unknownType, sameType) // lowering can hide the type
	p.pair(sameType, unknownType) // and folding can reveal it
	p.settle(func(f *Fate) {
		t := trails[f]
		// An allocation with no next form may have gone into any of these.
		switch stranger := cmp.Or(t.stranger, tracer.byType[f.Type], tracer.obfuscated); {
		case t.allocations != nil:
			p.join(f, t.allocations[0])
		case stranger != nil:
			f.Outcome = Untraced
			f.Trace = stranger
		default:
			f.Outcome = Eliminated
			f.Trace = t.virtual
		}
	})
	return all
}

// pairing gives allocations their next forms, by the strongest evidence first.
type pairing struct {
	open  []*Fate // those of the graph before that have no outcome yet
	now   []*Fate
	taken map[*Fate]bool
}

// settle lets decide give each open allocation an outcome.
func (p *pairing) settle(decide func(*Fate)) {
	for _, f := range p.open {
		decide(f)
	}
	p.open = slices.DeleteFunc(p.open, func(f *Fate) bool { return f.Outcome != "" })
}

func (p *pairing) join(f, next *Fate) {
	f.Next = next
	f.Outcome = Became
	if p.taken[next] {
		f.Outcome = Merged
	}
	p.taken[next] = true
}

// pair joins each open allocation with a free allocation of the later graph that has the same
// key.
func (p *pairing) pair(oldKey, newKey func(*Fate) resemblance) {
	free := lists.Without(p.now, func(f *Fate) bool { return p.taken[f] })
	candidates := lists.Group(free, newKey)
	p.settle(func(f *Fate) {
		if key := oldKey(f); len(candidates[key]) > 0 {
			p.join(f, candidates[key][0])
			candidates[key] = candidates[key][1:]
		}
	})
}

// mergeCommits settles each open allocation whose virtual object another commit still allocates,
// as when the commits of two branches are moved above the branch.
func (p *pairing) mergeCommits() {
	committed := lists.Index(lists.Where(p.now, func(f *Fate) bool { return f.Object != f.Node }), sameObject)
	p.settle(func(f *Fate) {
		if next := committed[sameObject(f)]; next != nil {
			p.join(f, next)
		}
	})
}

// This part gathers evidence on where a removed allocation went. It walks forward in the
// earlier graph, from the object to the users that survive the phase. It looks at what those
// users have at the same input in the later graph, and walks backward from there through casts
// and phis. The walk ends at an allocation, at a virtual object, or at a "stranger": a new
// node that may allocate in a way that we do not know.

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
		if alike {
			w.allocations = lists.AppendNew(w.allocations, next)
		}
	}
}
