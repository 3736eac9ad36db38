// Package mixview shows a capture of Hivemall's MIX protocol as a directory.
//
// A capture is a sequence of frames, each of which holds one message. The index divides
// the frames into blocks, and records which blocks each group of messages appears in. A
// single frame is read by decoding its block. The tables are rendered in pieces, some
// blocks at a time (frame.go), and weights.tsv comes from replaying the messages into a
// model of the server (weights.go).
package mixview

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"

	"bgvfs/cache"
	"bgvfs/codec/mix"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/format"
	"bgvfs/internal/text/names"
	"bgvfs/internal/text/plain"
)

// capture is the view of one capture, and also its top directory.
type capture struct {
	summary mix.Summary
	source  view.Source
	entries func() tree.Fixed

	layouts  *cache.Table[struct{}, *layout]
	blocks   *cache.Table[int, []mix.Frame]
	messages *cache.Table[int, *tree.Pieces] // by group
	// A tree.Pieces remembers where the pieces of a file start, which is small but slow to
	// find again. For large files it is kept here, because in the cache the pieces
	// themselves would evict it.
	text          *tree.Pieces
	largeMessages sync.Map // from group number to *tree.Pieces
}

// Open makes the views of a capture.
var Open = view.OpenerOf(newCapture)

var _ view.Dump = (*capture)(nil)

func newCapture(source view.Source, summary mix.Summary) *capture {
	c := &capture{
		source:   source,
		summary:  summary,
		layouts:  cache.NewTable[struct{}, *layout](source.Cache),
		blocks:   cache.NewTable[int, []mix.Frame](source.Cache),
		messages: cache.NewTable[int, *tree.Pieces](source.Cache),
	}
	c.text = c.pieces(frameTable{header: c.header(), appendRow: appendRow})
	c.entries = sync.OnceValue(func() tree.Fixed {
		return tree.Fixed{
			{Name: "info", File: tree.Rendered(c.info)},
			{Name: "groups", Dir: groupsDir{c}},
			{Name: WeightsTable, File: tree.Rendered(c.weights), Hidden: true, Costly: true},
			{Name: "dump.jsonl", File: c.pieces(frameTable{appendRow: appendJSON}).Open, Hidden: true, Costly: true},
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
	damage := view.Problem(c.source.Damage, c.summary.Damage)
	var faults []string
	if c.summary.Bad > 0 {
		faults = append(faults, english.Plural(c.summary.Bad, "bad frame", ""))
	}
	if c.summary.Holes > 0 {
		faults = append(faults, english.Plural(c.summary.Holes, "hole", ""))
	}
	bad := strings.Join(faults, " and ")
	switch {
	case bad == "":
		return damage
	case damage == "":
		return "corrupt: " + bad
	default:
		return damage + "; " + bad + " before that"
	}
}

func (c *capture) At(ctx context.Context, position int) (tree.Entry, error) {
	return c.entries().At(ctx, position)
}

func (c *capture) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	number, isFrame := names.Number(name)
	switch {
	case !isFrame:
		return c.entries().Lookup(ctx, name)
	case number >= c.summary.Frames:
		return tree.Entry{}, fs.ErrNotExist
	}
	files := func(context.Context) (tree.Fixed, error) { return c.frameFiles(number) }
	return tree.Entry{Name: name, Slot: tree.NoSlot, Dir: view.LazyDir(files), Hidden: true}, nil
}

func (c *capture) info(context.Context) ([]byte, error) {
	var info plain.Info
	info.Add("format", format.MIX)
	info.State(c.problem())
	info.Count("frames", c.summary.Frames)
	info.Count("messages", c.summary.Frames-c.summary.Bad)
	info.Count("groups", c.summary.Groups)
	info.Add("source", c.source.Path)
	info.Add("by name", "weights.tsv, dump.jsonl, N (frame N, from 0)")
	for _, hole := range c.summary.FirstHoles {
		info.Add(fmt.Sprint("before frame ", hole.Number), fmt.Sprintf("at byte %d: %s", hole.Offset, hole.Cause))
	}
	if more := c.summary.Holes - len(c.summary.FirstHoles); more > 0 {
		info.Count("more holes", more)
	}
	if c.summary.Bad == 0 {
		return info, nil
	}
	record, err := c.source.Store.Get(format.MIXFaultsKey)
	if err != nil {
		return nil, err
	}
	faults, err := format.Summary[[]mix.Fault](record)
	for _, fault := range faults {
		info.Add(fmt.Sprint("bad frame ", fault.Number), fmt.Sprintf("at byte %d: %s", fault.Offset, fault.Cause))
	}
	if more := c.summary.Bad - len(faults); more > 0 {
		info.Add("more bad frames", fmt.Sprint(more, ", each a # line of the capture's file in text/"))
	}
	return info, err
}
