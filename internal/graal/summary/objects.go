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
		fact.Details = append(fact.Details, detail("escapes", a.Escape().Name()))
		s[Alloc] = append(s[Alloc], fact)
	}
	for _, v := range g.Virtuals() {
		s.add(Virtual, v.Node, v.Node.Type(), detail("maybe", v.Maybe.Name()))
	}
	for _, n := range g.Nodes {
		if n.IsBoxing() && !allocated[n] {
			s.add(Box, n, n.Type())
		}
	}
}
