package ir_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/testdata"
)

func escapes(g *ir.Graph) (rows []string) {
	for _, a := range g.Allocations() {
		rows = append(rows, strings.TrimSpace(a.Node.Name()+" "+a.Type+" "+a.Escape().Name()))
	}
	return rows
}

func virtuals(g *ir.Graph) (rows []string) {
	for _, v := range g.Virtuals() {
		rows = append(rows, strings.TrimSpace(v.Node.Name()+" "+v.Maybe.Name()))
	}
	return rows
}

func TestAllocationsOfOtherEditions(t *testing.T) {
	call := func(id int, routine string) string {
		return fmt.Sprintf(`{"id": %d, "class": "ForeignCallNode", "props": {"descriptorName": %q}}`, id, routine)
	}
	g := ir.New(graaltest.Parse(t,
		`{"id": 1, "class": "x.zq", "props": {"stamp": "a!# int[]", "elementType": "int", "fillContents": true}}`,
		`{"id": 2, "class": "x.c", "props": {"stamp": "void", "tF": "int[]"}}`,
		`{"id": 3, "class": "SubstrateNewHybridInstanceNode", "props": {"instanceClass": "a.Hybrid", "elementType": "byte"}}`,
		`{"id": 4, "class": "NewStoredContinuationNode", "props": {"instanceClass": "a.Stored"}}`,
		`{"id": 5, "class": "SubstrateNewDynamicHubNode", "props": {"stamp": "a!# java.lang.Class"}}`,
		`{"id": 6, "class": "ValidateNewInstanceClassNode"}`,
		call(7, "slowNewPodInstance"), call(8, "SubstrateObjectCloneSnippets.doClone"), call(9, "newDynamicHub"),
		call(10, "slowPathHubOrUnsafeInstantiationError"), call(11, "throwNewStackOverflowError")))
	graaltest.Want(t, escapes(g), "1-zq int[]", "3-SubstrateNewHybridInstance a.Hybrid", "4-NewStoredContinuation a.Stored",
		"5-SubstrateNewDynamicHub java.lang.Class", "7-ForeignCall ?", "8-ForeignCall ?", "9-ForeignCall ?")
}

func TestAnInstanceOfAnUnknownClassCountsOnce(t *testing.T) {
	call := func(id int, routine string, bci int) string {
		return fmt.Sprintf(`{"id": %d, "class": "ForeignCallNode", "props": {"descriptorName": %q, "nodeSourcePosition": {"position": {"bci": %d}}}}`, id, routine, bci)
	}
	g := ir.New(graaltest.Parse(t, call(1, "dynamic_new_instance_or_null", 12), call(2, "new_instance_or_null", 12), call(3, "dynamic_new_instance_or_null", 30)))
	graaltest.Want(t, escapes(g), "2-ForeignCall ?", "3-ForeignCall ?")
}

func TestRawMemoryIsNoArray(t *testing.T) {
	g := ir.New(graaltest.Parse(t, constant(1, "class [I"),
		`{"id": 2, "class": "ForeignCallNode", "props": {"descriptorName": "new_array"}, "inputs": {"arguments": [1]}}`,
		`{"id": 3, "class": "ForeignCallNode", "props": {"descriptorName": "new_array"}, "inputs": {"arguments": [1]}}`,
		`{"id": 4, "class": "WordCastNode", "props": {"stamp": "i64"}, "inputs": {"input": 3}}`,
		`{"id": 5, "class": "ValuePhiNode", "inputs": {"values": [4, null]}}`))
	graaltest.Want(t, escapes(g), "2-ForeignCall int[]", "3-ForeignCall ?")
}

func TestEscape(t *testing.T) {
	const object = `{"id": 1, "class": "NewInstanceNode", "props": {"instanceClass": "A"}}`
	const returned = `{"id": 9, "class": "ReturnNode", "inputs": {"result": 1}}`
	call := func(method string) string {
		return `{"id": 2, "class": "MethodCallTargetNode", "props": {"targetMethod": "` + method + `"}, "inputs": {"arguments": [1]}},
			{"id": 3, "class": "InvokeNode", "inputs": {"callTarget": 2}}`
	}
	for name, c := range map[string]struct{ nodes, want []string }{
		"a store before a return": {[]string{object, returned, `{"id": 2, "class": "PiNode", "inputs": {"object": 1}}`,
			`{"id": 3, "class": "StoreFieldNode", "inputs": {"value": 2}}`}, []string{"1-NewInstance A 3-StoreField"}},
		"a call before a return":        {[]string{object, returned, call("A.f()")}, []string{"1-NewInstance A 3-Invoke"}},
		"a return before a constructor": {[]string{object, returned, call("A.<init>()")}, []string{"1-NewInstance A 9-Return"}},
		"a copy is no way out":          {[]string{object, returned, call("java.lang.System.arraycopy(java.lang.Object)")}, []string{"1-NewInstance A 9-Return"}},
		"a loop phi and a throw": {[]string{object, `{"id": 2, "class": "ValuePhiNode", "inputs": {"values": [1, 2]}}`,
			`{"id": 3, "class": "UnwindNode", "inputs": {"exception": 2}}`}, []string{"1-NewInstance A 3-Unwind"}},
		"no way out": {[]string{object, `{"id": 2, "class": "StoreFieldNode", "inputs": {"object": 1}}`,
			`{"id": 3, "class": "G1PostWriteBarrierNode", "inputs": {"value": 1}}`,
			`{"id": 4, "class": "FrameState", "inputs": {"values": [1]}}`}, []string{"1-NewInstance A"}},
		"a field of a new object": {[]string{object, returned, `{"id": 2, "class": "NewArrayNode", "props": {"elementType": "int"}}`,
			`{"id": 3, "class": "StoreFieldNode", "inputs": {"object": 1, "value": 2}}`},
			[]string{"1-NewInstance A 9-Return", "2-NewArray int[] 9-Return"}},
		"objects of one commit": {[]string{
			`{"id": 1, "class": "AllocatedObjectNode", "inputs": {"commit": 2, "virtualObject": 3}}`, returned,
			`{"id": 2, "class": "CommitAllocationNode", "props": {"object(3)": "A[4]", "object(4)": "B[]", "object(5)": "C[]"},
				"inputs": {"virtualObjects": [3, 4, 5], "values": [4]}}`,
			`{"id": 3, "class": "VirtualInstanceNode", "props": {"type": "A"}}`,
			`{"id": 4, "class": "VirtualInstanceNode", "props": {"type": "B"}}`,
			`{"id": 5, "class": "VirtualInstanceNode", "props": {"type": "C"}}`},
			[]string{"2-CommitAllocation A 9-Return", "2-CommitAllocation B 9-Return", "2-CommitAllocation C"}},
		"lowered": {[]string{`{"id": 1, "class": "ForeignCallNode", "props": {"descriptorName": "new_instance"}}`,
			`{"id": 2, "class": "ValuePhiNode", "inputs": {"values": [1, null]}}`,
			`{"id": 3, "class": "HotSpotCompressionNode", "inputs": {"value": 2}}`,
			`{"id": 4, "class": "WriteNode", "inputs": {"value": 3}}`}, []string{"1-ForeignCall ? 4-Write"}},
	} {
		t.Run(name, func(t *testing.T) { graaltest.Want(t, escapes(ir.New(graaltest.Parse(t, c.nodes...))), c.want...) })
	}
}

