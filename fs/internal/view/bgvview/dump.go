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
	"fmt"
	"sync/atomic"

	"github.com/dustin/go-humanize/english"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/ahead"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/format"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/report"
	"bgvfs/internal/text/plain"
)

// Dump shows a BGV dump as directories and files, and holds the caches behind them.
type Dump struct {
	*dump.Dump
	cache *cache.Cache
	// These are from the view.Source, which is too large to keep for each of thousands of dumps.
	damage              *codec.Damage
	isGrowing, isOutput bool
	next                func() view.Dump

	models *cache.Table[int, *model]
	groups *cache.Table[int, *header]
	files  view.Files
	texts  *cache.Table[int, *keptText]  // These texts are kept for a reader who takes them in parts.
	drafts *cache.Table[int, *dump.Text] // These texts are about to be taken by their first reader.
	sizes  textSizes

	json, table atomic.Pointer[wholeFile]

	textProgress, summaryProgress, timelineProgress ahead.Progress
}

func newDump(source view.Source, scanned bgv.Summary) *Dump {
	c := source.Cache
	return &Dump{
		Dump:  dump.New(source.Path, source.Store, scanned, c),
		cache: c, damage: source.Damage, isGrowing: source.Growing, isOutput: source.IsOutput, next: source.Following,
		models: cache.NewTable[int, *model](c),
		groups: cache.NewTable[int, *header](c),
		files:  source.Files,
		texts:  cache.NewTable[int, *keptText](c),
		drafts: cache.NewTable[int, *dump.Text](c),
	}
}

// Dir implements view.Dump.
func (d *Dump) Dir() tree.Dir { return folder{d, bgv.NoGroup}.dir() }

// Text implements view.Dump.
func (d *Dump) Text() tree.Entry {
	return tree.Entry{Dir: folder{d, bgv.NoGroup}.textDir(), Changing: d.isGrowing}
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

// growingFile returns a cached file that depends on how much of the dump there is.
func (d *Dump) growingFile(owner, name string, render func(context.Context, *dump.Contents) ([]byte, error)) tree.Entry {
	return d.changingFile(func(ctx context.Context) ([]byte, error) {
		c, err := d.Contents()
		if err != nil {
			return nil, err
		}
		return d.files.In(owner).Get(ctx, name, c.Generation, func(ctx context.Context) ([]byte, error) { return render(ctx, c) })
	})
}

// changingFile returns a file that is rendered at each open, and changes if the dump grows.
func (d *Dump) changingFile(render func(context.Context) ([]byte, error)) tree.Entry {
	return tree.Entry{Changing: d.isGrowing, File: tree.Rendered(render)}
}

// alias returns an unlisted link, which gives an entry a second name.
func alias(name, target string) tree.Entry {
	return tree.Entry{Name: name, Slot: tree.NoSlot, Link: target, Hidden: true}
}

// Open makes the views of a BGV dump.
var Open = view.OpenerOf(newDump)

var _ view.Grower = (*Dump)(nil)

// Grow implements view.Grower.
func (d *Dump) Grow(source view.Source) error {
	summary, err := format.Summary[bgv.Summary](source.Summary)
	if err != nil {
		return err
	}
	d.Dump.Grow(source.Store, summary)
	return nil
}

// Overview implements view.Dump.
func (d *Dump) Overview() view.Overview {
	s := d.Archive.Summary()
	const perNode, perGraph = 5, 12
	return view.Overview{
		Contents: english.Plural(s.Graphs, "graph", ""),
		Problem:  view.Problem(d.damage, s.Damage),
		Entries:  int64(s.NodeProps) + perNode*int64(s.Nodes) + perGraph*int64(s.Graphs),
	}
}

func (d *Dump) info(context.Context) ([]byte, error) {
	s := d.Archive.Summary()
	var info plain.Info
	info.Add("format", format.BGV)
	info.Add("version", s.Version.String())
	info.State(d.Overview().Problem)
	info.Count("groups", s.Groups)
	info.Count("graphs", s.Graphs)
	info.Count("nodes", s.Nodes)
	info.Count("edges", s.Edges)
	info.Count("node properties", s.NodeProps)
	info.Count("blocks", s.Blocks)
	info.Add("source", d.Path)
	if d.isOutput {
		info.Add("written by", "the inbox")
	}
	byName := "dump.json, N (graph N, wherever it is), last; for graphs outside any group, timeline.tsv and history/ID; methods/, "
	for _, table := range report.Tables {
		byName += table.Name + ", "
	}
	info.Add("by name", byName+"phases.html")
	return info, nil
}

// wholeFile is a file that covers the whole dump at one generation, and so is served
// in pieces. It is kept outside the cache, as learning where its pieces start takes
// a pass over the dump.
type wholeFile struct {
	*tree.Pieces
	generation uint64
}

func (d *Dump) wholeFile(kept *atomic.Pointer[wholeFile], start func(*dump.Contents) tree.Piece) tree.Entry {
	return tree.Entry{Changing: d.isGrowing, File: func(context.Context) (tree.Content, error) {
		c, err := d.Contents()
		if err != nil {
			return nil, err
		}
		whole := kept.Load()
		if whole == nil || whole.generation != c.Generation {
			whole = &wholeFile{tree.NewPieces(d.cache, start(c)), c.Generation}
			kept.Store(whole)
		}
		return whole.Pieces, nil
	}}
}

func jsonStart(c *dump.Contents) tree.Piece {
	graphs := graphsFrom(c, 0, bgv.JSONEnd, func(data []byte, n int) ([]byte, error) {
		g, err := c.Graph(context.Background(), n)
		if err != nil {
			return nil, err
		}
		return g.Dumped.AppendJSON(data, n, c.Entry(n).Group), nil
	})
	return func() ([]byte, tree.Piece, error) {
		outline, err := c.Dump.Archive.Outline(c.Catalogue)
		if err != nil {
			return nil, nil, err
		}
		return outline.AppendJSON(nil), graphs, nil
	}
}

func tableStart(c *dump.Contents) tree.Piece {
	rows := graphsFrom(c, 0, "", func(data []byte, n int) ([]byte, error) {
		g := c.Entry(n)
		return fmt.Appendf(data, "%d\t%d\t%d\t%s\t%s\n", n, g.Nodes, g.Edges, plain.Escape(g.Title), c.GraphPath(n)), nil
	})
	return func() ([]byte, tree.Piece, error) { return []byte("index\tnodes\tedges\ttitle\tpath\n"), rows, nil }
}

// graphsFrom returns the rest of a file that has a part for each graph from first on, and then an end.
func graphsFrom(c *dump.Contents, first int, end string, appendGraph func([]byte, int) ([]byte, error)) tree.Piece {
	return func() (data []byte, next tree.Piece, err error) {
		for n := first; n < c.NumGraphs(); n++ {
			if len(data) >= tree.PieceSize {
				return data, graphsFrom(c, n, end, appendGraph), nil
			}
			if data, err = appendGraph(data, n); err != nil {
				return nil, nil, err
			}
		}
		return append(data, end...), nil, nil
	}
}
