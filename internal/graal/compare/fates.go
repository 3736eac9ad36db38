package compare

import (
	"strconv"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/plain"
)

// fate is an allocation and the form that it takes in the next phase, if any.
type fate struct {
	ir.Allocation
	source string
	next   *fate
}

func allocations(g *ir.Graph) []*fate {
	var all []*fate
	sources := map[*bgv.Node]string{}
	for _, a := range g.Allocations() {
		if _, ok := sources[a.Object]; !ok {
			sources[a.Object] = ir.Source(a.Object)
		}
		all = append(all, &fate{Allocation: a, source: sources[a.Object]})
	}
	return all
}

// fates follows each allocation into the next phase. Escape analysis and
// lowering replace its node, so a removed node is not yet a removed allocation.
func fates(before, after *ir.Graph) []*fate {
	old, now := allocations(before), allocations(after)
	taken := map[*fate]bool{}
	type likeness struct{ javaType, place string }
	pair := func(oldKey, newKey func(*fate) likeness) {
		candidates := map[likeness][]*fate{}
		for _, f := range now {
			if !taken[f] {
				candidates[newKey(f)] = append(candidates[newKey(f)], f)
			}
		}
		for _, f := range old {
			if key := oldKey(f); f.next == nil && len(candidates[key]) > 0 {
				f.next, candidates[key] = candidates[key][0], candidates[key][1:]
				taken[f.next] = true
			}
		}
	}
	sameIDs := func(f *fate) likeness { return likeness{strconv.Itoa(int(f.Node.ID)), strconv.Itoa(int(f.Object.ID))} }
	sameSite := func(f *fate) likeness { return likeness{f.Type, plain.Cut(f.source, 1000)} }
	sameType := func(f *fate) likeness { return likeness{javaType: f.Type} }
	unknown := func(*fate) likeness { return likeness{javaType: ir.UnknownType} }
	lowered := func(f *fate) likeness {
		// The enterprise compiler builds such objects in a raw buffer.
		if f.Node.ShortClass() == "FastInitializeInstance" {
			return likeness{javaType: "int[]"}
		}
		return unknown(f)
	}
	pair(sameIDs, sameIDs)
	pair(sameSite, sameSite)
	pair(sameType, sameType)
	pair(lowered, sameType) // lowering can hide the type
	pair(sameType, unknown) // and folding can reveal it
	return old
}
