package drawing

import (
	"slices"

	"bgvfs/internal/graal/ir"
)

// clusters returns for each shape the number of the dumped block to draw it in, counting from 1,
// or 0 for none. A node that is in several blocks is drawn in the first.
func (f *figure) clusters() map[*shape]int {
	if f.kind != ir.IR {
		return nil
	}
	scheduled := map[int32]int{}
	for i, block := range slices.Backward(f.graph.Dumped.Blocks) {
		for _, id := range block.Nodes {
			scheduled[id] = i + 1
		}
	}
	clusters := map[*shape]int{}
	var placed []*shape
	for _, s := range f.shapes {
		if cluster := scheduled[s.id]; cluster > 0 {
			clusters[s] = cluster
			placed = append(placed, s)
		}
	}
	// A dump's schedule may be older than some nodes. They join the node that they
	// follow or are pinned to, so that the control flow does not leave its block.
	for ; len(placed) > 0; placed = placed[1:] {
		for _, a := range placed[0].out {
			if clusters[a.to] == 0 && a.staysInBlock() {
				clusters[a.to] = clusters[a.from]
				placed = append(placed, a.to)
			}
		}
	}
	// A virtual object is scheduled first of all, and would stretch that block.
	for _, s := range f.shapes {
		if s.node != nil && s.node.IsVirtual() {
			if uses := visible(s.out); len(uses) > 0 {
				clusters[s] = clusters[uses[0].to]
			}
		}
	}
	return clusters
}

func (a *arrow) staysInBlock() bool {
	if a.to.node == nil || a.from.node == nil {
		return false
	}
	switch a.to.node.Text("category") {
	case "phi", "proxy":
		return a.port == "merge" || a.port == "loopExit"
	case "floating":
		return a.port == "commit"
	case "fixed", "end", "controlSplit", "controlSink":
		return a.port == "next" && len(a.from.node.Class.Successors) == 1
	}
	return false
}
