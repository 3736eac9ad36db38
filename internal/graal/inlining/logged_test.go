package inlining

import (
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/sources"
	"bgvfs/testdata"
)

func callAt(bci int32, callee, node string) *Site {
	return &Site{Kind: Direct, Callee: callee, Call: &Call{Name: node}, bci: bci}
}

func TestTheLogIsJoinedUnlessACallOfItsIsMissing(t *testing.T) {
	alive := func(bci int32, method string) loggedCall { return loggedCall{Method: method, BCI: bci, Alive: true} }
	fallback := alive(3, "I.g()")
	fallback.Calls = []loggedCall{{Method: "B.g()", BCI: 3, Inlined: true}, alive(3, "I.g()")}
	for name, c := range map[string]struct {
		dumped   []*Site
		logged   []loggedCall
		want     []string
		conflict string
	}{
		"the constructor of a lambda": {
			dumped: []*Site{callAt(3, "java.lang.invoke.MethodHandle.linkToSpecial(java.lang.Object)", "5")},
			logged: []loggedCall{alive(3, "A$$Lambda$3d.<init>()")},
			want:   []string{"direct | A$$Lambda$3d.<init>() | - | node=5 | freq=0"},
		},
		"a fallback beside a peeled copy": {
			dumped: []*Site{callAt(3, "I.g()", "5"), callAt(3, "I.g()", "6")},
			logged: []loggedCall{fallback},
			want:   []string{"devirtualized | I.g() | -", "inlined |   B.g() | -", "direct |   I.g() | - | node=5 | freq=0", "direct |   I.g() | - | node=6 | freq=0"},
		},
		"a copy whose receiver was found later": {
			dumped: []*Site{callAt(3, "B.g()", "5"), callAt(3, "B.g()", "6")},
			logged: []loggedCall{alive(3, "I.g()"), alive(3, "B.g()")},
			want:   []string{"direct | B.g() | - | node=5 | freq=0", "direct | B.g() | - | node=6 | freq=0"},
		},
		"two receivers": {
			dumped: []*Site{callAt(3, "B.g()", "5"), callAt(3, "C.g()", "6")},
			logged: []loggedCall{alive(3, "C.g()"), alive(3, "B.g()")},
			want:   []string{"direct | C.g() | - | node=6 | freq=0", "direct | B.g() | - | node=5 | freq=0"},
		},
		"the call of a snippet": {
			dumped: []*Site{callAt(3, "arraycopy(int)", "5")},
			logged: []loggedCall{alive(-5, "java.lang.System.arraycopy(int)")},
			want:   []string{"direct | arraycopy(int) | - | node=5 | freq=0"},
		},
		"another bytecode": {dumped: []*Site{callAt(4, "B.g()", "5")}, logged: []loggedCall{alive(3, "B.g()")}, conflict: "B.g()"},
		"another name":     {dumped: []*Site{callAt(3, "B.h()", "5")}, logged: []loggedCall{alive(3, "B.g()")}, conflict: "B.g()"},
		"another snippet":  {dumped: []*Site{callAt(3, "B.h()", "5")}, logged: []loggedCall{alive(-5, "B.g()")}, conflict: "B.g()"},
	} {
		compilation := &run.Compilation{Name: "A.f", Fate: run.Fate{Outcome: run.Done}}
		sites, conflict := withLog(compilation, Tree{Sites: c.dumped, HasPositions: true}, loggedCall{Method: "A.f()", Calls: c.logged})
		if c.conflict != "" {
			testdata.Same(t, name, conflict, "the call of "+c.conflict+" remains only in the log")
			continue
		}
		testdata.Same(t, name+": conflict", conflict, "")
		testdata.Same(t, name, rows(Tree{Sites: sites}), c.want)
	}
}

func TestAnIntrinsicThatBecameACallIsNotInlined(t *testing.T) {
	g := ir.New(graaltest.Parse(t, `{"id": 0, "class": "InvokeNode", "props": {"targetMethod": "Object.clone()", "nodeSourcePosition": {"position": {
		"method": {"class": "Object", "name": "clone", "params": [], "returns": "V"}, "bci": -1,
		"caller": {"method": {"class": "A", "name": "f", "params": [], "returns": "V"}, "bci": 1}}}}}`))
	sites := sitesIn(g, sources.ByCallSite(g).Callees[0])
	graaltest.Want(t, rows(Tree{Sites: sites}), "direct | Object.clone() | A.f(Unknown Source) bci=1 | node=0-Invoke")
	testdata.Same(t, "the bytecode", sites[0].bci, 1)
	testdata.Same(t, "it is the intrinsic's fallback", sites[0].isFallback, true)
}
