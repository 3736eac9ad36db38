// This file parses the sections that have blocks. A block has a line for each of its facts, and
// then its nodes, its operations or both. An operation is a row of columns, each of which ends in
// "<|@". The column with its state may have several lines.

package cfg

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Pass is the LIR after a pass of the back end.
type Pass struct{ Blocks []*Block }

// Block is a basic block of the back end.
type Block struct {
	ID         int
	Successors []int
	// LoopDepth is 0 outside any loop.
	LoopDepth    int
	IsLoopHeader bool
	// Frequency is how often the block runs for each entry to the method.
	Frequency float64
	// FirstNode is the id of the node that begins the block, or -1 if the section has no nodes.
	FirstNode  int
	Operations []Operation
	// nodes is the text of the nodes, which only [Block.Nodes] parses.
	nodes string
}

const (
	blockStart        = "\n  begin_block\n"
	instructionColumn = " <|@ instruction "
)

// Pass parses a section with blocks, which is the Schedule or one of the Passes.
func (c *Compilation) Pass(s Section) (*Pass, error) {
	text, err := c.text(s)
	if err != nil {
		return nil, err
	}
	pass := &Pass{}
	_, text, more := strings.Cut(text, blockStart)
	for more {
		var block string
		block, text, more = strings.Cut(text, blockStart)
		b := parseBlock(block)
		if err := s.checkOperations(b.Operations); err != nil {
			return nil, err
		}
		pass.Blocks = append(pass.Blocks, b)
	}
	return pass, nil
}

// LastPass returns the LIR from which the code was made, unless the compilation stopped early.
// It has no blocks if the file has no LIR.
func (c *Compilation) LastPass() (*Pass, error) {
	if len(c.Passes) == 0 {
		return &Pass{}, nil
	}
	return c.Pass(c.Passes[len(c.Passes)-1])
}

// FirstPass returns the LIR as it was generated, beside its nodes. It has no blocks if the file lacks it.
func (c *Compilation) FirstPass() (*Pass, error) {
	for _, s := range c.Passes {
		if s.Title == "After LIR generation" { // At higher dump levels a pass without nodes comes first.
			return c.Pass(s)
		}
	}
	return &Pass{}, nil
}

func parseBlock(text string) *Block {
	b := &Block{ID: -1, FirstNode: -1}
	facts, body, _ := strings.Cut(text, "    begin_IR\n")
	for line := range strings.Lines(facts) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		b.setFact(key, value)
	}
	nodes, operations, _ := strings.Cut(body, "      LIR\n")
	_, b.nodes, _ = strings.Cut(nodes, "|@fixed") // The phis of a merge come before it.
	_, first, _ := strings.Cut(b.nodes, idColumn)
	b.FirstNode = idAt(first)
	for row := range strings.SplitSeq(operations, " <|@ <|@\n") {
		head, instruction, ok := strings.Cut(row, instructionColumn)
		if !ok {
			continue
		}
		number, state, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(head), "nr"), "<|@")
		operation := parseOperation(number, instruction)
		operation.State = parseStack(state)
		b.Operations = append(b.Operations, operation)
	}
	return b
}

func (b *Block) setFact(key, value string) {
	switch key {
	case "name":
		b.ID = blockID(value)
	case "successors", "xhandlers":
		for name := range strings.FieldsSeq(value) {
			b.Successors = append(b.Successors, blockID(name))
		}
	case "flags":
		b.IsLoopHeader = strings.Contains(value, `"llh"`)
	case "loop_depth":
		b.LoopDepth, _ = strconv.Atoi(value)
	case "probability":
		bits, _ := strconv.ParseUint(value, 10, 64)
		b.Frequency = math.Float64frombits(bits)
	}
}

// Operation is an instruction of the LIR, in Graal's own spelling.
type Operation struct {
	// ID is -1 before registers are allocated, and for a move that the allocator added.
	ID int
	// Name is such as "CMPBRANCH".
	Name string
	// Result is what the operation defines, or "". Operands is all that follows the name.
	Result, Operands string
	// Offset is where the operation's code starts. It is -1 in a [Pass].
	Offset int
	// State is where the interpreter would resume, innermost frame first. Only a [Pass] tells it.
	State []Frame
}

// Frame is a place in a method.
type Frame struct {
	// Method is such as "java.util.HashMap.putVal".
	Method string
	// File is "" and Line is 0 if the class does not tell them.
	File      string
	Line, BCI int
}

var (
	resultAndName = regexp.MustCompile(`^(?:(-|\[.*?\]|\(.*?\)|[^ (]+|[a-z]\S*) = )?(\S+) ?`)
	framePattern  = regexp.MustCompile(`(?m)(?:^|\]at |\|@|^ *at )([^\s()|@\[\]]+)\(([^():\n]*)(?::(\d+))?\) \[bci: (-?\d+)`)
)

func parseOperation(id, text string) Operation {
	o := Operation{ID: numberIn(strings.TrimSpace(id)), Offset: -1}
	if match := resultAndName.FindStringSubmatch(text); match != nil {
		o.Result = match[1]
		o.Name = match[2]
		o.Operands = strings.TrimSpace(text[len(match[0]):])
	}
	return o
}

const frameMark = ") [bci: "

// parseStack returns the frames that the text of a state names.
func parseStack(state string) (stack []Frame) {
	for line := range strings.Lines(state) {
		if !strings.Contains(line, frameMark) {
			continue
		}
		if frame, ok := parseFrame(framePattern, line); ok {
			stack = append(stack, frame)
		}
	}
	return stack
}

// parseFrame finds a frame in a line. The groups of the pattern are the method, the file, the
// number of the line and the bci.
func parseFrame(pattern *regexp.Regexp, line string) (Frame, bool) {
	match := pattern.FindStringSubmatch(line)
	if match == nil {
		return Frame{}, false
	}
	frame := Frame{Method: match[1]}
	if match[3] != "" {
		frame.File = match[2]
		frame.Line, _ = strconv.Atoi(match[3])
	}
	frame.BCI, _ = strconv.Atoi(match[4])
	return frame, true
}
