// This file decides which differences of an early phase are still there in the last graphs.
// Lowering replaces most nodes, but their replacements keep the source position. So a difference
// lasts if the last graphs differ in a node from the same line, or from a call on that line.

package compare

import (
	"slices"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
)

// lastingTo returns the differences that last. It keeps those without a source, as nothing shows
// that they end.
func (d *Delta) lastingTo(last *Delta) *Delta {
	inBefore := slices.Clone(last.Removed)
	inAfter := slices.Clone(last.Added)
	for _, c := range last.Changed {
		inBefore = append(inBefore, c.Old)
		inAfter = append(inAfter, c.New)
	}
	before := linesOf(last.Before, inBefore)
	after := linesOf(last.After, inAfter)
	return &Delta{
		Before: d.Before, After: d.After,
		Added:   slices.DeleteFunc(slices.Clone(d.Added), after.lacks),
		Removed: slices.DeleteFunc(slices.Clone(d.Removed), before.lacks),
		Changed: slices.DeleteFunc(slices.Clone(d.Changed), func(c Change) bool { return before.lacks(c.Old) && after.lacks(c.New) }),
	}
}

// lines is a set of source lines.
type lines map[string]bool

func (l lines) lacks(n *ir.Node) bool {
	line := lineOf(n.Origin())
	return line != "" && !l[line]
}

// linesOf returns the lines in the inlining stacks of some nodes.
func linesOf(g *ir.Graph, nodes []*ir.Node) lines {
	all := lines{}
	seen := map[*bgv.Position]bool{}
	for _, n := range nodes {
		for frame := n.Position(); frame != nil && !seen[frame]; frame = frame.Caller {
			seen[frame] = true
			all[lineOf(g.OriginOf(frame))] = true
		}
	}
	return all
}

func lineOf(origin ir.Origin) string {
	switch {
	case origin.Guest != nil:
		return string(origin.Guest.AppendText(nil))
	case origin.Java != nil:
		line, _, _ := strings.Cut(origin.Java.Text(), " bci=")
		return line
	}
	return ""
}
