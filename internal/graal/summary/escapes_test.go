package summary

import (
	"fmt"
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
)

// chain returns a graph that stores each of its new objects into the next, and returns the last.
// If isPublished is true, each object is passed to a call before anything is stored into it.
func chain(t testing.TB, count int, isPublished bool) *ir.Graph {
	t.Helper()
	nodes := []string{`{"id": 0, "class": "StartNode", "successors": {"next": 1}}`}
	add := func(class, inputs string) int {
		id := len(nodes)
		nodes = append(nodes, fmt.Sprintf(`{"id": %d, "class": %q, "has_predecessor": true, "inputs": {%s}, "successors": {"next": %d}}`, id, class, inputs, id+1))
		return id
	}
	last := add("NewInstanceNode", "")
	var targets []string
	for i := range count - 1 {
		holder := add("NewInstanceNode", "")
		if isPublished {
			target := 4*count + i
			targets = append(targets, fmt.Sprintf(`{"id": %d, "class": "MethodCallTargetNode", "inputs": {"arguments": [%d]}}`, target, holder))
			add("InvokeNode", fmt.Sprintf(`"callTarget": %d`, target))
		}
		add("StoreFieldNode", fmt.Sprintf(`"object": %d, "value": %d`, holder, last))
		last = holder
	}
	nodes = append(nodes, fmt.Sprintf(`{"id": %d, "class": "ReturnNode", "has_predecessor": true, "inputs": {"result": %d}}`, len(nodes), last))
	return ir.New(graaltest.Parse(t, append(nodes, targets...)...))
}

func TestAnObjectEscapesByAStoreIntoAnObjectThatHasLeft(t *testing.T) {
	if got := chain(t, 2, true).Allocations()[0].Escape().Name(); got != "4-StoreField" {
		t.Errorf("it escapes by %q", got)
	}
}

func TestALongChainOfObjectsEscapesWithItsHead(t *testing.T) {
	if got := chain(t, 4000, false).Allocations()[0].Escape(); !got.Is("Return") {
		t.Errorf("it escapes by %q", got.Name())
	}
}

func TestTheCauseEndsTheRowOfAnAllocation(t *testing.T) {
	g := graaltest.Parse(t,
		`{"id": 0, "class": "StartNode", "successors": {"next": 1}}`,
		`{"id": 1, "class": "CommitAllocationNode", "has_predecessor": true, "inputs": {"virtualObjects": [2]}}`,
		`{"id": 2, "class": "VirtualInstanceNode", "props": {"type": "A"}}`,
		`{"id": 3, "class": "AllocatedObjectNode", "inputs": {"commit": 1, "virtualObject": 2}}`,
		`{"id": 4, "class": "ParameterNode"}`,
		`{"id": 5, "class": "ValuePhiNode", "props": {"stamp": "a A"}, "inputs": {"values": [3, 4]}}`)
	graaltest.Want(t, rows(g, "alloc"), "alloc | 1-CommitAllocation | A | - | object=2-VirtualInstance | freq=1 | depth=0 | cause=phi 5-ValuePhi")
}

func BenchmarkChainOfAllocations(b *testing.B) {
	for _, count := range []int{1000, 4000, 16000} {
		dumped := chain(b, count, false).Dumped
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				Of(ir.New(dumped))
			}
		})
	}
}
