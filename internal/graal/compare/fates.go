package compare

import (
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/plain"
)

// Fate is an allocation and the form that it takes in the next phase, if any.
type Fate struct {
	ir.Allocation
	Source string
	Next   *Fate
}

func allocations(g *ir.Graph) (all []*Fate) {
	for _, a := range g.Allocations() {
		all = append(all, &Fate{Allocation: a, Source: a.Object.Source()})
	}
	return all
}

// resemblance is what two forms of an allocation may have in common.
type resemblance struct {
	node, object     int32
	javaType, source string
}

// Fates follows each allocation into the next phase. Escape analysis and
// lowering replace its node, so a removed node is not yet a removed allocation.
func Fates(before, after *ir.Graph) []*Fate {
	old := allocations(before)
	now := allocations(after)
	taken := map[*Fate]bool{}
	pair := func(oldKey, newKey func(*Fate) resemblance) {
		candidates := map[resemblance][]*Fate{}
		for _, f := range now {
			if !taken[f] {
				candidates[newKey(f)] = append(candidates[newKey(f)], f)
			}
		}
		for _, f := range old {
			if key := oldKey(f); f.Next == nil && len(candidates[key]) > 0 {
				f.Next = candidates[key][0]
				candidates[key] = candidates[key][1:]
				taken[f.Next] = true
			}
		}
	}
	sameIDs := func(f *Fate) resemblance { return resemblance{node: f.Node.ID, object: f.Object.ID} }
	sameSite := func(f *Fate) resemblance { return resemblance{javaType: f.Type, source: plain.Prefix(f.Source, 1000)} }
	sameType := func(f *Fate) resemblance { return resemblance{javaType: f.Type} }
	lowered := func(f *Fate) resemblance { return resemblance{javaType: f.LoweredType()} }
	unknown := func(*Fate) resemblance { return resemblance{javaType: ir.UnknownType} }
	pair(sameIDs, sameIDs)
	pair(sameSite, sameSite)
	pair(sameType, sameType)
	pair(lowered, sameType) // lowering can hide the type
	pair(sameType, unknown) // and folding can reveal it
	return old
}
