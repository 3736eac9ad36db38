// This file decides what a phase did to each allocation. Escape analysis and lowering replace
// an allocation's node, so a removed node does not prove a removed allocation. Each allocation
// of the earlier graph is paired with one of the later graph, by the strongest evidence first:
// the same node; what its users now use (trails.go); the same virtual object; the same type
// and source; and the same type, where sources cannot tell. An allocation that is left over is
// Eliminated, unless a new node that we do not understand could have taken it over, which makes
// it Untraced.

package compare

import (
	"slices"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/plain"
)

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

// facts returns the fields of the row for an allocation that was merged, untraced or
// eliminated.
func (f *Fate) facts() []string {
	facts := []string{f.Node.Name(), f.Type, f.Source}
	switch {
	case f.Outcome == Merged:
		return append(facts, "into="+f.Next.Node.Name())
	case f.Outcome == Untraced:
		return append(facts, "into="+f.Trace.Name())
	case f.Trace != nil:
		return append(facts, "virtual="+f.Trace.Name())
	}
	return facts
}

func allocations(g *ir.Graph) (all []*Fate) {
	for _, a := range g.Allocations() {
		all = append(all, &Fate{Allocation: a, Source: a.Object.Source()})
	}
	return all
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

func sameType(f *Fate) resemblance    { return resemblance{javaType: f.Type} }
func loweredType(f *Fate) resemblance { return resemblance{javaType: f.LoweredType()} }
func unknownType(*Fate) resemblance   { return resemblance{javaType: ir.UnknownType} }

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
	p.pair(loweredType, sameType) // lowering can hide the type
	p.pair(sameType, unknownType) // and folding can reveal it
	p.settle(func(f *Fate) {
		t := trails[f]
		switch stranger := tracer.suspect(f, t); {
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
	candidates := map[resemblance][]*Fate{}
	for _, f := range p.now {
		if !p.taken[f] {
			candidates[newKey(f)] = append(candidates[newKey(f)], f)
		}
	}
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
	committed := map[resemblance]*Fate{}
	for _, f := range p.now {
		if f.Object != f.Node {
			committed[sameObject(f)] = f
		}
	}
	p.settle(func(f *Fate) {
		if next := committed[sameObject(f)]; next != nil {
			p.join(f, next)
		}
	})
}
