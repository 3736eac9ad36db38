package drawing

import (
	"fmt"
	"strconv"
	"strings"

	"bgvfs/internal/graal/ir"
)

// findLoop returns the loop that starts with a node.
func findLoop(g *ir.Graph, id int32) (*ir.Loop, error) {
	var others []string
	for _, loop := range g.Flow().Loops {
		first := loop.Header.First().ID
		if first == id {
			return loop, nil
		}
		name := strconv.Itoa(int(first))
		if loop.Parent != nil {
			name += fmt.Sprintf(" (in %d)", loop.Parent.Header.First().ID)
		}
		others = append(others, name)
	}
	if others == nil {
		return nil, fmt.Errorf("the graph has no loop %d, nor any other", id)
	}
	return nil, fmt.Errorf("the graph has no loop %d: its loops are %s", id, strings.Join(others, ", "))
}

// blocksOf returns the blocks of a loop and of the loops in it.
func blocksOf(g *ir.Graph, loop *ir.Loop) map[*ir.Block]bool {
	loops := map[*ir.Loop]bool{loop: true}
	for _, other := range g.Flow().Loops { // an outer loop comes first
		if loops[other.Parent] {
			loops[other] = true
		}
	}
	blocks := map[*ir.Block]bool{}
	for _, b := range g.Flow().Blocks {
		if loops[b.Loop] {
			blocks[b] = true
		}
	}
	return blocks
}

// cropToLoop keeps a loop's nodes, what they use, and where control goes on.
func (f *figure) cropToLoop(loop *ir.Loop) {
	blocks := blocksOf(f.graph, loop)
	inside := func(s *shape) bool { return s.node != nil && !s.isLeaf() && blocks[s.node.Block()] }
	kept := map[*shape]bool{}
	for _, a := range visible(f.arrows) {
		if inside(a.to) || inside(a.from) && a.isControl() {
			kept[a.from] = true
			kept[a.to] = true
		}
	}
	f.keep(kept)
}
