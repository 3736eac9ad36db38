package summary

import (
	"cmp"
	"fmt"
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/testdata"
)

// loopShape is a loop of one test. Its counter is 4, whose next value is 5. Node 20 is a parameter,
// 21 is the constant 1, 22 is the constant -1, and 8 is a read within the loop.
type loopShape struct {
	props string
	// first is the class of the node before the test, and stored is the id of what the body stores.
	first, stored string
	// order is the memory order of that first node.
	order      string
	test, step string
	// exit is the last node of the way out, after one of the class exitBegin.
	exitBegin, exit string
	exitsIfTrue     bool
}

func binary(class string, x, y int) string {
	return fmt.Sprintf(`"class": "%sNode", "inputs": {"x": %d, "y": %d}`, class, x, y)
}

func (s loopShape) nodes() []string {
	successors := `"trueSuccessor": 7, "falseSuccessor": 11`
	if s.exitsIfTrue {
		successors = `"trueSuccessor": 11, "falseSuccessor": 7`
	}
	return []string{
		`{"id": 0, "class": "StartNode", "successors": {"next": 1}}`,
		`{"id": 1, "class": "EndNode"}`,
		`{"id": 2, "class": "LoopBeginNode", "props": {` + s.props + `}, "inputs": {"ends": [1]}, "successors": {"next": 3}}`,
		`{"id": 3, "class": "` + cmp.Or(s.first, "FixedGuard") + `Node", "props": {"reason": "None", "memoryOrder": "` + cmp.Or(s.order, "PLAIN") + `"}, "successors": {"next": 6}}`,
		`{"id": 4, "class": "ValuePhiNode", "props": {"stamp": "i32"}, "inputs": {"merge": 2, "values": [21, 5]}}`,
		`{"id": 5, ` + cmp.Or(s.step, binary("Add", 4, 21)) + `}`,
		`{"id": 6, "class": "IfNode", "inputs": {"condition": 13}, "successors": {` + successors + `}}`,
		`{"id": 7, "class": "BeginNode", "successors": {"next": 8}}`,
		`{"id": 8, "class": "ReadNode", "successors": {"next": 9}}`,
		`{"id": 9, "class": "WriteNode", "inputs": {"value": ` + cmp.Or(s.stored, "8") + `}, "successors": {"next": 10}}`,
		`{"id": 10, "class": "LoopEndNode", "inputs": {"loopBegin": 2}}`,
		`{"id": 11, "class": "` + cmp.Or(s.exitBegin, "LoopExit") + `Node", "successors": {"next": 12}}`,
		`{"id": 12, ` + cmp.Or(s.exit, `"class": "ReturnNode"`) + `}`,
		`{"id": 13, ` + cmp.Or(s.test, binary("IntegerLessThan", 4, 20)) + `}`,
		`{"id": 20, "class": "ParameterNode"}`,
		`{"id": 21, "class": "ConstantNode", "props": {"rawvalue": "1"}}`,
		`{"id": 22, "class": "ConstantNode", "props": {"rawvalue": "-1"}}`,
		`{"id": 23, "class": "SimdBroadcastNode", "props": {"stamp": "<i32,i32,i32,i32>"}}`,
		`{"id": 25, "class": "NarrowNode", "inputs": {"value": 4}}`,
		`{"id": 26, "class": "SignExtendNode", "inputs": {"value": 4}}`,
		`{"id": 24, ` + binary("Sub", 20, 4) + `}`,
	}
}

