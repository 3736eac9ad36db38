package page

import (
	"context"
	"path/filepath"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/sourcefile"
)

// Name is the name of the page in the directory of a group or a dump.
const Name = "phases.html"

// Extras are what a page may show besides the graphs.
type Extras struct {
	// Compilations may include those of other dumps.
	Compilations []*run.Compilation
	Sources      *sourcefile.Dir
}

// addTo gives each graph of a dump its extras.
func (e Extras) addTo(graphs []Graph, c *dump.Contents) {
	ends := map[int]*run.Compilation{}
	for _, each := range e.Compilations {
		if last := each.Last(); last != nil && last.Contents.Dump == c.Dump && (e.Sources != nil || HasMoreToShow(each)) {
			ends[last.Number] = each
		}
	}
	for i := range graphs {
		graphs[i].Ends = ends[graphs[i].Index]
		graphs[i].Sources = e.Sources
	}
}

// OfCompilation returns the page of the outermost group around a compilation's last graph.
func OfCompilation(ctx context.Context, c *run.Compilation) ([]byte, error) {
	last := c.Last()
	groups := last.Contents.GroupsAlong(last.Contents.GraphPath(last.Number))
	outermost := groups[min(1, len(groups)-1)]
	return OfGroup(ctx, last.Contents, outermost, Extras{Compilations: []*run.Compilation{c}})
}

// OfGroup returns the page of all the graphs within a group, or within the dump for bgv.NoGroup.
func OfGroup(ctx context.Context, c *dump.Contents, group int, extras Extras) ([]byte, error) {
	children := c.Members(group)
	if group == bgv.NoGroup && len(children) == 1 && children[0].IsGroup {
		group = children[0].Number
	}
	title := filepath.Base(c.Dump.Path)
	if group != bgv.NoGroup {
		title = c.Group(group).Title
	}
	graphs := appendGraphs(nil, c, group, 0, "")
	extras.addTo(graphs, c)
	return HTML(ctx, title, graphs)
}

func appendGraphs(all []Graph, c *dump.Contents, group, depth int, groupTitle string) []Graph {
	for _, child := range c.Members(group) {
		entry := c.Describe(child)
		if child.IsGroup {
			all = appendGraphs(all, c, child.Number, depth+1, entry.Title)
			continue
		}
		all = append(all, Graph{
			Index: child.Number, Title: entry.Title, Group: group, Depth: depth, GroupTitle: groupTitle, Nodes: entry.Nodes,
			Load: func(ctx context.Context) (*ir.Graph, error) { return c.Graph(ctx, child.Number) },
		})
	}
	return all
}
