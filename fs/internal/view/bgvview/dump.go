// Package bgvview shows a BGV dump as directories.
//
// Each kind of directory (a group, a graph, a node) has a menu: a list of names, each
// with the function that makes its entry. Those functions only call a printer in
// internal/graal. A directory holds no more than the numbers that say where it is,
// and fetches its decoded graph from the cache at each request. Rendered files are
// cached too, and the files that people read in order are rendered ahead.
package bgvview

import (
	"context"
	"sync/atomic"

	"bgvfs/cache"
	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/ahead"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/graal/dump"
)

// Dump shows a BGV dump as directories and files, and holds the caches behind them.
type Dump struct {
	*dump.Dump
	source view.Source

	models *cache.Table[int, *model]
	groups *cache.Table[int, *header]
	files  *cache.Table[fileKey, []byte]
	texts  *cache.Table[int, *keptText]  // These texts are kept for a reader who takes them in parts.
	drafts *cache.Table[int, *dump.Text] // These texts are about to be taken by their first reader.
	sizes  textSizes

	json, table atomic.Pointer[wholeFile]

	textProgress, summaryProgress, timelineProgress ahead.Progress
}

func newDump(source view.Source, scanned bgv.Summary) *Dump {
	c := source.Cache
	return &Dump{
		Dump:   dump.New(source.Path, source.Store, scanned, c),
		source: source,
		models: cache.NewTable[int, *model](c),
		groups: cache.NewTable[int, *header](c),
		files:  cache.NewTable[fileKey, []byte](c),
		texts:  cache.NewTable[int, *keptText](c),
		drafts: cache.NewTable[int, *dump.Text](c),
	}
}

// Dir implements view.Dump.
func (d *Dump) Dir() tree.Dir { return folder{d, bgv.NoGroup}.dir() }

// Text implements view.Dump.
func (d *Dump) Text() tree.Entry {
	return tree.Entry{Dir: folder{d, bgv.NoGroup}.textDir(), Changing: d.source.Growing}
}

// Graphs implements view.GraphHolder.
func (d *Dump) Graphs() *dump.Dump { return d.Dump }

// model returns the model of graph n. Models are cached, because a recursive walk asks
// for the same graph once for each of its files.
func (d *Dump) model(ctx context.Context, n int) (*model, error) {
	return d.models.GetContext(ctx, n, func(ctx context.Context) (*model, int, error) {
		c, err := d.Contents()
		if err != nil {
			return nil, 0, err
		}
		g, err := c.Graph(ctx, n)
		if err != nil {
			return nil, 0, err
		}
		return newModel(g), g.Bytes * 3 / 2, nil // The names and usages of the nodes add about half.
	})
}

// fileKey names a rendered file.
type fileKey struct {
	owner string // owner names the file's directory within the dump.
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

// growingFile returns a cached file that depends on how much of the dump there is.
func (d *Dump) growingFile(owner, name string, render func(context.Context, *dump.Contents) ([]byte, error)) tree.Entry {
	return tree.Entry{Changing: d.source.Growing, File: tree.Rendered(func(ctx context.Context) ([]byte, error) {
		c, err := d.Contents()
		if err != nil {
			return nil, err
		}
		return d.cached(ctx, fileKey{owner, name, c.Generation}, func(ctx context.Context) ([]byte, error) { return render(ctx, c) })
	})}
}

func file(render func(context.Context) ([]byte, error)) tree.Entry {
	return tree.Entry{File: tree.Rendered(render)}
}

// alias returns an unlisted link, which gives an entry a second name.
func alias(name, target string) tree.Entry {
	return tree.Entry{Name: name, Slot: tree.NoSlot, Link: target, Hidden: true}
}