func TestWhatHappenedToALoop(t *testing.T) {
	deopt := func(reason string, debugID int) string {
		return fmt.Sprintf(`"class": "DeoptimizeNode", "props": {"reason": %q, "debugId": %d}`, reason, debugID)
	}
	for name, c := range map[string]struct {
		loopShape
		want string
	}{
		"i < n; i++":                    {loopShape{}, " counted=yes"},
		"i >= n; i--":                   {loopShape{step: binary("Add", 4, 22), exitsIfTrue: true}, " counted=yes"},
		"n - i > 1; i++":                {loopShape{test: binary("IntegerLessThan", 21, 24)}, " counted=yes"},
		"i < n; i--":                    {loopShape{step: binary("Sub", 4, 21)}, " counted=no"},
		"i < n; i *= n":                 {loopShape{step: binary("Mul", 4, 20)}, " counted=no"},
		"i < a limit that is read":      {loopShape{test: binary("IntegerLessThan", 4, 8)}, " counted=no"},
		"i < n; i += n":                 {loopShape{step: binary("Add", 4, 20)}, ""},
		"i != n; i++":                   {loopShape{test: binary("IntegerEquals", 4, 20), exitsIfTrue: true}, ""},
		"(long) i < n":                  {loopShape{test: binary("IntegerLessThan", 26, 20)}, " counted=yes"},
		"(int) i < n":                   {loopShape{test: binary("IntegerLessThan", 25, 20)}, ""},
		"a read before the test":        {loopShape{first: "Read"}, " counted=yes"},
		"a volatile read before it":     {loopShape{first: "Read", order: "VOLATILE"}, ""},
		"a test that comes last":        {loopShape{first: "Invoke"}, ""},
		"a loop that has never ended":   {loopShape{exitBegin: "Begin", exit: deopt("UnreachedCode", 0)}, " counted=yes"},
		"a check of the counter":        {loopShape{exitBegin: "Begin", exit: deopt("BoundsCheckException", 9)}, " counted=no"},
		"a way out that became a guard": {loopShape{exitBegin: "Begin", exit: deopt("UnreachedCode", 9)}, ""},
		"a way out before its LoopExit": {loopShape{exitBegin: "Begin"}, " counted=yes"},
		"a counter that has overflown":  {loopShape{props: `"disableCounted": true`}, " counted=no"},
		"vectors":                       {loopShape{stored: "23"}, " counted=yes vectorized=4"},
		"copies": {
			loopShape{props: `"loopType": "MAIN_LOOP", "peelings": 1, "unrollFactor": 16, "unswitches": 2`, step: binary("Add", 4, 20)},
			" counted=yes peeled=1 unrolled=16 unswitched=2",
		},
		"no copies": {loopShape{props: `"peelings": 0, "unrollFactor": 1, "unswitches": 0`}, " counted=yes"},
	} {
		got := details(rows(graaltest.Parse(t, c.nodes()...), "loop"), "counted", "peeled", "unrolled", "unswitched", "vectorized")
		testdata.Same(t, name, got, []string{"2-LoopBegin" + c.want})
	}
}

func TestTheLoopOfASnippetIsMarked(t *testing.T) {
	g := graaltest.Parse(t, loopShape{}.nodes()...)
	position := graaltest.Stack("p.A.f", "org.graalvm.compiler.replacements.AllocationSnippets.fillMemory")
	g.Nodes[2].Props = append(g.Nodes[2].Props, graaltest.Placed(position).Nodes[0].Props...)
	graaltest.Want(t, details(rows(g, "loop"), "snippet"), "2-LoopBegin snippet=yes")
}

func TestALoopWhoseSafepointContradictsItsFormIsUndecided(t *testing.T) {
	var shape loopShape
	counted := func(title string, keepsSafepoint bool) []string {
		shape.props = fmt.Sprintf(`"canEndsSafepoint": %v`, keepsSafepoint)
		g := graaltest.Parse(t, shape.nodes()...)
		g.Format = title
		return details(rows(g, "loop"), "counted")
	}
	graaltest.Want(t, counted("After high tier", true), "2-LoopBegin counted=yes")
	graaltest.Want(t, counted("After low tier", false), "2-LoopBegin counted=yes")
	graaltest.Want(t, counted("After low tier", true), "2-LoopBegin")
	shape.step = binary("Mul", 4, 20)
	graaltest.Want(t, counted("After low tier", true), "2-LoopBegin counted=no")
	graaltest.Want(t, counted("After low tier", false), "2-LoopBegin")
}
