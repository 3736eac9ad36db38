package bgvview

import (
	"context"
	"path/filepath"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/page"
)

// PageName is the name of the page in a group or a dump.
const PageName = "phases.html"

func (f folder) pageFile() tree.Entry {
	return f.growingFile(f.key(), PageName, func(ctx context.Context, c *Contents) ([]byte, error) { return c.Page(ctx, f.group) })
}

// Page returns the page of all the graphs within a group, or within the dump for bgv.NoGroup.
func (c *Contents) Page(ctx context.Context, group int) ([]byte, error) {
	members := c.Members(group)
	if group == bgv.NoGroup && len(members) == 1 && members[0].IsGroup {
		group = members[0].Number
	}
	title := filepath.Base(c.dump.source.Path)
	if group != bgv.NoGroup {
		title = c.Group(group).Title
	}
	return page.HTML(title, c.appendPageGraphs(ctx, nil, group, 0, ""))
}

func (c *Contents) appendPageGraphs(ctx context.Context, all []page.Graph, group, depth int, groupTitle string) []page.Graph {
	for _, member := range c.Members(group) {
		listing := c.listing(member)
		if member.IsGroup {
			all = c.appendPageGraphs(ctx, all, member.Number, depth+1, listing.Title)
			continue
		}
		all = append(all, page.Graph{
			Index: member.Number, Title: listing.Title, Group: group, Depth: depth, GroupTitle: groupTitle, Nodes: listing.Nodes,
			Load: func() (*ir.Graph, error) {
				phase, err := c.phase(ctx, member.Number)
				return phase.Graph, err
			},
		})
	}
	return all
}
