package ubjview

import (
	"bytes"
	"context"
	"runtime"
	"strings"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/parallel"
	"bgvfs/internal/xgboost"
)

// This file renders nodes.tsv in pieces. Each piece is a run of trees that are
// rendered on all cores. The size of a piece decides how many trees the next piece
// takes, so a piece has the same bytes whenever it is rendered again.

const (
	// rowsPerPiece is the size in bytes to aim for. It is large enough that the cores
	// are idle only briefly between pieces.
	rowsPerPiece = 4 * tree.PieceSize
	// maxTreesPerPiece bounds a piece in which large trees follow small trees.
	maxTreesPerPiece = 256
)

// rowsHeader is the first piece of nodes.tsv.
func (d *dump) rowsHeader() ([]byte, tree.Piece, error) {
	header := strings.Join(xgboost.Columns, "\t") + "\n"
	return []byte(header), d.rowsFrom(0, runtime.NumCPU()), nil
}

// rowsFrom returns the piece of nodes.tsv that has count trees, from first on.
func (d *dump) rowsFrom(first, count int) tree.Piece {
	return func() ([]byte, tree.Piece, error) {
		model, err := d.Model()
		if err != nil {
			return nil, nil, err
		}
		end := min(first+count, model.NumTrees())
		var trees []int
		for n := first; n < end; n++ {
			trees = append(trees, n)
		}
		texts, err := parallel.Map(context.Background(), trees, func(_ context.Context, n int) ([]byte, error) {
			return model.AppendRows(nil, n)
		})
		rows := bytes.Join(texts, nil)
		if err != nil || end == model.NumTrees() {
			return rows, nil, err
		}
		fitting := min(count*rowsPerPiece/len(rows), maxTreesPerPiece)
		return rows, d.rowsFrom(end, max(fitting, runtime.NumCPU())), nil
	}
}
