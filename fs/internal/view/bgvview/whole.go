package bgvview

import (
	"context"
	"fmt"
	"sync/atomic"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/text/plain"
)

// wholeFile is a file that covers the whole dump at one generation, and so is served
// in pieces. It is kept outside the cache, as learning where its pieces start takes
// a pass over the dump.
type wholeFile struct {
	*tree.Pieces
	generation int64
}

func (d *Dump) wholeFile(kept *atomic.Pointer[wholeFile], start func(*dump.Contents) tree.Piece) tree.Entry {
	return tree.Entry{Changing: d.source.Growing, File: func(context.Context) (tree.Content, error) {
		c, err := d.Contents()
		if err != nil {
			return nil, err
		}
		whole := kept.Load()
		if whole == nil || whole.generation != c.Generation {
			whole = &wholeFile{tree.NewPieces(d.source.Cache, start(c)), c.Generation}
			kept.Store(whole)
		}
		return whole.Pieces, nil
	}}
}

func jsonStart(c *dump.Contents) tree.Piece {
	return func() ([]byte, tree.Piece, error) {
		outline, err := c.Dump.Archive.Outline(c.Catalogue)
		if err != nil {
			return nil, nil, err
		}
		return outline.AppendJSON(nil), jsonFrom(c, 0), nil
	}
}

func jsonFrom(c *dump.Contents, first int) tree.Piece {
	return func() (data []byte, next tree.Piece, err error) {
		for n := first; n < c.NumGraphs(); n++ {
			if len(data) >= tree.PieceSize {
				return data, jsonFrom(c, n), nil
			}
			g, err := c.Graph(context.Background(), n)
			if err != nil {
				return nil, nil, err
			}
			data = g.Dumped.AppendJSON(data, n, c.Entry(n).Group)
		}
		return append(data, bgv.JSONEnd...), nil, nil
	}
}

func tableStart(c *dump.Contents) tree.Piece {
	return func() ([]byte, tree.Piece, error) {
		return []byte("index\tnodes\tedges\ttitle\tpath\n"), tableFrom(c, 0), nil
	}
}

func tableFrom(c *dump.Contents, first int) tree.Piece {
	return func() (data []byte, next tree.Piece, err error) {
		for n := first; n < c.NumGraphs(); n++ {
			if len(data) >= tree.PieceSize {
				return data, tableFrom(c, n), nil
			}
			g := c.Entry(n)
			data = fmt.Appendf(data, "%d\t%d\t%d\t%s\t%s\n", n, g.Nodes, g.Edges, plain.Escape(g.Title), c.GraphPath(n))
		}
		return data, nil, nil
	}
}
