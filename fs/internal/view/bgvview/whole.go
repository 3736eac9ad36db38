package bgvview

import (
	"fmt"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/plain"
)

// wholeFile is a file that covers the whole dump, and so is served in pieces.
func (d *Dump) wholeFile(of func(*Contents) *tree.Pieces) tree.Entry {
	return tree.Entry{Changing: d.source.Growing, File: func() (tree.Content, error) {
		c, err := d.Contents()
		if err != nil {
			return nil, err
		}
		return of(c), nil
	}}
}

func (c *Contents) export() *tree.Pieces {
	if earlier := c.dump.exported.Load(); earlier != nil && earlier.generation == c.generation {
		return earlier.json
	}
	c.dump.exported.Store(c)
	return c.json
}

func (c *Contents) jsonStart() ([]byte, tree.Piece, error) {
	outline, err := c.Archive.Outline(c.Catalogue)
	if err != nil {
		return nil, nil, err
	}
	return outline.AppendJSON(nil), c.jsonFrom(0), nil
}

func (c *Contents) jsonFrom(first int) tree.Piece {
	return func() (data []byte, next tree.Piece, err error) {
		for n := first; n < c.NumGraphs() && err == nil; n++ {
			if len(data) >= tree.PieceSize {
				return data, c.jsonFrom(n), nil
			}
			err = c.Archive.Visit(c.Catalogue, n, func(g *bgv.Graph) { data = g.AppendJSON(data, n, c.Graph(n).Group) })
		}
		return append(data, bgv.JSONEnd...), nil, err
	}
}

func (c *Contents) tableFrom(first int) tree.Piece {
	return func() (data []byte, next tree.Piece, err error) {
		if first == 0 {
			data = []byte("index\tnodes\tedges\ttitle\tpath\n")
		}
		for n := first; n < c.NumGraphs(); n++ {
			if len(data) >= tree.PieceSize {
				return data, c.tableFrom(n), nil
			}
			g := c.Graph(n)
			data = fmt.Appendf(data, "%d\t%d\t%d\t%s\t%s\n", n, g.Nodes, g.Edges, plain.Escape(g.Title), c.GraphPath(n))
		}
		return data, nil, nil
	}
}
