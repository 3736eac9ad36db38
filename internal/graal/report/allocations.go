// This file tells of the largest allocations, under their methods or else in a part of their own.

package report

import (
	"cmp"
	"context"
	"slices"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/profile"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/plain"
)

// allocationsIn returns the largest allocations of a method. With no sample of any, it returns those in loops.
func (r *reporter) allocationsIn(ctx context.Context, m method) (all []profile.Allocated, err error) {
	if len(r.allocations) > 0 || m.shown == nil || !m.shown.HasFinalGraph() {
		return r.largestIn(m), nil
	}
	g, err := m.shown.Last().Load(ctx)
	if err != nil {
		return nil, err
	}
	for _, a := range g.Allocations() {
		if a.Node.Heat().Depth > 0 {
			all = append(all, profile.Allocated{Owner: profile.Owner{Compilation: m.shown}, Type: a.Type, Site: profile.SiteOf(a)})
		}
	}
	all = lists.DistinctBy(all, func(a profile.Allocated) string { return a.Type + a.Line.Text() })
	return all[:min(len(all), mostAllocations)], nil
}

func (r *reporter) large() []profile.Allocated {
	return lists.Where(r.allocations, func(a profile.Allocated) bool {
		return !a.IsApart() && a.Bytes.Percent() >= leastOfAllocation && r.Shows(r.VM, a.Compilation)
	})
}

func (r *reporter) largestIn(m method) []profile.Allocated {
	own := lists.Where(r.large(), func(a profile.Allocated) bool { return methodOf(a.Owner) == m.name })
	return own[:min(len(own), mostAllocations)]
}

func nodeOf(a profile.Allocated) int {
	if a.Node == "" {
		return NoNode
	}
	return int(a.NodeID)
}

func (s *Section) addAllocation(a profile.Allocated, method string, leads []Lead) {
	text := "allocates " + ir.BriefName(a.Type) + " in a loop"
	if a.Bytes.Whole > 0 {
		text = "of the allocated bytes: " + ir.BriefName(a.Type)
	}
	if a.Line == (profile.Line{}) {
		text = plain.Join(" in ", text, method)
	} else {
		text += at(a.Line, a.Via)
	}
	s.addFigure(DetailColumn, percent(a.Bytes), plain.Join("; ", text, whyAllocated(a.Site)), leads)
}

// otherAllocations has those of the few largest allocations that stand under none of the methods.
func (r *reporter) otherAllocations(told []finding) (s Section) {
	const most = 3
	large := r.large()
	for _, a := range large[:min(len(large), most)] {
		if slices.ContainsFunc(told, func(f finding) bool { return slices.Contains(r.largestIn(f.method), a) }) {
			continue
		}
		if len(s) == 0 {
			s.add(0, "Large allocations in other methods")
		}
		s.addAllocation(a, methodName(a.Method), leadTo(a.Compilation, nodeOf(a)))
		s.addPath(DetailColumn, cmp.Or(r.pathOf(a.Compilation, "summary"), "allocations.tsv"), leadTo(a.Compilation, NoNode))
	}
	return s
}
