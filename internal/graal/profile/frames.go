// This file has the two forms in which the frames of JFR and those of a graph are compared: the line
// of one frame, and the chain of all the frames that one piece of code stands for.

package profile

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/memo"
	"bgvfs/internal/source/jfr"
	"bgvfs/internal/text/java"
)

// Line is a line of Java, or of a guest program. The zero Line stands for none.
type Line struct {
	// Method is "" for a guest line, whose File starts with its language. JFR does not tell the file.
	Method, File string
	// Number is 0 if it is not known.
	Number int
}

const unknownFile = "Unknown Source"

// ParseLine reads a source as summary.txt has it.
func ParseLine(source string) (line Line) {
	line.File = source
	if frame, _, isJava := strings.Cut(source, ") bci="); isJava {
		line.Method, line.File, _ = strings.Cut(frame, "(")
	}
	colon := strings.LastIndexByte(line.File, ':')
	if number, err := strconv.Atoi(line.File[colon+1:]); colon >= 0 && err == nil {
		line.File = line.File[:colon]
		line.Number = max(0, number)
	}
	if line.File == unknownFile {
		line.File = ""
	}
	return line
}

// Text returns the line as a stack trace has it, or "".
func (l Line) Text() string {
	number := ""
	if l.Number > 0 {
		number = ":" + strconv.Itoa(l.Number)
	}
	if l.Method == "" {
		return l.File + number
	}
	return l.Method + "(" + cmp.Or(l.File, unknownFile) + number + ")"
}

// Brief writes the line as code.txt does, if its file is known.
func (l Line) Brief() string {
	method := ir.BriefName(l.Method)
	switch {
	case l.Method == "":
		return path.Base(l.Text())
	case l.Number == 0:
		return method
	case l.File == "":
		return method + ":" + strconv.Itoa(l.Number)
	}
	return l.File + ":" + strconv.Itoa(l.Number) + " in " + java.WithoutPackage(l.Method)
}

// WithoutFile returns what a line from JFR has in common with the same line from a graph.
func (l Line) WithoutFile() Line {
	if l.Method != "" {
		l.File = ""
	}
	return l
}

// isUsers reports whether the line is in the user's own code.
func (l Line) isUsers() bool { return l.Number > 0 && !ir.IsPlatformClass(l.Method) }

func lineOf(f jfr.Frame) Line { return Line{Method: f.Class + "." + f.Name, Number: max(0, f.Line)} }

// innermostLine passes over the frame of an intrinsic, which has no line.
func innermostLine(frames []jfr.Frame) Line {
	if len(frames) == 0 {
		return Line{}
	}
	return lineOf(frames[max(0, slices.IndexFunc(frames, func(f jfr.Frame) bool { return f.Line > 0 }))])
}

// viaOf returns the innermost line of the user's own code, unless the stack starts there.
func viaOf(stack []jfr.Frame) Line {
	i := slices.IndexFunc(stack, func(f jfr.Frame) bool { return lineOf(f).isUsers() })
	if i < 0 || lineOf(stack[i]) == innermostLine(stack) {
		return Line{}
	}
	return lineOf(stack[i])
}

// chain is a hash of the method and the bytecode index of each frame, from the compiled method inwards.
type chain uint64

// then adds a frame. The files spell the class of a lambda alike only without its address.
func (c chain) then(class, name, descriptor string, bci int) chain {
	return chain(xxh3.HashStringSeed(java.Brief(class)+"."+name+descriptor, uint64(c)+uint64(max(-1, bci))))
}

func (c chain) thenIn(m *bgv.Method, bci int) chain {
	if m == nil {
		return c + 1
	}
	return c.then(java.ClassName(m.Class.Name), m.Name, m.Signature.Descriptor(), bci)
}

func chainOfFrames(frames []jfr.Frame) (c chain) {
	for _, f := range slices.Backward(frames) {
		c = c.then(f.Class, f.Name, f.Descriptor, f.BCI)
	}
	return c
}

// surroundings are the inlined frames around a bytecode, innermost first.
type surroundings struct {
	callers []Line
	// bodies has a chain for each frame as a whole, which ends in no bytecode.
	bodies []chain
}

const noBytecode = -1

func surroundingsOf(frames []jfr.Frame) surroundings {
	around := surroundings{callers: lists.Map(frames[1:], lineOf), bodies: make([]chain, len(frames))}
	var outer chain
	for i, f := range slices.Backward(frames) {
		around.bodies[i] = outer.then(f.Class, f.Name, f.Descriptor, noBytecode)
		outer = outer.then(f.Class, f.Name, f.Descriptor, f.BCI)
	}
	return around
}

// chainer finds the chains in one graph.
type chainer struct {
	positions memo.Map[*bgv.Position, chain]
	states    memo.Map[*ir.Node, chain]
}

func (c *chainer) ofPosition(p *bgv.Position) chain {
	if p == nil {
		return 0
	}
	return c.positions.Get(p, func() chain { return c.ofPosition(p.Caller).thenIn(p.Method, int(p.BCI)) })
}

// ofBody returns the chain of a frame as a whole.
func (c *chainer) ofBody(p *bgv.Position) chain {
	return c.ofPosition(p.Caller).thenIn(p.Method, noBytecode)
}

func (c *chainer) ofState(state *ir.Node) chain {
	if state == nil {
		return 0
	}
	if known, ok := c.states[state]; ok {
		return known
	}
	c.states.Get(state, func() chain { return 0 }) // A damaged graph may have a ring of states.
	method, _ := state.Props.Get("code").(*bgv.Method)
	c.states[state] = c.ofState(state.Input("outerFrameState")).thenIn(method, int(state.Number("bci")))
	return c.states[state]
}

// ofCall returns the frames that JFR sees while a node calls a method or the VM.
func (c *chainer) ofCall(n *ir.Node) chain {
	return c.ofState(cmp.Or(n.Input("stateDuring"), n.Input("stateBefore")))
}

// nodesByChain sorts the nodes by the frames that JFR may show for their code.
func (c *chainer) nodesByChain(g *ir.Graph) map[chain][]*ir.Node {
	byChain := map[chain][]*ir.Node{}
	for _, n := range lists.Without(g.Nodes, func(n *ir.Node) bool { return n.Position() == nil || n.IsState() }) {
		for _, key := range slices.Compact([]chain{c.ofPosition(n.Position()), c.ofPosition(n.Origin().Java)}) {
			byChain[key] = append(byChain[key], n)
		}
	}
	return byChain
}

// allChainsIn returns every chain that JFR may show for the code of a graph, or nil if it has no positions.
func allChainsIn(g *ir.Graph) map[chain]bool {
	var c chainer
	if len(c.nodesByChain(g)) == 0 {
		return nil
	}
	all := map[chain]bool{}
	for _, key := range c.positions {
		all[key] = true
	}
	for _, n := range lists.Where(g.Nodes, (*ir.Node).IsState) {
		all[c.ofState(n)] = true
	}
	return all
}

// finalGraph returns the graph from which a compilation's code was made. It is nil if there is no
// compilation, or its dump lacks that graph.
func finalGraph(ctx context.Context, c *run.Compilation) (*ir.Graph, error) {
	if c == nil || !c.HasFinalGraph() {
		return nil, nil
	}
	return c.Last().Load(ctx)
}
