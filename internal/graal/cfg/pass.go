// This file parses the sections that have blocks. A block has a line for each of its facts, and
// then its nodes, its operations or both. An operation is a row of columns, each of which ends in
// "<|@". The column with its state may have several lines.

package cfg

import (
	"math"
	"strconv"
	"strings"
)

// Pass is the LIR after a pass of the back end.
type Pass struct {
	Title  string
	Blocks []*Block
}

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
	pass := &Pass{Title: s.Title}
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

func parseBlock(text string) *Block {
	b := &Block{ID: -1, FirstNode: -1}
	facts, body, _ := strings.Cut(text, "    begin_IR\n")
	for line := range strings.Lines(facts) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		b.setFact(key, value)
	}
	nodes, operations, _ := strings.Cut(body, "      LIR\n")
	_, nodes, _ = strings.Cut(nodes, "|@fixed") // The phis of a merge come before it.
	if _, first, ok := strings.Cut(nodes, "\ntid "); ok && first != "" {
		// A letter for the node's kind comes before its id.
		number, _, _ := strings.Cut(first[1:], " ")
		if id, err := strconv.Atoi(number); err == nil {
			b.FirstNode = id
		}
	}
	for row := range strings.SplitSeq(operations, " <|@ <|@\n") {
		head, instruction, ok := strings.Cut(row, instructionColumn)
		if !ok {
			continue
		}
		number, state, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(head), "nr"), "<|@")
		operation := parseOperation(number, instruction)
		operation.Stack = parseStack(state)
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
