package run

import (
	"cmp"
	"context"
	"path"
	"path/filepath"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
)

// This file finds the compilations in a single dump. Each outermost group is a
// compilation, and so are the graphs that lie in no group. Within such a group, Graal
// dumps callees and snippets in nested groups, so the compiled graph's own phases
// are the IR of the least nested group that has any.

// Compilations returns the compilations of which the dump holds a graph, in its order.
// The compilations lack the facts that depend on other dumps, which [Of] adds. The
// caller must not modify them.
func (s *Source) Compilations(ctx context.Context) ([]Compilation, error) {
	contents, err := s.Contents()
	if err != nil {
		return nil, err
	}
	return s.compilations.GetContext(ctx, contents.Generation, func(ctx context.Context) ([]Compilation, int, error) {
		all, err := finder{s, contents}.findAll(ctx)
		return all, bytesPerGraph * contents.NumGraphs(), err
	})
}

// bytesPerGraph is about what a compilation takes for each of its graphs, with the
// graph's row in the catalogue, which the compilation keeps alive.
const bytesPerGraph = 300

type finder struct {
	source   *Source
	contents *dump.Contents
}

func (f finder) findAll(ctx context.Context) (all []Compilation, err error) {
	for _, group := range f.outermostGroups() {
		part, err := f.compilationIn(ctx, group)
		switch {
		case err != nil:
			return nil, err
		case len(part.Graphs) == 0:
		case len(all) > 0 && part.continues(&all[len(all)-1]):
			all[len(all)-1].extend(&part)
		default:
			all = append(all, part)
		}
	}
	for i := range all {
		if err := all[i].identify(ctx); err != nil {
			return nil, err
		}
	}
	all = joinRetriesWithin(all)
	if len(all) == 1 && all[0].ID == "" {
		all[0].ID = ir.IDWithin(filepath.Base(f.source.Path))
	}
	return all, nil
}

func (f finder) outermostGroups() []int {
	groups := []int{bgv.NoGroup}
	for _, member := range f.contents.Members(bgv.NoGroup) {
		if member.IsGroup {
			groups = append(groups, member.Number)
		}
	}
	return groups
}

func (f finder) compilationIn(ctx context.Context, outermost int) (Compilation, error) {
	found := Compilation{Run: f.source.Run, Path: path.Join(f.source.Name, f.contents.GroupPath(outermost))}
	if outermost != bgv.NoGroup {
		found.unit = ir.UnitOf(f.contents.Group(outermost).Title)
	}
	phasesDepth := -1
	var walk func(group, depth int) error
	walk = func(group, depth int) error {
		var phases []Graph
		for _, member := range f.contents.Members(group) {
			switch {
			case member.IsGroup && group == bgv.NoGroup:
			case member.IsGroup:
				if err := walk(member.Number, depth+1); err != nil {
					return err
				}
			default:
				kind, err := f.contents.Kind(ctx, member.Number)
				if err != nil {
					return err
				}
				g := Graph{f.source, f.contents, member.Number}
				found.Graphs = append(found.Graphs, g)
				if kind == ir.IR {
					phases = append(phases, g)
				}
			}
		}
		if len(phases) > 0 && (phasesDepth < 0 || depth <= phasesDepth) {
			found.Phases = phases
			phasesDepth = depth
		}
		return nil
	}
	err := walk(outermost, 0)
	return found, err
}

// continues reports whether c is a further part of the compilation earlier. Old
// releases close the group before they dump a call tree, and then open the group again.
func (c *Compilation) continues(earlier *Compilation) bool {
	startsAgain := earlier.Graphs[0].Title() == c.Graphs[0].Title()
	return c.unit.ID != "" && c.unit == earlier.unit && !startsAgain
}

func (c *Compilation) extend(part *Compilation) {
	c.Graphs = append(c.Graphs, part.Graphs...)
	c.Phases = append(c.Phases, part.Phases...)
}

// identify sets the facts about the compilation. Titles tell most of them, so it decodes
// at most one graph.
func (c *Compilation) identify(ctx context.Context) error {
	sample, err := c.sample(ctx)
	if err != nil {
		return err
	}
	if named, ok := sample.Unit(); ok && c.hasTitleOfFailure() {
		c.unit = named
	}
	respelt := c.unit.Respelt(sample)
	c.Method = respelt.Method(sample)
	c.Name = respelt.ShortName()
	c.Entry = respelt.Entry(sample)
	c.ID = cmp.Or(c.unit.ID, ir.IDWithin(sample.Identifier()))
	c.Tier = c.unit.Tier
	if c.unit.Guest && c.Tier == 0 {
		c.Tier = tierShownBy(sample)
	}
	c.Outcome, c.Failure = c.ending()
	return nil
}

// sample decodes a phase that tells what the group's title lacks: the id, the loop at which
// an OSR compilation is entered, or Truffle's tier. It returns ir.Empty if nothing is lacking.
func (c *Compilation) sample(ctx context.Context) (*ir.Graph, error) {
	if len(c.Phases) == 0 || c.unit.ID != "" && !c.unit.OSR {
		return ir.Empty, nil
	}
	phase := c.Phases[0]
	if c.unit.Guest && c.unit.Tier == 0 || c.hasTitleOfFailure() {
		phase = *c.Last() // The tier shows best in a late graph.
	}
	return phase.Contents.Graph(ctx, phase.Number)
}
