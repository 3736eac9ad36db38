package address

import (
	"bufio"
	"io"
	"regexp"
	"strconv"
	"strings"

	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/ir"
)

// This file reads the nodes of one block from the pass that generated the LIR. Graal prints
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

func parseFrame(line string) (cfg.Frame, bool) {
	match := framePattern.FindStringSubmatch(line)
	if match == nil {
		return cfg.Frame{}, false
	}
	frame := cfg.Frame{Method: match[1], File: match[2]}
	frame.Line, _ = strconv.Atoi(match[3])
	frame.BCI, _ = strconv.Atoi(match[4])
	return frame, true
}

// ownFrames leaves out the frames of the compiler's snippets and intrinsics, as code.txt does.
func ownFrames(stack []cfg.Frame) []cfg.Frame {
	for i := len(stack) - 2; i >= 0; i-- {
		method := stack[i].Method
		class := method[:max(0, strings.LastIndexByte(method, '.'))]
		if stack[i].BCI < 0 || ir.HoldsSnippets(class) {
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
			if f, ok := parseFrame(rest); ok {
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
