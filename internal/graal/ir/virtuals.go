package ir

import (
	"strings"

	"bgvfs/codec/bgv"
)

// maxFrames bounds the comparison of two inlining stacks.
const maxFrames = 200

// Virtuals returns the objects that escape analysis tracks and that no path
// allocates. They exist only in the states of deoptimizations.
func (g *Graph) Virtuals() (virtuals []*Node) {
	var tracked []*Node
	allocated := map[*Node]bool{}
	boxed := map[*Node]*Node{} // what a virtual box holds
	for _, n := range g.Nodes {
		switch {
		case n.IsVirtual():
			tracked = append(tracked, n)
		case n.Is("MaterializedObjectState"):
			allocated[n.Input("object")] = true
		case n.Is("VirtualObjectState") && n.Input("object").Is("VirtualBoxing"):
			boxed[n.Input("object")] = n.Input("values")
		}
	}
	if tracked == nil {
		return nil
	}

	// Only a CommitAllocation names its object. A box or a lowered allocation
	// is known by what it boxes, or by the bytecode that it came from.
	contents := map[boxContent]bool{}
	sites := map[site]bool{}
	for _, a := range g.Allocations() {
		allocated[a.Object] = true
		if a.Object != a.Node {
			continue
		}
		if value := a.Node.Input("value"); value != nil && a.Node.IsBoxing() {
			contents[boxContent{a.Type, value}] = true
		}
		if s, known := siteOf(a.Node); known {
			sites[s] = true
		}
	}
	for _, n := range tracked {
		if allocated[n] || contents[boxContent{n.Type(), boxed[n]}] {
			continue
		}
		if len(sites) > 0 {
			if s, _ := siteOf(n); sites[s] {
				continue
			}
		}
		virtuals = append(virtuals, n)
	}
	return virtuals
}

type boxContent struct {
	javaType string
	value    *Node
}

// site is a bytecode with the calls that it is inlined through, as text.
type site string

// siteOf is not known for a node that stands for no bytecode of its own.
func siteOf(n *Node) (s site, known bool) {
	position, ok := n.Props.Get(PositionKey).(*bgv.Position)
	if !ok {
		return "", false
	}
	var frames []*bgv.Position
	for frame := position; frame != nil && len(frames) < maxFrames; frame = frame.Caller {
		// Lowering puts the frames of its snippet on top.
		if frame.Method != nil && isSnippets(frame.Method.Class.Name) {
			frames = frames[:0]
			continue
		}
		if frame.BCI >= 0 {
			frames = append(frames, frame)
		}
	}
	var text []byte
	for _, frame := range frames {
		text = append(text, head(frame.Text())...)
	}
	return site(text), len(frames) > 0
}

func isSnippets(class string) bool { return strings.HasSuffix(class, "Snippets") }
