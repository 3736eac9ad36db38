// Package address explains one place in a compilation's machine code: its instruction, its block,
// and its source with the inlining stack.
//
// Package asm gives the instruction and its block. Its LIR operation is then traced back to
// its node, whose position the .cfg file also has (trace.go). If that fails, the
// nearest position is given, and the answer says so.
package address

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/asm"
	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/plain"
)

// Explain adds to info what is at an offset of the code. It also takes an address within the
// installed code. graph is the compilation's last, or nil. It supplies the lines of a guest
// program, which a .cfg file lacks.
func Explain(info *plain.Info, backend *run.Backend, graph *ir.Graph, offset uint64) error {
	code, err := backend.Code()
	if errors.Is(err, cfg.ErrNoCode) {
		info.Add("none", err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	if run.SpanOf(backend.Compilation).Holds(offset) {
		offset -= backend.Start
	}
	if offset >= uint64(len(code.Bytes)) {
		info.Add("none", fmt.Sprintf("0x%04x is past the end of the code, which has 0x%04x bytes", offset, len(code.Bytes)))
		return nil
	}
	listing, err := asm.OfCode(backend.Compilation, code, backend.Names, graph)
	if err != nil {
		return err
	}
	in := listing.At(int(offset))
	where := asm.OffsetText(int(offset))
	if int(offset) != in.Offset {
		where += ", which is within the instruction at " + asm.OffsetText(in.Offset)
	}
	info.Add("offset", where)
	// The line is escaped already.
	*info = fmt.Appendf(*info, "instruction: %s\n", in.Line())
	info.Add("block", in.Block.Heading)
	source, err := sourceOf(backend.Compilation, code, listing, in)
	if err == nil {
		addSource(info, source, graph)
	}
	return err
}

func addSource(info *plain.Info, s source, graph *ir.Graph) {
	if s.stack == nil {
		info.Add("source", "unknown: dump with TrackNodeSourcePosition=true")
		return
	}
	frames := lists.Map(s.stack, frameText)
	if s.node != nil && graph != nil && graph.Node(s.node.id) != nil {
		frames = framesInGraph(graph.Node(s.node.id), frames)
	}
	info.Add("source", frames[0])
	for _, caller := range frames[1:] {
		info.Add("inlined in", caller)
	}
	if s.doubt != "" {
		info.Add("only the nearest", s.doubt)
	} else if s.node != nil {
		info.Add("node", "v"+strconv.Itoa(int(s.node.id)))
	}
}

// frameText spells a frame as the rows of the analyses do.
func frameText(f cfg.Frame) string {
	where := cmp.Or(f.File, "Unknown Source")
	if f.Line > 0 {
		where += ":" + strconv.Itoa(f.Line)
	}
	return fmt.Sprintf("%s(%s) bci=%d", f.Method, where, f.BCI)
}

// framesInGraph corrects the frames of a .cfg file by what the dump knows of their node. As in
// code.txt, a deoptimization is at the line of its check, and a guest line comes before all Java frames.
func framesInGraph(n *ir.Node, frames []string) []string {
	check := cmp.Or(checkBefore(n), n.SourceNode())
	origin := check.Origin()
	if check != n && origin.Java != nil {
		frames = nil
		for frame := origin.Java; frame != nil; frame = frame.Caller {
			frames = append(frames, frame.Text())
		}
	}
	if origin.Guest != nil {
		frames = append([]string{check.Source()}, frames...)
	}
	return frames
}

// checkBefore returns the branch that leads to n, if the block of n only jumps to a deoptimization
// that several checks share. Graal may give such a block the position of another of those checks.
func checkBefore(n *ir.Node) *ir.Node {
	b := n.Block()
	if b == nil || len(b.Exits) != 1 || len(b.Predecessors) != 1 || !b.Exits[0].To.Last().IsDeopt() {
		return nil
	}
	if !n.IsBegin() && n != b.Last() {
		return nil
	}
	return b.Predecessors[0].Last()
}

// Parse reads an address or an offset as profilers and debuggers print it. That is
// hexadecimal in either case, with or without 0x, and with any number of leading zeros.
func Parse(name string) (uint64, bool) {
	number, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(name), "0x"), 16, 64)
	return number, err == nil
}

// This part finds the source of an instruction. The best evidence is the node that its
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
	block := lists.Find(generated.Blocks, func(b *cfg.Block) bool { return b.ID == id })
	if block == nil {
		return source{}, nil
	}
	traced := trace(operations, block.Operations, nodes)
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
