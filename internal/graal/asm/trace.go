// This file traces each operation of a block's final code to the node that it was generated for.
//
// A .cfg file does not state that link. But it has the first LIR beside the nodes, and Graal
// generates that LIR node by node, in the order of the schedule. The later passes add, remove and
// reorder moves, and keep all other operations in order. Where the counts of two sides differ,
// nothing is paired.

package asm

import (
	"regexp"
	"slices"
	"strings"

	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
)

// step is an operation with its node, which is nil if it is not known.
type step struct {
	*cfg.Operation
	node *cfg.Node
}

func stepsOf(operations []cfg.Operation) []*step {
	steps := make([]*step, len(operations))
	for i := range operations {
		steps[i] = &step{Operation: &operations[i]}
	}
	return steps
}

// traceFirst finds the nodes of a block of the first LIR.
func traceFirst(b *cfg.Block) []*step {
	steps, nodes := stepsOf(b.Operations), b.Nodes()
	if len(steps) == 0 || len(nodes) == 0 {
		return steps
	}
	// An operation writes the variable that its node has as its result.
	byVariable := map[string]*cfg.Node{}
	for _, n := range slices.Backward(nodes) { // A later node may only pass the value on.
		if variable.MatchString(n.Result) {
			byVariable[placeIn(n.Result)] = n
		}
	}
	for _, s := range steps {
		s.node = byVariable[placeIn(s.Result)]
	}
	// The last operation is that of the last node, and other effects are in the order of their nodes.
	steps[len(steps)-1].node = nodes[len(nodes)-1]
	partners := map[ir.Emission][]*cfg.Node{}
	for _, n := range nodes {
		for _, emission := range n.Emissions {
			partners[emission] = append(partners[emission], n)
		}
	}
	for emission, group := range lists.Group(steps[:len(steps)-1], (*step).emission) {
		if len(group) == len(partners[emission]) {
			for i, s := range group {
				s.node = partners[emission][i]
			}
		}
	}
	for i, s := range slices.Backward(steps[:len(steps)-1]) {
		if next := steps[i+1]; s.node == nil && s.prepares(next) {
			s.node = next.node
		}
	}
	return steps
}

var (
	// effects has the sorts of operation that are told by a part of their names.
	effects = map[string]ir.Emission{
		"CALL": ir.EmitsCall, "SAFEPOINT": ir.EmitsSafepoint, "NULLCHECK": ir.EmitsNullCheck,
		"PREFETCH": ir.EmitsPrefetch, "MEMBAR": ir.EmitsFence, "ZERO": ir.EmitsZeroing,
	}
	effectName  = regexp.MustCompile(`CALL|SAFEPOINT|NULLCHECK|PREFETCH|MEMBAR|^ZERO`)
	compareName = regexp.MustCompile(`CMP|COMPARE|TEST|UCOMIS`)
)

func (s *step) emission() ir.Emission {
	if part := effectName.FindString(s.Name); part != "" {
		return effects[part]
	}
	if s.Result == "" && !compareName.MatchString(s.Name) {
		return ir.EmitsStore
	}
	return ir.EmitsOther
}

// prepares reports whether an operation that writes no node's value has the same node as the next.
// The flags, a register or a variable that it sets are of use only within a node.
func (s *step) prepares(next *step) bool {
	if s.emission() == ir.EmitsCall {
		return next.isMove() && placeIn(next.input()) == placeIn(s.Result)
	}
	return s.emission() == ir.EmitsOther && s.Name != "LABEL" && s.Result != "[]"
}

// placeIn returns the variable, the register or the slot in a text such as "v1|DWORD".
func placeIn(text string) string {
	place, _, _ := strings.Cut(text, "|")
	return place
}

var (
	variable = regexp.MustCompile(`^v\d+\|`)
	anyPlace = regexp.MustCompile(`^[\w:]+\|`)
)

// input returns the operands of a move, which start with what it reads. Only some releases give that a key.
func (s *step) input() string { return strings.TrimPrefix(s.Operands, "input: ") }

func (s *step) loadsConstant() bool {
	return (s.Name == "MOVE" || s.Name == "VMOVE" || strings.HasSuffix(s.Name, "CONSTANT")) && !anyPlace.MatchString(s.input())
}

func (s *step) isMove() bool {
	return s.Name == "MOVE" || s.Name == "VMOVE" || s.Name == "STACKMOVE" || s.loadsConstant()
}

// likeness is the same for an operation before and after registers are allocated. It is "" for a
// move between two places, which cannot be told from one that the allocator has added.
func (s *step) likeness() string {
	switch {
	case s.loadsConstant():
		return s.Operands
	case s.isMove():
		return ""
	}
	return s.Name
}

// traceFinal gives the steps of a block's final code the nodes of their partners in the first LIR.
func traceFinal(final, first []*step) {
	partners := map[*step]*step{}
	before := lists.Group(first, (*step).likeness)
	for likeness, group := range lists.Group(final, (*step).likeness) {
		if likeness != "" && len(group) == len(before[likeness]) {
			for i, s := range group {
				partners[s] = before[likeness][i]
				s.node = partners[s].node
			}
		}
	}
	firstMoves := movesBefore(first)
	for s, moves := range movesBefore(final) {
		traceMoves(moves, firstMoves[partners[s]])
	}
}

// movesBefore returns the moves that directly precede each other operation.
func movesBefore(steps []*step) map[*step][]*step {
	moves := map[*step][]*step{}
	start := 0
	for i, s := range steps {
		if !s.isMove() {
			moves[s] = steps[start:i]
			start = i + 1
		}
	}
	return moves
}

// traceMoves finds the moves that pass an argument or take a result, as of a call or a division.
// The first LIR already names their registers. A move is left out if it may be another node's.
func traceMoves(final, first []*step) {
	writers, readers := map[string]*cfg.Node{}, map[string]*cfg.Node{}
	anywhere := map[*cfg.Node]bool{} // the nodes of moves that may have got any registers
	for _, s := range first {
		switch {
		case !variable.MatchString(s.Result):
			writers[placeIn(s.Result)] = s.node
		case variable.MatchString(s.input()) || s.loadsConstant():
			anywhere[s.node] = true
		default:
			readers[placeIn(s.input())] = s.node
		}
	}
	for i, s := range final {
		node := writers[placeIn(s.Result)]
		reader, isRead := readers[placeIn(s.input())]
		if node == nil && i == 0 { // After other moves the register may hold something else.
			node = reader
		}
		hasRival := isRead && reader != node || len(anywhere) > 1 || len(anywhere) == 1 && !anywhere[node]
		if s.node == nil && !hasRival {
			s.node = node
		}
	}
}
