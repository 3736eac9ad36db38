package address

import (
	"slices"
	"strings"

	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/ir"
)

// This file traces an operation of the final code back to the node that it was generated for.
//
// Nothing in a .cfg file states that link, but three facts give it within a block. The back
// end adds, removes and reorders moves, but keeps the other operations in order, so the third
// ADD of the final code is the third ADD of the first LIR. In the first LIR, an operation
// writes the variable that its node names as its result. And the nodes that need no variable,
// such as stores and calls, are in the same order as their operations. Where the counts of
// the two sides differ, nothing is paired.

// ordered lists the operations that are paired with nodes by their order alone.
var ordered = []struct {
	isOperation func(cfg.Operation) bool
	emission    ir.Emission
}{
	{func(op cfg.Operation) bool { return strings.Contains(op.Name, "CALL") }, ir.EmitsCall},
	{isStore, ir.EmitsStore},
	{named("SAFEPOINT"), ir.EmitsSafepoint},
	{named("NULLCHECK"), ir.EmitsNullCheck},
	{named("DEOPT"), ir.EmitsDeopt},
	{named("RETURN"), ir.EmitsReturn},
	{named("UNWIND"), ir.EmitsUnwind},
	{func(op cfg.Operation) bool { return strings.HasSuffix(op.Name, "BRANCH") }, ir.EmitsBranch},
	{func(op cfg.Operation) bool { return strings.HasSuffix(op.Name, "SWITCH") }, ir.EmitsSwitch},
}

func named(name string) func(cfg.Operation) bool {
	return func(op cfg.Operation) bool { return op.Name == name }
}

func isStore(op cfg.Operation) bool {
	return op.Result == "" && (strings.Contains(op.Name, "MOV") || strings.Contains(op.Name, "STORE"))
}

// trace returns the node of each operation in final, or nil where that is not known. first
// and nodes are of the same block when its LIR was generated.
func trace(final, first []cfg.Operation, nodes []node) []*node {
	traced := make([]*node, len(final))
	byVariable := map[string]*node{}
	for i := range slices.Backward(nodes) { // A later node may only pass the value on.
		byVariable[nodes[i].variable] = &nodes[i]
	}
	delete(byVariable, "")
	before := positionsByName(first)
	for name, after := range positionsByName(final) {
		if name == "MOVE" || name == "LABEL" || len(after) != len(before[name]) {
			continue
		}
		for k, i := range after {
			traced[i] = byVariable[variableIn(first[before[name][k]].Result)]
		}
	}
	for _, kind := range ordered {
		operations := positionsWhere(final, kind.isOperation)
		partners := positionsWhere(nodes, func(n node) bool { return n.emission == kind.emission })
		if len(operations) != len(partners) {
			continue
		}
		for k, i := range operations {
			traced[i] = &nodes[partners[k]]
		}
	}
	return traced
}

func positionsByName(operations []cfg.Operation) map[string][]int {
	positions := map[string][]int{}
	for i, op := range operations {
		positions[op.Name] = append(positions[op.Name], i)
	}
	return positions
}

func positionsWhere[T any](all []T, matches func(T) bool) (positions []int) {
	for i, element := range all {
		if matches(element) {
			positions = append(positions, i)
		}
	}
	return positions
}

// nearest returns the index that is closest to start among those below count that pass a
// test, or -1. A later index wins a tie, because a move or a comparison serves what follows it.
func nearest(start, count int, passes func(int) bool) int {
	for distance := 0; start+distance < count || start-distance >= 0; distance++ {
		for _, i := range []int{start + distance, start - distance} {
			if i >= 0 && i < count && passes(i) {
				return i
			}
		}
	}
	return -1
}