func TestAnAllocatedObjectIsNotVirtual(t *testing.T) {
	at := func(bci int) string { return fmt.Sprintf(`"nodeSourcePosition": {"position": {"bci": %d}}`, bci) }
	g := ir.New(graaltest.Parse(t,
		`{"id": 1, "class": "VirtualInstanceNode", "props": {"type": "Named"}}`,
		`{"id": 2, "class": "MaterializedObjectState", "inputs": {"object": 1}}`,
		`{"id": 3, "class": "VirtualBoxingNode", "props": {"type": "java.lang.Long"}}`,
		`{"id": 4, "class": "VirtualObjectState", "inputs": {"object": 3, "values": [5]}}`,
		`{"id": 5, "class": "ParameterNode"}`,
		`{"id": 6, "class": "AllocatingBoxNode", "props": {"stamp": "a!# java.lang.Long"}, "inputs": {"value": 5}}`,
		`{"id": 7, "class": "VirtualBoxingNode", "props": {"type": "java.lang.Long"}}`,
		`{"id": 8, "class": "VirtualInstanceNode", "props": {"type": "A", `+at(1)+`}}`,
		`{"id": 9, "class": "VirtualInstanceNode", "props": {"type": "A", `+at(2)+`}}`,
		`{"id": 10, "class": "NewInstanceNode", "props": {"instanceClass": "A", `+at(1)+`}}`,
		`{"id": 11, "class": "VirtualInstanceNode", "props": {"type": "A"}}`,
		`{"id": 12, "class": "VirtualBoxingNode", "props": {"type": "java.lang.Double"}}`,
		`{"id": 13, "class": "VirtualObjectState", "inputs": {"object": 12, "values": [5]}}`,
		`{"id": 14, "class": "NewInstanceNode", "props": {"instanceClass": "java.lang.Double"}}`,
		`{"id": 15, "class": "OffsetAddressNode", "inputs": {"base": 14}}`,
		`{"id": 16, "class": "WriteNode", "inputs": {"address": 15, "value": 5}}`))
	graaltest.Want(t, virtuals(g), "7-VirtualBoxing", "9-VirtualInstance", "11-VirtualInstance 10-NewInstance")
}

func TestCasesEscapeThroughAStore(t *testing.T) {
	for _, path := range testdata.Cases(t, "graal/python/leak.bgv.gz") {
		graaltest.Want(t, escapes(ir.New(graaltest.Load(t, path)[2])),
			"10072-CommitAllocation com.oracle.graal.python.builtins.objects.object.PythonObject 8157-StoreIndexed",
			"10072-CommitAllocation int[] 8157-StoreIndexed", "10080-AllocatingBox java.lang.Integer 9700-Return")
	}
}

func TestCasesOfGraal25ReturnOneObject(t *testing.T) {
	for name, want := range map[string]string{"tNew": "T$P", "tClone": "int[]", "tCloneO": "T$C", "tMulti": "int[][]", "tOome": "int[]"} {
		for _, path := range testdata.Cases(t, "graal/graal-25/"+name+".bgv.gz") {
			graphs := graaltest.Load(t, path)
			all := ir.New(graphs[len(graphs)-1]).Allocations()
			if len(all) != 1 || all[0].Type != want || !all[0].Escape().Is("Return") {
				t.Errorf("%s: %q", name, escapes(ir.New(graphs[len(graphs)-1])))
			}
		}
	}
}

func TestOddGraphsEscapeWithinThemselves(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for range 500 {
		g := ir.New(graaltest.Odd(t, r))
		for _, a := range g.Allocations() {
			if n := a.Escape(); n != nil && g.Nodes[n.Place] != n {
				t.Fatalf("%s is of another graph", n.Name())
			}
		}
		for _, v := range g.Virtuals() {
			if !v.Node.IsVirtual() {
				t.Fatalf("%s is not virtual", v.Node.Name())
			}
		}
	}
}
