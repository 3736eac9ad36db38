package summary

import (
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/row"
)

func (s Summary) addObjects(g *ir.Graph) {
	allocated := map[*ir.Node]bool{}
	for _, a := range g.Allocations() {
		allocated[a.Object] = true
		fact := Fact{Node: a.Node, What: a.Type, Origin: a.Object}
		if ir.IsBox(a.Type) {
			s[Box] = append(s[Box], fact)
		}
		if a.Object != a.Node {
			fact.Details = []row.Detail{detail("object", a.Object.Name())}
		}
		s[Alloc] = append(s[Alloc], fact)
	}
	for _, n := range g.Nodes {
		switch {
		case allocated[n]:
		case n.IsVirtual():
			s.add(Virtual, n, n.Type())
		case n.IsBoxing():
			s.add(Box, n, n.Type())
		}
	}
}
