package bgvview

import (
	"fmt"
	"iter"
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
	path := c.name(bgv.Member{Number: n})
	for group := c.Graph(n).Group; group != bgv.NoGroup; group = c.Group(group).Group {
		path = c.name(bgv.Member{IsGroup: true, Number: group}) + "/" + path
	}
	return path
}

// Visit decodes graph n without caching it. The graph is valid only until visit returns.
func (c *Contents) Visit(n int, visit func(*ir.Graph)) error {
	return c.Archive.Visit(c.Catalogue, n, func(g *bgv.Graph) { visit(ir.New(g)) })
}

func (c *Contents) phase(n int) (compare.Phase, error) {
	g, err := c.dump.Graph(n)
	return compare.Phase{Index: n, Title: c.Graph(n).Title, Graph: g}, err
}

// phaseBefore returns the graph before n in its group, or compare.Start.
func (c *Contents) phaseBefore(n int) (compare.Phase, error) {
	members := c.Members(c.Graph(n).Group)
	for place := c.graphPlaces[n] - 1; place >= 0; place-- {
		if !members[place].IsGroup {
			return c.phase(members[place].Number)
		}
	}
	return compare.Start, nil
}

func (c *Contents) phases(group int) iter.Seq2[compare.Phase, error] {
	return func(yield func(compare.Phase, error) bool) {
		for _, member := range c.Members(group) {
			if !member.IsGroup && !yield(c.phase(member.Number)) {
				return
			}
		}
	}
}
