// This file parses the nodes of a block. Each is a row of columns, like an operation. The
// column with its properties has a line for each property, and for each frame of its position.

package cfg

import (
	"regexp"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/java"
)

// Node is a node of the graph that the back end was given.
type Node struct {
	ID         int
	Emissions  []ir.Emission
	IsConstant bool
	// Result is the node's value in the first LIR, such as "v1|DWORD", or "".
	Result string
	// position starts with the frames of the node's position, or is "".
	position string
}

// Nodes returns the block's nodes in the order of the schedule, if its section has them.
func (b *Block) Nodes() (nodes []*Node) {
	for _, row := range strings.Split(b.nodes, idColumn)[1:] {
		head, properties, _ := strings.Cut(row, "=== Debug Properties ===")
		class := between(properties, "\ninstruction ", ">@ ")
		n := &Node{ID: idAt(head), Emissions: ir.EmissionsOf(class, properties), Result: between(head, "\nresult ", " <|@")}
		n.IsConstant = strings.HasSuffix(class, ".ConstantNode")
		_, n.position, _ = strings.Cut(properties, positionMark)
		nodes = append(nodes, n)
	}
	return nodes
}

// HasPositions reports whether any of the block's nodes has a position.
func (b *Block) HasPositions() bool { return strings.Contains(b.nodes, positionMark) }

const (
	idColumn     = "\ntid "
	positionMark = "\n" + ir.PositionKey + ": "
)

// idAt returns the id with which a text starts. A letter for the node's kind comes before the id.
func idAt(text string) int {
	word, _, _ := strings.Cut(text, " ")
	return numberIn(word[min(1, len(word)):])
}

func between(text, start, end string) string {
	_, text, _ = strings.Cut(text, start)
	text, _, _ = strings.Cut(text, end)
	return text
}

// positionFrame also matches the frame of an intrinsic, which has a signature in place of a line.
var positionFrame = regexp.MustCompile(`^at ([^(]+)\((?:([^:]*):(\d+)|.*)\) \[bci: (-?\d+)`)

// Stack returns the node's position, innermost frame first. It leaves out the frames of the
// compiler's snippets and intrinsics, as code.txt does.
func (n *Node) Stack() (stack []Frame) {
	for line := range strings.Lines(n.position) {
		frame, ok := parseFrame(positionFrame, line)
		if !ok {
			break
		}
		stack = append(stack, frame)
		if frame.BCI < 0 || ir.HoldsSnippets(java.Qualifier(frame.Method)) {
			stack = nil
		}
	}
	return stack
}
