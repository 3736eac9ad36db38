package compare

import (
	"fmt"
	"slices"
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/testdata"
)

func TestPhisOfPackedIDsAreMasked(t *testing.T) {
	graph := func(user string, code int) *ir.Graph {
		return ir.New(graaltest.Parse(t,
			`{"id": 0, "class": "`+user+`", "inputs": {"actionAndReason": 1}}`,
			fmt.Sprintf(`{"id": 1, "class": "ValuePhiNode", "inputs": {"values": [2, 3]}, "props": {"stamp": "i32 [%d - -2059]"}}`, code),
			fmt.Sprintf(`{"id": 2, "class": "ValuePhiNode", "inputs": {"values": [4, 4]}, "props": {"stamp": "i32 [%d]"}}`, code),
			`{"id": 3, "class": "ConstantNode", "props": {"rawvalue": "-2059"}}`,
			fmt.Sprintf(`{"id": 4, "class": "ConstantNode", "props": {"rawvalue": "%d"}}`, code)))
	}
	changed := func(user string, code int) int {
		return len(NewStructure(false).Delta(graph(user, -2315), graph(user, code)).Changed)
	}
	testdata.Same(t, "nodes changed by another id", changed("DynamicDeoptimizeNode", -2315-256), 0)
	testdata.Same(t, "nodes changed by another reason", changed("DynamicDeoptimizeNode", -2315-16), 1)
	testdata.Same(t, "nodes changed by an ordinary number", changed("ReturnNode", -2315-256), 3)
}

func causesOf(last, early *Delta) (all []string) {
	for _, c := range last.Causes(4, early) {
		all = append(all, fmt.Sprint(c.Kind, " ", c.Node, " ", c.Frequency))
	}
	return all
}

func TestAddedCallsComeFirstAndTheHottestOfThemFirst(t *testing.T) {
	before := ir.New(graaltest.Parse(t,
		`{"id": 0, "class": "StartNode", "successors": {"next": 1}}`,
		`{"id": 1, "class": "InvokeNode", "props": {"targetMethod": "A.old()"}, "successors": {"next": 2}}`,
		`{"id": 2, "class": "ReturnNode"}`))
	after := ir.New(graaltest.Parse(t,
		`{"id": 0, "class": "StartNode", "successors": {"next": 1}}`,
		`{"id": 1, "class": "InvokeNode", "props": {"targetMethod": "A.old()"}, "successors": {"next": 2}}`,
		`{"id": 2, "class": "IfNode", "props": {"trueSuccessorProbability": 0.25}, "successors": {"trueSuccessor": 3, "falseSuccessor": 6}}`,
		`{"id": 3, "class": "BeginNode", "successors": {"next": 4}}`,
		`{"id": 4, "class": "InvokeNode", "props": {"targetMethod": "A.cold()"}, "successors": {"next": 5}}`,
		`{"id": 5, "class": "ReturnNode"}`,
		`{"id": 6, "class": "BeginNode", "successors": {"next": 7}}`,
		`{"id": 7, "class": "NewInstanceNode", "successors": {"next": 8}}`,
		`{"id": 8, "class": "ReturnNode"}`))
	causes := causesOf(NewStructure(false).Delta(before, after), nil)
	testdata.Same(t, "causes", causes[:3], []string{"added 7-NewInstance 0.75", "added 4-Invoke 0.25", "added 2-If "})
}

func TestADifferenceThatEndsIsNoCause(t *testing.T) {
	node := func(id int, class string, line int) string {
		return fmt.Sprintf(`{"id": %d, "class": %q, "props": {"nodeSourcePosition": {"position": {"bci": %d,
			"method": {"class": "A", "name": "f"}, "locations": [{"language": "Java", "uri": "A.java", "line": %[3]d}]}}}}`, id, class, line)
	}
	delta := func(nodes ...string) *Delta {
		return NewStructure(false).Delta(ir.Empty, ir.New(graaltest.Parse(t, nodes...)))
	}
	early := delta(node(1, "AddNode", 10), node(2, "MulNode", 20))
	testdata.Same(t, "causes", causesOf(delta(node(3, "LeftShiftNode", 20)), early), []string{"added 2-Mul "})
	testdata.Same(t, "causes if none lasts", causesOf(delta(node(3, "XorNode", 30)), early), []string{"added 3-Xor "})
}

