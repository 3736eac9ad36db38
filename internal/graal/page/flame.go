// This file merges a profile's stacks into the tree of a flame graph.

package page

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"bgvfs/internal/graal/profile"
	"bgvfs/internal/memo"
	"bgvfs/internal/text/java"
)

type flame struct {
	Tool  string `json:"tool"`
	Total int    `json:"total"`
	// Frames are in preorder, with the hottest callee first. The first stands for all that is shown.
	Frames []flameFrame `json:"frames"`
}

type flameFrame struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	Depth int    `json:"depth"`
	// Start is how many samples lie to the frame's left.
	Start   int `json:"start"`
	Samples int `json:"samples"`
}

// mostFrames bounds a flame graph. The samples of the frames that are left out stay in their callers.
const mostFrames = 20_000

type callTree struct {
	name    string
	samples int
	callees memo.Map[string, *callTree]
}

func flameOf(stacks profile.Stacks) flame {
	root := &callTree{name: "all"}
	var all []*callTree
	for stack, samples := range stacks.Folded {
		root.samples += samples
		frame := root
		for name := range strings.SplitSeq(stack, ";") {
			frame = frame.callees.Get(name, func() *callTree {
				all = append(all, &callTree{name: name})
				return all[len(all)-1]
			})
			frame.samples += samples
		}
	}
	tooFew := 0
	if len(all) > mostFrames {
		slices.SortFunc(all, hottestFirst)
		tooFew = all[mostFrames].samples
	}
	made := flame{Tool: stacks.Tool, Total: stacks.Total}
	made.add(root, 0, 0, tooFew)
	return made
}

func hottestFirst(a, b *callTree) int {
	return cmp.Or(b.samples-a.samples, cmp.Compare(a.name, b.name))
}

func (f *flame) add(frame *callTree, depth, start, tooFew int) {
	f.Frames = append(f.Frames, flameFrame{frame.name, java.WithoutPackages(frame.name), depth, start, frame.samples})
	for _, callee := range slices.SortedFunc(maps.Values(frame.callees), hottestFirst) {
		if callee.samples > tooFew {
			f.add(callee, depth+1, start, tooFew)
			start += callee.samples
		}
	}
}
