package address

import (
	"bufio"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/java"
)

// This part traces an operation of the final code back to the node that it was generated for.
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

// This part reads the nodes of one block from the pass that generated the LIR. Graal prints
// each node there with its source position and with the variable that holds its value.

// node is a node of the final graph, as the .cfg file describes it.
type node struct {
	id       int32
	emission ir.Emission
	variable string      // holds the node's value in the first LIR, or is ""
	stack    []cfg.Frame // innermost first; empty unless positions were tracked
}

// framePattern also matches the frame of an intrinsic, which has a signature in place of a line.
var framePattern = regexp.MustCompile(`^(?:at )?([^(]+)\((?:([^:]*):(\d+)|.*)\) \[bci: (-?\d+)`)

// ownFrames leaves out the frames of the compiler's snippets and intrinsics, as code.txt does.
func ownFrames(stack []cfg.Frame) []cfg.Frame {
	for i := len(stack) - 2; i >= 0; i-- {
		if stack[i].BCI < 0 || ir.HoldsSnippets(java.Qualifier(stack[i].Method)) {
			return stack[i+1:]
		}
	}
	return stack
}

// longestLine bounds the memory for one line. A longer line ends the reading with an error.
const longestLine = 16 << 20

// readNodes returns the nodes of a block, in the order of the schedule.
func readNodes(c *cfg.Compilation, pass cfg.Section, block int) (nodes []node, err error) {
	lines := bufio.NewScanner(io.NewSectionReader(c.File, pass.Offset, pass.Length))
	lines.Buffer(nil, longestLine)
	heading := `name "` + cfg.BlockName(block) + `"`
	for lines.Scan() {
		if strings.TrimSpace(lines.Text()) == heading {
			break
		}
	}
	var current node
	inPosition := false
	for lines.Scan() && strings.TrimSpace(lines.Text()) != "end_block" {
		key, rest, _ := strings.Cut(lines.Text(), " ")
		inPosition = key == "nodeSourcePosition:" || inPosition && key == "at"
		switch {
		case inPosition:
			if f, ok := cfg.ParseFrame(framePattern, rest); ok {
				current.stack = append(current.stack, f)
			}
		case key == "tid":
			current = node{id: idIn(rest)}
		case key == "result":
			current.variable = variableIn(rest)
		case key == "instruction":
			class, _, _ := strings.Cut(rest, ">@ ")
			current.emission = ir.EmissionOf(class)
			current.stack = ownFrames(current.stack)
			nodes = append(nodes, current)
			current = node{}
		}
	}
	return nodes, lines.Err()
}

// idIn returns the number in a text such as "i362 <|@", whose letter gives the node's type.
func idIn(text string) int32 {
	id, err := strconv.ParseInt(strings.TrimFunc(text, func(r rune) bool { return r < '0' || r > '9' }), 10, 32)
	if err != nil {
		return -1
	}
	return int32(id)
}

var variablePattern = regexp.MustCompile(`^v\d+\b`)

// variableIn returns the variable with which a text starts, as in "v1|DWORD", or "".
func variableIn(text string) string { return variablePattern.FindString(text) }
