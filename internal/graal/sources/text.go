package sources

import (
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/row"
)

// levelsPerLap is where the indentation starts again, so that a deep tree stays
// on the screen, and its text does not grow with the square of its depth.
const levelsPerLap = 30

const (
	noPositions   = "# No node of this graph has a source position. Dump IR with the option TrackNodeSourcePosition=true to get them.\n"
	textPositions = "# This dump has source positions only as text, as BGV did before 4.0. See each node's props/.\n"
)

// indentedFrame is a frame in its place on the page.
type indentedFrame struct {
	*Frame
	level int
	// chained says that the frame holds all its caller's nodes, and is not indented further.
	chained bool
}

// Text returns sources.txt.
func Text(g *ir.Graph) []byte {
	tree := Of(g)
	if len(tree.Roots) == 0 {
		if slices.ContainsFunc(g.Nodes, func(n *ir.Node) bool { return n.Source() != "" }) {
			return []byte(textPositions)
		}
		return []byte(noPositions)
	}
	text := row.Append(nil, "nodes", "own", "calls", "allocs", "deopts", "guards", "frame")
	var stack []indentedFrame
	for _, root := range slices.Backward(tree.Roots) {
		stack = append(stack, indentedFrame{Frame: root})
	}
	for len(stack) > 0 {
		b := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		text = appendFrame(text, b.Frame, b.indentation()+b.Name())
		if len(b.Callees) == 1 && b.Own.Nodes == 0 {
			stack = append(stack, indentedFrame{Frame: b.Callees[0], level: b.level, chained: true})
			continue
		}
		for _, callee := range slices.Backward(b.Callees) {
			stack = append(stack, indentedFrame{Frame: callee, level: b.level + 1})
		}
	}
	if tree.Unplaced != (Counts{}) {
		text = appendFrame(text, &Frame{Own: tree.Unplaced, Total: tree.Unplaced}, "(no position)")
	}
	return text
}

// Indentation returns what stands before a name at a level of a tree.
func Indentation(level int) string {
	inLap := level % levelsPerLap
	indentation := strings.Repeat("  ", inLap)
	if level >= levelsPerLap {
		indentation = "[" + strconv.Itoa(level-inLap) + "] " + indentation
	}
	return indentation
}

func (b indentedFrame) indentation() string {
	if b.chained {
		return Indentation(b.level) + "> "
	}
	return Indentation(b.level)
}

func appendFrame(dst []byte, f *Frame, name string) []byte {
	var fields []string
	for _, count := range []int{f.Total.Nodes, f.Own.Nodes, f.Total.Calls, f.Total.Allocations, f.Total.Deopts, f.Total.Guards} {
		fields = append(fields, strconv.Itoa(count))
	}
	fields = append(fields, name)
	guest := ""
	if f.Guest != nil {
		guest = lineIn(fileName(f.Guest.URI), f.Guest.Line)
	}
	return row.AppendDetailed(dst, fields,
		row.Detail{Key: "at", Value: f.Site},
		row.Detail{Key: "guest", Value: guest},
		unlessZero("own-calls", f.Own.Calls),
		unlessZero("own-allocs", f.Own.Allocations),
		unlessZero("own-deopts", f.Own.Deopts),
		unlessZero("own-guards", f.Own.Guards))
}

func unlessZero(key string, count int) row.Detail {
	if count == 0 {
		return row.Detail{}
	}
	return row.Detail{Key: key, Value: strconv.Itoa(count)}
}