func TestAChangedConstantIsOneCause(t *testing.T) {
	graph := func(kind string, factor, limit int) *ir.Graph {
		constant := func(id, value int) string {
			return fmt.Sprintf(`{"id": %d, "class": "ConstantNode",
				"props": {"rawvalue": "%d", "stamp": "%s [%[2]d]", "value": "%[3]s[%[2]d]"}}`, id, value, kind)
		}
		return ir.New(graaltest.Parse(t,
			`{"id": 0, "class": "StartNode", "successors": {"next": 1}}`,
			`{"id": 1, "class": "ReturnNode", "inputs": {"result": 2}}`,
			`{"id": 2, "class": "MinNode", "inputs": {"x": 3, "y": 4}}`,
			constant(3, factor), constant(4, limit)))
	}
	changes := func(after *ir.Graph) (all []string) {
		for _, c := range NewStructure(false).Delta(graph("i32", 100, 7), after).Causes(4, nil) {
			all = append(all, c.Node+" "+c.Key)
		}
		return all
	}
	testdata.Same(t, "causes of new values", changes(graph("i32", 90, 8)), []string{"3-Constant rawvalue", "4-Constant rawvalue"})
	testdata.Same(t, "causes of a new type", changes(graph("i64", 100, 7))[0], "3-Constant stamp")
}

func TestACommitOfANewAndAnOldObjectIsOneCause(t *testing.T) {
	graph := func(class, objects string) *ir.Graph {
		return ir.New(graaltest.Parse(t,
			`{"id": 0, "class": "StartNode", "successors": {"next": 1}}`,
			`{"id": 1, "class": "`+class+`", "props": {"instanceClass": "Old"}, "inputs": {"virtualObjects": `+objects+`}, "successors": {"next": 2}}`,
			`{"id": 2, "class": "ReturnNode"}`,
			`{"id": 3, "class": "VirtualInstanceNode", "props": {"type": "Old"}}`,
			`{"id": 4, "class": "VirtualInstanceNode", "props": {"type": "New"}}`))
	}
	for _, objects := range []string{"[3, 4]", "[4, 3]"} {
		delta := NewStructure(false).Delta(graph("NewInstanceNode", "[]"), graph("CommitAllocationNode", objects))
		testdata.Same(t, "causes for "+objects, causesOf(delta, nil), []string{"added 1-CommitAllocation 1", "removed 1-NewInstance "})
	}
}

func TestACheckWhoseDeoptimizationIsMergedIsStillThere(t *testing.T) {
	const at = `"nodeSourcePosition": {"position": {"method": {"class": "A", "name": "f", "params": [], "returns": "V"}, "bci": %d}}`
	graph := func(bci int, deopt ...string) *ir.Graph {
		return ir.New(graaltest.Parse(t, append(deopt,
			`{"id": 0, "class": "StartNode", "successors": {"next": 1}}`,
			`{"id": 1, "class": "IfNode", "props": {`+fmt.Sprintf(at, bci)+`}, "successors": {"trueSuccessor": 2, "falseSuccessor": 3}}`,
			`{"id": 2, "class": "ReturnNode"}`,
			`{"id": 3, "class": "BeginNode", "props": {`+fmt.Sprintf(at, bci)+`}, "successors": {"next": 4}}`)...))
	}
	plain := graph(2, `{"id": 4, "class": "DeoptimizeNode", "props": {"reason": "BoundsCheckException", `+fmt.Sprintf(at, 2)+`}}`)
	merged := func(bci int) *ir.Graph {
		return graph(bci,
			`{"id": 4, "class": "EndNode"}`,
			`{"id": 5, "class": "MergeNode", "inputs": {"ends": [4]}, "successors": {"next": 6}}`,
			`{"id": 6, "class": "DynamicDeoptimizeNode", "inputs": {"actionAndReason": 7}}`,
			`{"id": 7, "class": "ValuePhiNode", "inputs": {"merge": 5, "values": [8]}}`,
			`{"id": 8, "class": "ConstantNode", "props": {"rawvalue": "-2331"}}`)
	}
	tells := func(cause string, before, after *ir.Graph) bool {
		return slices.Contains(causesOf(NewStructure(false).Delta(before, after), nil), cause)
	}
	testdata.Same(t, "it is merged", tells("removed 4-Deoptimize ", plain, merged(2)), false)
	testdata.Same(t, "it is no longer merged", tells("added 4-Deoptimize ", merged(2), plain), false)
	testdata.Same(t, "another check is merged", tells("removed 4-Deoptimize ", plain, merged(6)), true)
}
