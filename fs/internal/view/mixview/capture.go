package mixview

import (
	"io/fs"
	"sync"

	"github.com/dustin/go-humanize/english"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/codec/mix"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/names"
	"bgvfs/internal/plain"
)

// capture is a capture's views, and its own directory.
type capture struct {
	summary mix.Summary
	path    string
	damage  string
	store   codec.Store
	cache   *cache.Cache
	entries func() tree.Fixed

	layouts  *cache.Table[struct{}, *layout]
	blocks   *cache.Table[int, []mix.Frame]
	weights  *cache.Table[struct{}, tree.Bytes]
	messages *cache.Table[int, *tree.Pieces] // by group
	// Where the pieces of a large file start is small and slow to find, so it
	// stays out of the cache, which the pieces themselves would flush.
	text          *tree.Pieces
	largeMessages sync.Map // from group number to *tree.Pieces
}

func newCapture(source view.Source, summary mix.Summary) *capture {
	c := &capture{
		summary: summary, path: source.Path, damage: view.Problem(source.Damage, summary.Damage), store: source.Store, cache: source.Cache,
		layouts:  cache.NewTable[struct{}, *layout](source.Cache),
		blocks:   cache.NewTable[int, []mix.Frame](source.Cache),
		weights:  cache.NewTable[struct{}, tree.Bytes](source.Cache),
		messages: cache.NewTable[int, *tree.Pieces](source.Cache),
	}
	c.text = c.pieces(table{header: header, appendRow: appendRow})
	c.entries = sync.OnceValue(func() tree.Fixed {
		return tree.Fixed{
			{Name: "info", File: tree.Rendered(c.info)},
			{Name: "groups", Dir: groupsDir{c}},
			{Name: "weights.tsv", File: c.openWeights, Hidden: true, Costly: true},
			{Name: "dump.jsonl", File: c.pieces(table{appendRow: appendJSON}).Open, Hidden: true, Costly: true},
		}
	})
	return c
}

func (c *capture) Dir() tree.Dir { return c }

func (c *capture) Text() tree.Entry { return tree.Entry{File: c.text.Open, Costly: true} }

func (c *capture) Overview() view.Overview {
	return view.Overview{
		Contents: english.Plural(c.summary.Frames-c.summary.Bad, "message", ""),
		Problem:  c.problem(),
		Entries:  3 + 2*int64(c.summary.Groups),
	}
}

func (c *capture) problem() string {
	switch bad := english.Plural(c.summary.Bad, "bad frame", ""); {
	case c.summary.Bad == 0:
		return c.damage
	case c.damage == "":
		return "corrupt: " + bad
	default:
		return c.damage + "; " + bad + " before that"
	}
}

func (c *capture) At(position int) (tree.Entry, error) { return c.entries().At(position) }

func (c *capture) Lookup(name string) (tree.Entry, error) {
	number, isFrame := names.Number(name)
	switch {
	case !isFrame:
		return c.entries().Lookup(name)
	case number >= c.summary.Frames:
		return tree.Entry{}, fs.ErrNotExist
	}
	return tree.Entry{Name: name, Slot: tree.NoSlot, Dir: frameDir{c, number}, Hidden: true}, nil
}

func (c *capture) info() ([]byte, error) {
	var info plain.Info
	info.Add("format", "mix")
	info.State(c.problem())
	info.Count("frames", c.summary.Frames)
	info.Count("messages", c.summary.Frames-c.summary.Bad)
	info.Count("groups", c.summary.Groups)
	info.Add("source", c.path)
	info.Add("by name", "weights.tsv, dump.jsonl, N (frame N, from 0)")
	if c.summary.Bad == 0 {
		return info, nil
	}
	faults, err := c.store.Get(faultsKey)
	return append(info, faults...), err
}
