package bgvview

import (
	"cmp"
	"context"
	"path"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
)

// Compilation is as much of one compilation as a dump holds.
type Compilation struct {
	Unit       ir.Unit
	Method, ID string
	// Group is the outermost one, or bgv.NoGroup for the graphs that are in none.
	Group int
	// Graphs are all of them. Phases are those of the compiled graph itself, and
	// leave out trees, and the graphs of callees and snippets.
	Graphs, Phases []int
	// Last is the last of Phases, or -1.
	Last int
}

// Compilations returns those that the dump holds a graph of, in its order.
func (c *Contents) Compilations() ([]Compilation, error) {
	return c.dump.compilations.Get(c.generation, func() ([]Compilation, int, error) {
		all, err := c.findCompilations()
		return all, 256*len(all) + 16*c.NumGraphs(), err
	})
}

func (c *Contents) findCompilations() (all []Compilation, err error) {
	for _, group := range c.outermost() {
		part, err := c.compilationIn(group)
		switch {
		case err != nil:
			return nil, err
		case len(part.Graphs) == 0:
		case len(all) > 0 && c.continues(&all[len(all)-1], &part):
			all[len(all)-1].extend(&part)
		default:
			all = append(all, part)
		}
	}
	for i := range all {
		if err := c.identify(&all[i]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (c *Contents) outermost() []int {
	groups := []int{bgv.NoGroup}
	for _, member := range c.Members(bgv.NoGroup) {
		if member.IsGroup {
			groups = append(groups, member.Number)
		}
	}
	return groups
}

// compilationIn takes for the phases the IR of the least nested group that has
// any, as callees and snippets are dumped in groups within it.
func (c *Contents) compilationIn(outermost int) (Compilation, error) {
	found := Compilation{Group: outermost}
	if outermost != bgv.NoGroup {
		found.Unit = ir.UnitOf(c.Group(outermost).Title)
	}
	phasesDepth := -1
	var walk func(group, depth int) error
	walk = func(group, depth int) error {
		var phases []int
		for _, member := range c.Members(group) {
			switch {
			case member.IsGroup && group == bgv.NoGroup:
			case member.IsGroup:
				if err := walk(member.Number, depth+1); err != nil {
					return err
				}
			default:
				kind, err := c.Kind(member.Number)
				if err != nil {
					return err
				}
				found.Graphs = append(found.Graphs, member.Number)
				if kind == ir.IR {
					phases = append(phases, member.Number)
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

// continues reports whether a group is more of the compilation before it: old
// releases close the group around a call tree, and open it again.
func (c *Contents) continues(earlier, part *Compilation) bool {
	startsAgain := c.Graph(earlier.Graphs[0]).Title == c.Graph(part.Graphs[0]).Title
	return part.Unit.ID != "" && part.Unit == earlier.Unit && !startsAgain
}

func (found *Compilation) extend(part *Compilation) {
	found.Graphs = append(found.Graphs, part.Graphs...)
	found.Phases = append(found.Phases, part.Phases...)
}

// identify decodes a graph only where the title does not tell enough.
func (c *Contents) identify(found *Compilation) error {
	name := func(sample *ir.Graph) {
		found.Method = found.Unit.Method(sample)
		found.ID = cmp.Or(found.Unit.ID, ir.IDWithin(sample.Identifier()))
	}
	name(ir.Empty)
	found.Last = -1
	if len(found.Phases) == 0 {
		return nil
	}
	found.Last = found.Phases[len(found.Phases)-1]
	if found.ID != "" && !found.Unit.OSR {
		return nil
	}
	return c.Visit(context.Background(), found.Phases[0], name)
}

// GroupPath returns the directory of a group, relative to that of the dump.
func (c *Contents) GroupPath(group int) string {
	if group == bgv.NoGroup {
		return ""
	}
	return path.Join(c.GroupPath(c.Group(group).Group), c.name(bgv.Member{IsGroup: true, Number: group}))
}
