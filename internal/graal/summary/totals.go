package summary

import "bgvfs/internal/graal/ir"

// Totals are how many facts of some kinds a graph's summary has.
type Totals struct{ Calls, Allocs, Boxes, Deopts int }

// TotalsOf counts the facts of a graph of IR.
func TotalsOf(g *ir.Graph) Totals {
	s := Summary{}
	s.addCalls(g)
	s.addObjects(g)
	return Totals{Calls: len(s[Call]), Allocs: len(s[Alloc]), Boxes: len(s[Box]), Deopts: len(g.Deopts())}
}
