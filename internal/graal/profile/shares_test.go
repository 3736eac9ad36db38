package profile

import (
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/source/jfr"
	"bgvfs/testdata"
)

func TestASampleWithNoNodeBelongsToTheInlinedCallAroundIt(t *testing.T) {
	// A.f inlines B.g, in which node 1 is of an intrinsic. B.g also inlines C.h, which leaves no node.
	inG := graaltest.Stack("A.f", "B.g")
	intrinsic := &inlining.Site{Callee: "java.lang.Long.longValue()", Nodes: []int32{1}}
	g := &inlining.Site{Callee: "B.g()", Nodes: []int32{0}, Sites: []*inlining.Site{intrinsic}}
	frame := func(class, name string, bci int) jfr.Frame {
		return jfr.Frame{Method: &jfr.Method{Class: class, Name: name, Descriptor: "()V"}, BCI: bci}
	}
	s := &Shares{graph: ir.New(graaltest.Placed(inG, inG))}
	for samples, frames := range map[int][]jfr.Frame{
		1:   {frame("B", "g", 9), frame("A", "f", 1)},
		10:  {frame("C", "h", 0), frame("B", "g", 5), frame("A", "f", 1)},
		100: {frame("B", "g", 9), frame("A", "f", 2)}, // of another call of B.g
	} {
		s.addOrigin(spot{offset: none, node: none, origin: none}, surroundingsOf(frames), samples)
	}
	s.AddTo(inlining.Tree{Sites: []*inlining.Site{g}})
	testdata.Same(t, "samples", lists.Map([]*inlining.Site{g, intrinsic}, func(site *inlining.Site) int { return site.Share.Part }), []int{11, 0})
}
