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
	marks []mark
}

type mark struct{ text, positions int }

// Graph returns graph.txt, which is valid until the next call, and must not be changed.
func (w *Writer) Graph(title string, g *ir.Graph) []byte {
	text, _ := w.GraphContext(context.Background(), title, g) // only the context can make it fail
	return text
}

// GraphContext is Graph that stops among the nodes once ctx has ended.
func (w *Writer) GraphContext(ctx context.Context, title string, g *ir.Graph) ([]byte, error) {
	w.out = slices.Grow(w.spare.text[:0], estimate(g))
	w.used = w.spare.positions[:0]
	w.heading("title", title)
	w.preamble("", g)
	marks, err := w.nodes(ctx, g.Nodes, w.spare.marks[:0])
	if err != nil {
		*w = Writer{}
		return nil, err
	}
	w.subgraphs("", nil, g.Dumped.Props)
	text := w.appendStacks(w.out)

	w.spare = rendering{text: w.earlier.text, positions: w.earlier.positions, marks: w.earlier.marks}
	w.earlier = rendering{g.Nodes, text, w.used, marks}
	w.out = nil
	w.used = nil
	w.forget()
	return text, nil
}

// estimate is about what the text takes, as growing it would copy it.
func estimate(g *ir.Graph) (size int) {
	const perProp = 48
	for _, n := range g.Nodes {
		size += perProp * len(n.Props)
	}
	return size
}

func (w *Writer) nodes(ctx context.Context, nodes []*ir.Node, marks []mark) ([]mark, error) {
	const nodesPerCheck = 4096
	old := &w.earlier
	place := 0
	for i, n := range nodes {
		if (i+1)%nodesPerCheck == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		marks = append(marks, mark{len(w.out), len(w.used)})
		for place < len(old.nodes) && old.nodes[place].ID < n.ID {
			place++
		}
		if place == len(old.nodes) || !n.IsSharedWith(old.nodes[place]) {
			w.nodeAndSubgraphs("", n)
			continue
		}
		from := old.marks[place]
		to := old.marks[place+1]
		w.out = append(w.out, old.text[from.text:to.text]...)
		w.used = append(w.used, old.positions[from.positions:to.positions]...)
	}
	return append(marks, mark{len(w.out), len(w.used)}), nil
}
