package ubjview

import (
	"bytes"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/guard"
	"bgvfs/internal/xgboost"
)

// rowsPerPiece is in bytes. It is large enough for the cores to be idle only briefly between pieces.
const rowsPerPiece = 4 * tree.PieceSize

// rowsHeader is the first piece of nodes.tsv.
func (d *dump) rowsHeader() ([]byte, tree.Piece, error) {
	header := strings.Join(xgboost.Columns, "\t") + "\n"
	return []byte(header), d.rowsFrom(0), nil
}

// rowsFrom returns the piece of nodes.tsv that starts with a tree. Where it ends
// depends on how the cores raced, so its first rendering settles that.
func (d *dump) rowsFrom(first int) tree.Piece {
	var mu sync.Mutex // guards count
	count := 0
	return func() ([]byte, tree.Piece, error) {
		model, err := d.readModel()
		if err != nil {
			return nil, nil, err
		}
		mu.Lock()
		defer mu.Unlock()
		b := batch{model: model, first: first, count: count}
		if err := b.render(); err != nil {
			return nil, nil, err
		}
		count = len(b.texts)
		rows := bytes.Join(b.texts, nil)
		if first+count == model.NumTrees() {
			return rows, nil, nil
		}
		return rows, d.rowsFrom(first + count), nil
	}
}

// batch renders consecutive trees on all cores.
type batch struct {
	model *xgboost.Model
	first int
	count int // 0 for as many as fill a piece

	mu    sync.Mutex // guards the rest
	texts [][]byte   // of the trees that have been claimed
	size  int
}

func (b *batch) render() error {
	var workers errgroup.Group
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() error { return guard.Run(b.work) })
	}
	return workers.Wait()
}

func (b *batch) work() (err error) {
	var rows []byte
	for {
		place, ok := b.claim()
		if !ok {
			return nil
		}
		rows, err = b.model.AppendRows(rows[:0], b.first+place)
		if err != nil {
			return err
		}
		b.deliver(place, bytes.Clone(rows))
	}
}

func (b *batch) claim() (place int, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	place = len(b.texts)
	isFull := b.size >= rowsPerPiece
	if b.count > 0 {
		isFull = place == b.count
	}
	if isFull || b.first+place == b.model.NumTrees() {
		return 0, false
	}
	b.texts = append(b.texts, nil)
	return place, true
}

func (b *batch) deliver(place int, text []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.texts[place] = text
	b.size += len(text)
}
