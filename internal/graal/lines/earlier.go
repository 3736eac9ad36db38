// This file avoids rendering a node again when a phase left it unchanged. The Writer keeps the
// previous graph's text with the offset of each node's line. It walks both graphs by id,
// renders the nodes that are not shared, and copies each run of shared nodes in one piece.

package lines

import (
	"context"
	"slices"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
)

// Writer renders graphs one after another, and copies the lines of the nodes that
// a graph shares with the one before. The zero Writer is ready for use.
type Writer struct {
	writer
	earlier, spare rendering
}

// rendering is a graph's text, and where its nodes are in it.
type rendering struct {
	nodes     []*ir.Node
	text      []byte
	positions []*bgv.Position
	// marks has the start of each node, and then the end of the last.
	marks  []nodeStart
	stacks int // the offset in text at which the stacks start
}

// nodeStart is where a node starts in a rendering's text, and in its list of positions.
type nodeStart struct{ text, positions int }

// AppendGraph appends graph.txt. The next call copies from the result, so the caller must not
// change it until that call has returned.
func (w *Writer) AppendGraph(ctx context.Context, dst []byte, title string, g *ir.Graph) ([]byte, error) {
	w.out = dst
	w.used = w.spare.positions[:0]
	w.heading("title", title)
	w.preamble("", g)
	marks, err := w.nodes(ctx, g.Nodes, w.spare.marks[:0])
	if err != nil {
		*w = Writer{}
		return nil, err
	}
	w.subgraphs("", nil, g.Dumped.Props)
	stacks := len(w.out)
	var text []byte
	if slices.Equal(w.used, w.earlier.positions) {
		text = append(w.out, w.earlier.text[w.earlier.stacks:]...) //nolint:gocritic // w.out is given up below
	} else {
		text = w.appendStacks(w.out)
	}

	w.spare = rendering{positions: w.earlier.positions, marks: w.earlier.marks}
	w.earlier = rendering{g.Nodes, text, w.used, marks, stacks}
	w.out = nil
	w.used = nil
	w.forget()
	return text, nil
}

func (w *Writer) nodes(ctx context.Context, nodes []*ir.Node, marks []nodeStart) ([]nodeStart, error) {
	const nodesPerCheck = 4096
	old := &w.earlier
	place := 0
	var from, to nodeStart // a run of shared nodes that is yet to be copied
	copyRun := func() {
		w.out = append(w.out, old.text[from.text:to.text]...)
		w.used = append(w.used, old.positions[from.positions:to.positions]...)
		from = to
	}
	for i, n := range nodes {
		if (i+1)%nodesPerCheck == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		marks = append(marks, nodeStart{len(w.out) + to.text - from.text, len(w.used) + to.positions - from.positions})
		for place < len(old.nodes) && old.nodes[place].ID < n.ID {
			place++
		}
		if place == len(old.nodes) || !n.IsSharedWith(old.nodes[place]) {
			copyRun()
			w.nodeAndSubgraphs("", n)
			continue
		}
		if old.marks[place] != to {
			copyRun()
			from = old.marks[place]
		}
		to = old.marks[place+1]
	}
	copyRun()
	return append(marks, nodeStart{len(w.out), len(w.used)}), nil
}
