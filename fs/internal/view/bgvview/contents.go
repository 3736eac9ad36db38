package bgvview

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/names"
)

// Contents are the groups and graphs of a dump at one time. A growing dump's
// later Contents only add to them.
type Contents struct {
	*bgv.Catalogue
	Archive *bgv.Archive

	dump                     *Dump
	generation               int64
	graphPlaces, groupPlaces []int32 // among the members of their groups
	json, table              *tree.Pieces
}

// Contents returns what the dump holds now.
func (d *Dump) Contents() (*Contents, error) {
	generation := d.generation.Load()
	return d.contents.Get(generation, func() (*Contents, int, error) {
		catalogue, err := d.archive.Catalogue()
		if err != nil {
			return nil, 0, err
		}
		c := &Contents{
			Catalogue: catalogue, Archive: d.archive, dump: d, generation: generation,
			graphPlaces: make([]int32, catalogue.NumGraphs()), groupPlaces: make([]int32, catalogue.NumGroups()),
		}
		for group := bgv.NoGroup; group < c.NumGroups(); group++ {
			for place, member := range c.Members(group) {
				c.places(member)[member.Number] = int32(place)
			}
		}
		c.json = tree.NewPieces(d.source.Cache, c.jsonStart)
		c.table = tree.NewPieces(d.source.Cache, c.tableFrom(0))
		const perMember = 250
		return c, perMember * (2 + c.NumGraphs() + c.NumGroups()), nil
	})
}

func (c *Contents) places(m bgv.Member) []int32 {
	if m.IsGroup {
		return c.groupPlaces
	}
	return c.graphPlaces
}

func (c *Contents) listing(m bgv.Member) *bgv.Listing {
	if m.IsGroup {
		return c.Group(m.Number)
	}
	return c.Graph(m.Number)
}

func (c *Contents) name(m bgv.Member) string {
	format := "%04d"
	if m.IsGroup {
		format = "g%03d"
	}
	return titled(fmt.Sprintf(format, m.Number), c.listing(m).Title)
}

func titled(number, title string) string {
	if slug := names.Slug(title); slug != "" {
		return number + "-" + slug
	}
	return number
}

// find returns the place of the member of a group whose name starts like the given one.
func (c *Contents) find(group int, name string) (place int, ok bool) {
	var m bgv.Member
	name, m.IsGroup = strings.CutPrefix(name, "g")
	if end := strings.IndexAny(name, "-."); end >= 0 {
		name = name[:end]
	}
	m.Number, _ = strconv.Atoi(name)
	if m.Number < 0 || m.Number >= len(c.places(m)) || c.listing(m).Group != group {
		return 0, false
	}
	return int(c.places(m)[m.Number]), true
}

// GraphPath returns the directory of graph n, relative to that of the dump.
func (c *Contents) GraphPath(n int) string {
	return path.Join(c.GroupPath(c.Graph(n).Group), c.name(bgv.Member{Number: n}))
}

// Visit decodes graph n without caching it.
func (c *Contents) Visit(ctx context.Context, n int, visit func(*ir.Graph)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	g, _, err := c.decode(ctx, n)
	if err == nil {
		visit(ir.New(g))
	}
	return err
}

func (c *Contents) phase(ctx context.Context, n int) (compare.Phase, error) {
	if err := ctx.Err(); err != nil {
		return compare.Phase{}, err
	}
	g, err := c.dump.Graph(ctx, n)
	return compare.Phase{Index: n, Title: c.Graph(n).Title, Graph: g}, err
}

// Kind returns what graph n is. The catalogue tells for IR, so only a tree is
// decoded, and that through the cache.
func (c *Contents) Kind(n int) (ir.Kind, error) {
	if c.Graph(n).HasInputs {
		return ir.IR, nil
	}
	g, err := c.dump.Graph(context.Background(), n)
	if err != nil {
		return ir.IR, err
	}
	return g.Kind(), nil
}

// Last returns the last graph of a kind that is directly in a group.
func (c *Contents) Last(group int, kind ir.Kind) (n int, found bool, err error) {
	return c.lastAmong(c.Members(group), kind)
}

func (c *Contents) lastAmong(members []bgv.Member, wanted ir.Kind) (n int, found bool, err error) {
	for _, member := range slices.Backward(members) {
		if member.IsGroup {
			continue
		}
		kind, err := c.Kind(member.Number)
		if err != nil {
			return 0, false, err
		}
		if kind == wanted {
			return member.Number, true, nil
		}
	}
	return 0, false, nil
}

// mainKind returns IR if a group holds any, and else the kind of its last tree.
func (c *Contents) mainKind(group int) (ir.Kind, error) {
	_, found, err := c.Last(group, ir.IR)
	if found || err != nil {
		return ir.IR, err
	}
	for _, member := range slices.Backward(c.Members(group)) {
		if !member.IsGroup {
			return c.Kind(member.Number)
		}
	}
	return ir.IR, nil
}

// phaseBefore returns the graph of n's kind before it in its group, or compare.Start.
func (c *Contents) phaseBefore(ctx context.Context, n int) (compare.Phase, error) {
	kind, err := c.Kind(n)
	if err != nil {
		return compare.Start, err
	}
	earlier := c.Members(c.Graph(n).Group)[:c.graphPlaces[n]]
	before, found, err := c.lastAmong(earlier, kind)
	if !found {
		return compare.Start, err
	}
	return c.phase(ctx, before)
}

func (c *Contents) phases(ctx context.Context, group int) iter.Seq2[compare.Phase, error] {
	return func(yield func(compare.Phase, error) bool) {
		for _, member := range c.Members(group) {
			if !member.IsGroup && !yield(c.phase(ctx, member.Number)) {
				return
			}
		}
	}
}

// history tells of a node in a group's graphs of one kind, as each kind has ids of its own.
func (c *Contents) history(ctx context.Context, group int, kind ir.Kind, id int32) ([]byte, error) {
	events, err := compare.History(id, func(yield func(compare.Phase, error) bool) {
		for phase, err := range c.phases(ctx, group) {
			if err == nil && phase.Graph.Kind() != kind {
				continue
			}
			if !yield(phase, err) {
				return
			}
		}
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fs.ErrNotExist
	}
	return compare.HistoryText(events), err
}
