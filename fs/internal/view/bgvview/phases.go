package bgvview

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strconv"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
)

// This file has the files that compare the graphs of a group: a graph's diff.txt, the
// group's timeline.tsv, and the history of a node.

// loader decodes graph n, through the cache or not.
type loader func(ctx context.Context, n int) (*ir.Graph, error)

func (d *Dump) cachedGraph(ctx context.Context, n int) (*ir.Graph, error) {
	return d.graph(n).decoded(ctx)
}

// phase returns graph n as package compare takes it, or compare.Start for dump.None.
func phase(c *dump.Contents, n int, load loader) compare.Phase {
	if n == dump.None {
		return compare.Start
	}
	return compare.Phase{Index: n, Title: c.Entry(n).Title, Load: func(ctx context.Context) (*ir.Graph, error) { return load(ctx, n) }}
}

func (g *graph) diffFile() tree.Entry {
	return g.growingFile(g.path, "diff.txt", func(ctx context.Context, c *dump.Contents) ([]byte, error) {
		earlier, err := c.Before(ctx, g.number)
		if err != nil {
			return nil, err
		}
		return compare.PhasesText(ctx, phase(c, earlier, g.cachedGraph), phase(c, g.number, g.cachedGraph))
	})
}

// timeline renders the group's timeline.tsv. It needs each graph only once, and so does
// not cache the graphs.
func (f folder) timeline(ctx context.Context, c *dump.Contents) ([]byte, error) {
	phases := lists.Map(c.GraphsIn(f.group), func(n int) compare.Phase { return phase(c, n, c.Graph) })
	steps, err := compare.Timeline(ctx, phases, nil)
	return compare.TimelineText(steps), err
}

// history renders the changes of a node through a group's graphs of one kind. Other
// graphs are left out, because each kind of graph numbers its nodes separately.
func (f folder) history(ctx context.Context, c *dump.Contents, kind ir.Kind, id int32) ([]byte, error) {
	var phases []compare.Phase
	for _, n := range c.GraphsIn(f.group) {
		other, err := c.Kind(ctx, n)
		if err != nil {
			return nil, err
		}
		if other == kind {
			phases = append(phases, phase(c, n, f.cachedGraph))
		}
	}
	events, err := compare.History(ctx, id, phases)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fs.ErrNotExist
	}
	return compare.HistoryText(events), err
}

// historyDir has a file for each node id of a group, and lists none of them.
type historyDir struct{ folder }

func (historyDir) At(context.Context, int) (tree.Entry, error) { return tree.Entry{}, io.EOF }

func (h historyDir) Lookup(_ context.Context, name string) (tree.Entry, error) {
	id, ok := nodeID(name)
	if !ok {
		return tree.Entry{}, fs.ErrNotExist
	}
	entry := h.growingFile(h.key(), name, func(ctx context.Context, c *dump.Contents) ([]byte, error) {
		kind, err := c.MainKind(ctx, h.group)
		if err != nil {
			return nil, err
		}
		return h.history(ctx, c, kind, id)
	})
	entry.Name = name
	entry.Slot = tree.NoSlot
	entry.Hidden = true
	return entry, nil
}

// historyFile returns the entry for a node's history, which is usually a link to the
// group's history file for the node's id. That file covers only the group's main kind
// of graph, so a node in a graph of another kind gets a file of its own.
func (n node) historyFile() tree.Entry {
	c, err := n.Contents()
	if err != nil {
		return failingFile(err)
	}
	group := folder{n.Dump, c.Entry(n.number).Group}
	kind, err := c.Kind(context.Background(), n.number)
	if err != nil {
		return failingFile(err)
	}
	mainKind, err := c.MainKind(context.Background(), group.group)
	if err != nil {
		return failingFile(err)
	}
	if kind == mainKind {
		return tree.Entry{Link: "../../../history/" + strconv.Itoa(int(n.id))}
	}
	return n.growingFile(n.key(), "history.txt", func(ctx context.Context, c *dump.Contents) ([]byte, error) {
		return group.history(ctx, c, kind, n.id)
	})
}

func failingFile(err error) tree.Entry {
	return tree.Entry{File: func(context.Context) (tree.Content, error) { return nil, err }}
}
