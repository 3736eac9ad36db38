// Package bgvview shows a BGV dump as directories.
package bgvview

import (
	"context"
	"fmt"
	"sync/atomic"

	"bgvfs/cache"
	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/summary"
)

// Dump is the views of a BGV dump.
type Dump struct {
	source  view.Source
	archive *bgv.Archive

	models  *cache.Table[int, *model]
	groups  *cache.Table[int, *header]
	texts   *cache.Table[int, []byte]
	drafts  *cache.Table[int, *buffer] // texts that their reader is about to take
	files   *cache.Table[fileKey, []byte]
	totals  *cache.Table[int, summary.Totals]
	effects *cache.Table[span, []compare.Effect]
	sizes   textSizes
	ahead   readAhead

	summaryRound, timelineRound round

	contents     *cache.Table[int64, *Contents]
	compilations *cache.Table[int64, []Compilation]
	generation   atomic.Int64 // counts the times that it has grown
	// exported keeps where the pieces of dump.json start, which took long to learn.
	exported atomic.Pointer[Contents]
}

func newDump(source view.Source, scanned bgv.Summary) *Dump {
	c := source.Cache
	return &Dump{
		source: source, archive: bgv.NewArchive(source.Store, scanned, c),
		models: cache.NewTable[int, *model](c), groups: cache.NewTable[int, *header](c),
		texts: cache.NewTable[int, []byte](c), drafts: cache.NewTable[int, *buffer](c), files: cache.NewTable[fileKey, []byte](c),
		totals: cache.NewTable[int, summary.Totals](c), effects: cache.NewTable[span, []compare.Effect](c),
		contents: cache.NewTable[int64, *Contents](c), compilations: cache.NewTable[int64, []Compilation](c),
	}
}

// Dir implements view.Dump.
func (d *Dump) Dir() tree.Dir { return folder{d, bgv.NoGroup}.dir() }

// Text implements view.Dump.
func (d *Dump) Text() tree.Entry {
	return tree.Entry{Dir: folder{d, bgv.NoGroup}.textDir(), Changing: d.source.Growing}
}

// Graph returns graph n, which it shares through the cache.
func (d *Dump) Graph(ctx context.Context, n int) (*ir.Graph, error) {
	m, err := d.model(ctx, n)
	if err != nil {
		return nil, err
	}
	return m.Graph, nil
}

func (d *Dump) model(ctx context.Context, n int) (*model, error) {
	return d.models.GetContext(d.unlessQuick(ctx, n), n, func(ctx context.Context) (*model, int, error) {
		c, err := d.Contents()
		if err != nil {
			return nil, 0, err
		}
		if n >= c.NumGraphs() {
			return nil, 0, fmt.Errorf("there is no graph %d: the dump has %s, numbered from 0", n, d.Overview().Contents)
		}
		g, size, err := c.decode(ctx, n)
		if err != nil {
			return nil, 0, err
		}
		return newModel(g), size + size/2, nil // names and usages come on top
	})
}

// fileKey names a rendered file.
type fileKey struct {
	owner string
	name  string
	// generation is set if the file may differ once the dump has grown.
	generation int64
}

func (d *Dump) cached(ctx context.Context, key fileKey, render func(context.Context) ([]byte, error)) ([]byte, error) {
	return d.files.GetContext(ctx, key, func(ctx context.Context) ([]byte, int, error) {
		data, err := render(ctx)
		return data, cap(data), err
	})
}

// growingFile is a cached file that depends on how much of the dump there is.
func (d *Dump) growingFile(owner, name string, render func(context.Context, *Contents) ([]byte, error)) tree.Entry {
	return tree.Entry{Changing: d.source.Growing, File: tree.RenderedSlowly(func(ctx context.Context) ([]byte, error) {
		c, err := d.Contents()
		if err != nil {
			return nil, err
		}
		return d.cached(ctx, fileKey{owner, name, c.generation}, func(ctx context.Context) ([]byte, error) { return render(ctx, c) })
	})}
}
