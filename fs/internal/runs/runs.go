// Package runs finds the compilations in many dumps, and makes the tables of them.
package runs

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/parallel"
)

// Graph is one graph of a mounted dump.
type Graph struct {
	Dump     *library.Dump
	Contents *bgvview.Contents
	Number   int
}

// Title returns the graph's title.
func (g Graph) Title() string { return g.Contents.Graph(g.Number).Title }

// Path returns the graph's directory, relative to dumps/.
func (g Graph) Path() string { return g.Dump.Name + "/" + g.Contents.GraphPath(g.Number) }

// Nodes returns how many nodes the graph has.
func (g Graph) Nodes() int { return g.Contents.Graph(g.Number).Nodes }

// Visit decodes the graph without caching it. It is valid only until visit returns.
func (g Graph) Visit(ctx context.Context, visit func(*ir.Graph)) error {
	if err := g.Contents.Visit(ctx, g.Number, visit); err != nil {
		return fmt.Errorf("%s: %w", g.Dump.Path, err)
	}
	return nil
}

// Compilation is one compilation, which Truffle may have dumped into two files.
type Compilation struct {
	Run, Method, ID string
	// Nth is 1 for the first compilation of the method in its run and directory.
	Nth int
	// Path is the directory of its group, relative to dumps/.
	Path string
	// Graphs are all of them. Phases are those of the compiled graph itself, and
	// leave out trees, and the graphs of callees and snippets.
	Graphs, Phases []Graph
	// Last is the last of Phases, or nil.
	Last *Graph

	unit ir.Unit
}

// Of returns the compilations in dumps, in their order. It passes over other formats.
func Of(ctx context.Context, dumps []*library.Dump) ([]*Compilation, error) {
	parts, err := parallel.MapContext(ctx, dumps, partsIn)
	if err != nil {
		return nil, err
	}
	all := joinASTs(slices.Concat(parts...))
	count(all)
	return all, nil
}

func partsIn(_ context.Context, dump *library.Dump) (parts []*Compilation, err error) {
	view, isBGV := dump.View.(*bgvview.Dump)
	if !isBGV {
		return nil, nil
	}
	contents, err := view.Contents()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dump.Path, err)
	}
	found, err := contents.Compilations()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dump.Path, err)
	}
	graphs := func(numbers []int) []Graph {
		all := make([]Graph, len(numbers))
		for i, n := range numbers {
			all[i] = Graph{dump, contents, n}
		}
		return all
	}
	for _, f := range found {
		part := &Compilation{
			Run: dump.Run, Method: f.Method, ID: f.ID, Path: path.Join(dump.Name, contents.GroupPath(f.Group)),
			Graphs: graphs(f.Graphs), Phases: graphs(f.Phases), unit: f.Unit,
		}
		if part.ID == "" && len(found) == 1 {
			part.ID = ir.IDWithin(filepath.Base(dump.Path))
		}
		if len(part.Phases) > 0 {
			part.Last = &part.Phases[len(part.Phases)-1]
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// peers names the compilations that one VM may have made of one thing: a VM dumps into one directory.
type peers struct{ run, directory, name, id string }

func (c *Compilation) peers(name, id string) peers {
	return peers{c.Run, filepath.Dir(c.Graphs[0].Dump.Path), name, id}
}

// joinASTs adds each part that holds only a guest function's trees to the
// compilation of that function: by id if it has one, and else in turn.
func joinASTs(parts []*Compilation) []*Compilation {
	waiting := map[peers][]*Compilation{}
	for _, part := range parts {
		if !part.unit.Guest || part.Last == nil {
			continue
		}
		for _, id := range slices.Compact([]string{"", part.ID}) {
			key := part.peers(part.unit.Name, id)
			waiting[key] = append(waiting[key], part)
		}
	}
	return slices.DeleteFunc(parts, func(part *Compilation) bool {
		key := part.peers(part.unit.Name, part.ID)
		if !part.unit.Guest || part.Last != nil || len(waiting[key]) == 0 {
			return false
		}
		owner := waiting[key][0]
		owner.Graphs = append(owner.Graphs, part.Graphs...)
		waiting[key] = waiting[key][1:]
		return true
	})
}

// count numbers each method's compilations by their ids, as files sort 100 before 99.
func count(all []*Compilation) {
	byID := slices.Clone(all)
	slices.SortStableFunc(byID, func(a, b *Compilation) int { return cmp.Compare(a.number(), b.number()) })
	seen := map[peers]int{}
	for _, c := range byID {
		key := c.peers(c.Method, "")
		seen[key]++
		c.Nth = seen[key]
	}
}

// number returns the id, or 0 if there is none.
func (c *Compilation) number() int {
	n, _ := strconv.Atoi(c.ID)
	return n
}
