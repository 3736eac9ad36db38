package address

import (
	"slices"

	"bgvfs/internal/graal/asm"
	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/ir"
)

// This file finds the source of an instruction. The best evidence is the node that its
// operation was generated for. Next come the nodes of the neighbouring operations, and then any
// node of the block. The states in the code come last, although they are all that a dump without
// node positions has. A state tells where the interpreter would take over, which is often on an
// earlier line.

// source is a place in the program.
type source struct {
	stack []cfg.Frame // innermost first; empty if nothing tells
	node  *node       // nil if the stack is that of a state
	// doubt says why the place is only the nearest. It is "" if the place is the instruction's own.
	doubt string
}

func sourceOf(c *cfg.Compilation, code *cfg.Code, listing *asm.Listing, in *asm.Instruction) (source, error) {
	operations, current := operationsAround(code, in)
	var found source
	if current >= 0 {
		var err error
		if found, err = sourceInNodes(c, in.Block.ID, operations, current); err != nil {
			return source{}, err
		}
	}
	switch {
	case found.node != nil && found.doubt == "":
		return found, nil
	case in.Stack != nil && current >= 0 && isJavaCall(operations[current]):
		return source{stack: in.Stack}, nil
	case found.node != nil:
		return found, nil
	}
	return sourceInStates(listing, in), nil
}

// operationsAround returns the operations of an instruction's block, and the index of the
// operation that the instruction belongs to. The index is -1 outside the blocks.
func operationsAround(code *cfg.Code, in *asm.Instruction) (operations []cfg.Operation, current int) {
	current = -1
	if in.Block.ID == asm.NoBlock {
		return nil, current
	}
	// Each block starts with a label. Offsets would not tell its operations from those of the block before.
	for _, op := range code.Operations {
		if op.Name == "LABEL" {
			if op.Offset > in.Offset {
				break
			}
			operations = nil
		}
		if op.Offset <= in.Offset {
			current = len(operations)
		}
		operations = append(operations, op)
	}
	return operations, current
}

// generationTitle is that of the pass that has both the nodes and their operations.
const generationTitle = "After LIR generation"

func sourceInNodes(c *cfg.Compilation, id int, operations []cfg.Operation, current int) (source, error) {
	// At higher dump levels a pass without nodes comes first.
	first := slices.IndexFunc(c.Passes, func(s cfg.Section) bool { return s.Title == generationTitle })
	if first < 0 {
		return source{}, nil
	}
	generated, err := c.Pass(c.Passes[first]) // This refuses a section that is too large for readNodes.
	if err != nil {
		return source{}, err
	}
	nodes, err := readNodes(c, c.Passes[first], id)
	if err != nil {
		return source{}, err
	}
	block := slices.IndexFunc(generated.Blocks, func(b *cfg.Block) bool { return b.ID == id })
	if block < 0 {
		return source{}, nil
	}
	traced := trace(operations, generated.Blocks[block].Operations, nodes)
	i := nearest(current, len(traced), func(i int) bool { return traced[i] != nil && traced[i].stack != nil })
	switch {
	case i == current:
		return source{stack: traced[i].stack, node: traced[i]}, nil
	case i >= 0:
		return source{traced[i].stack, traced[i], "it is that of " + asm.OffsetText(operations[i].Offset) + ", in the same block"}, nil
	}
	for i, n := range slices.Backward(nodes) {
		// A constant has the position of whichever of its users came first.
		if n.stack != nil && n.emission != ir.EmitsConstant {
			return source{n.stack, &nodes[i], "it is that of another node of the same block"}, nil
		}
	}
	return source{}, nil
}

func sourceInStates(listing *asm.Listing, in *asm.Instruction) source {
	i := nearest(listing.Index(in.Offset), listing.Len(), listing.HasStack)
	if i < 0 {
		return source{}
	}
	found := listing.Instruction(i)
	return source{stack: found.Stack, doubt: "it is where the interpreter would take over from " + asm.OffsetText(found.Offset)}
}

// isJavaCall reports whether an operation calls a method. The state of such a call is at the
// call itself, which does not hold for a call into the VM.
func isJavaCall(op cfg.Operation) bool {
	return op.Name == "CALL_DIRECT" || op.Name == "CALL_INDIRECT"
}
