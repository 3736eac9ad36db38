// Package address explains one place in a compilation's machine code: its instruction, its block,
// and its source with the inlining stack.
//
// Package asm gives the instruction and its block. Its LIR operation is then traced back to
// its node (trace.go), whose position the .cfg file also has (nodes.go). If that fails, the
// nearest position is given, and the answer says so (source.go).
package address

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"bgvfs/internal/graal/asm"
	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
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
	var frames []string
	for _, frame := range s.stack {
		frames = append(frames, frameText(frame))
	}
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
