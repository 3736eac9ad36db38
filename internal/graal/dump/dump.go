// Package dump is one BGV file as the analyses see it: a catalogue of its groups
// and graphs, and a way to decode any graph alone.
//
// A [Dump] stands for the file as long as it is mounted. Its [Contents] are the
// groups and graphs that it holds at one time. [Contents.Graph] is the only way to
// get a graph, and it has one rule: the graph never changes, and stays valid for
// as long as anyone holds it, on any goroutine. This package keeps no graph in a
// cache, so a pass over a whole run pushes nothing else out. A caller that returns
// to the same graph often, as the directories of a mount do, keeps it itself.
package dump

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/dustin/go-humanize/english"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
)

// Dump is an indexed BGV file. It is safe for concurrent use.
type Dump struct {
	Path    string
	Archive *bgv.Archive

	contents   atomic.Pointer[Contents] // the latest that were asked for
	treeKinds  *cache.Table[int, ir.Kind]
	checks     *cache.Table[int, ir.CheckPositions]
	generation atomic.Uint64
}

// New returns the dump that a scan has put into a store. It reads nothing yet.
func New(path string, store codec.Store, scanned bgv.Summary, c *cache.Cache) *Dump {
	return &Dump{
		Path:      path,
		Archive:   bgv.NewArchive(store, scanned, c),
		treeKinds: cache.NewTable[int, ir.Kind](c),
		checks:    cache.NewTable[int, ir.CheckPositions](c),
	}
}

// Grow updates the dump with the result of scanning the bytes appended to its file.
func (d *Dump) Grow(store codec.Store, scanned bgv.Summary) {
	d.Archive.Grow(store, scanned)
	d.generation.Add(1)
}

// Generation returns that of the dump's present Contents.
func (d *Dump) Generation() uint64 { return d.generation.Load() }

// Contents returns what the dump holds now. They lie outside the cache, as every compilation of a run refers to its own.
func (d *Dump) Contents() (*Contents, error) {
	known := d.contents.Load()
	generation := d.generation.Load()
	if known != nil && known.Generation == generation {
		return known, nil
	}
	catalogue, err := d.Archive.Catalogue()
	if err != nil {
		return nil, err
	}
	present := newContents(d, catalogue, generation)
	d.contents.CompareAndSwap(known, present)
	return present, nil
}

// Contents are the groups and graphs of a dump at one time. Both are known by their
// numbers, which count from 0 through the whole file. The later Contents of a
// growing dump only add to the earlier ones.
type Contents struct {
	*bgv.Catalogue
	Dump *Dump
	// Generation counts the times that the dump had grown. It belongs in the cache
	// key of anything that may differ once the dump has grown again.
	Generation uint64

	// These hold the position of each graph and each group among the children of its own group.
	graphPositions, groupPositions []int32
}

func newContents(d *Dump, catalogue *bgv.Catalogue, generation uint64) *Contents {
	c := &Contents{Catalogue: catalogue, Dump: d, Generation: generation}
	c.graphPositions = make([]int32, c.NumGraphs())
	c.groupPositions = make([]int32, c.NumGroups())
	for group := bgv.NoGroup; group < c.NumGroups(); group++ {
		for position, child := range c.Children(group) {
			c.positions(child)[child.Number] = int32(position)
		}
	}
	return c
}

func (c *Contents) positions(child bgv.Child) []int32 {
	if child.IsGroup {
		return c.groupPositions
	}
	return c.graphPositions
}

// Entry returns what the catalogue says of graph n: its title, group and counts.
func (c *Contents) Entry(n int) *bgv.Listing { return c.Catalogue.Graph(n) }

// Graph decodes graph n.
func (c *Contents) Graph(ctx context.Context, n int) (*ir.Graph, error) {
	if n >= c.NumGraphs() {
		return nil, fmt.Errorf("there is no graph %d: the dump has %s, numbered from 0", n, english.Plural(c.NumGraphs(), "graph", ""))
	}
	f := takeFollower(c.Dump, n)
	defer f.release()
	return f.decode(ctx, c, n)
}

// GraphsIn returns the numbers of the graphs that lie directly in a group.
func (c *Contents) GraphsIn(group int) (graphs []int) {
	for _, child := range c.Children(group) {
		if !child.IsGroup {
			graphs = append(graphs, child.Number)
		}
	}
	return graphs
}

// Kind tells whether graph n is IR or some kind of tree. IR is recognized from the
// catalogue, because only IR nodes have inputs. Any other graph is decoded, and its
// kind is cached.
func (c *Contents) Kind(ctx context.Context, n int) (ir.Kind, error) {
	if c.Entry(n).HasInputs {
		return ir.IR, nil
	}
	return c.Dump.treeKinds.GetContext(ctx, n, func(ctx context.Context) (ir.Kind, int, error) {
		g, err := c.Graph(ctx, n)
		if err != nil {
			return ir.IR, 0, err
		}
		return g.Kind(), 0, nil
	})
}

// None stands for no graph, where the number of a graph is expected.
const None = -1

// Before returns the nearest earlier graph that has the same kind and group as graph n, or None.
func (c *Contents) Before(ctx context.Context, n int) (int, error) {
	kind, err := c.Kind(ctx, n)
	if err != nil {
		return None, err
	}
	earlier := c.Children(c.Entry(n).Group)[:c.graphPositions[n]]
	return c.lastOfKind(ctx, earlier, kind)
}

// MainKind returns ir.IR if a group directly holds an IR graph or no graph at all.
// Otherwise it returns the kind of the group's last tree.
func (c *Contents) MainKind(ctx context.Context, group int) (ir.Kind, error) {
	lastIR, err := c.lastOfKind(ctx, c.Children(group), ir.IR)
	if lastIR != None || err != nil {
		return ir.IR, err
	}
	trees := c.GraphsIn(group)
	if len(trees) == 0 {
		return ir.IR, nil
	}
	return c.Kind(ctx, trees[len(trees)-1])
}

func (c *Contents) lastOfKind(ctx context.Context, children []bgv.Child, wanted ir.Kind) (int, error) {
	for _, child := range slices.Backward(children) {
		if child.IsGroup {
			continue
		}
		kind, err := c.Kind(ctx, child.Number)
		if err != nil {
			return None, err
		}
		if kind == wanted {
			return child.Number, nil
		}
	}
	return None, nil
}

// OnlyNamesLambda reports whether an outermost group is of a method that Graal parsed to find a stable
// name for it in the optimization log. The title has the id of the compilation that needed the name,
// though that is of another method. A group that cannot be read is taken for a compilation.
func (c *Contents) OnlyNamesLambda(group int) bool {
	if title := c.Group(group).Title; !strings.Contains(title, "Lambda") || ir.UnitOf(title).ID == "" {
		return false
	}
	decoded, err := c.Dump.Archive.Group(c.Catalogue, group)
	return err == nil && decoded.Props.Text("compilationId") == "InvalidCompilationID"
}

// LastIR returns the last IR graph that lies in a group at any depth, or None. With
// bgv.NoGroup it looks through the whole dump.
func (c *Contents) LastIR(ctx context.Context, group int) (int, error) {
	for _, child := range slices.Backward(c.Children(group)) {
		if child.IsGroup && group == bgv.NoGroup && c.OnlyNamesLambda(child.Number) {
			continue
		}
		if child.IsGroup {
			if n, err := c.LastIR(ctx, child.Number); n != None || err != nil {
				return n, err
			}
			continue
		}
		if kind, err := c.Kind(ctx, child.Number); kind == ir.IR || err != nil {
			return child.Number, err
		}
	}
	return None, nil
}
