package run

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"bgvfs/cache"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/summary"
)

// Source is a dump as a part of a run. It keeps the dump's compilations and caches their
// figures, so that they need not be computed again when another file of the run changes.
type Source struct {
	*dump.Dump
	Run  string // Run is the name of the run in runs/.
	Name string // Name is the dump's directory, relative to dumps/.
	// Directory is where the VM was dumping when it wrote the dump.
	Directory string

	serial uint64
	// found and attributed lie outside the cache, where the graphs that a query decodes would evict them.
	found, attributed atomic.Pointer[findings]

	totals   *cache.Table[int, summary.Totals]
	marks    *cache.Table[int, ir.Marks]
	effects  *cache.Table[span, []compare.Effect]
	backends *cache.Table[backendKey, backendJoin]
}

// findings are the compilations in one generation of a dump.
type findings struct {
	generation   uint64
	compilations []Compilation
}

// NewSource returns a dump as a part of a run. It reads nothing.
func NewSource(d *dump.Dump, run, name string, c *cache.Cache) *Source {
	return &Source{
		Dump: d, Run: run, Name: name, Directory: DirectoryOf(d.Path), serial: rand.Uint64(),
		totals:   cache.NewTable[int, summary.Totals](c),
		marks:    cache.NewTable[int, ir.Marks](c),
		effects:  cache.NewTable[span, []compare.Effect](c),
		backends: cache.NewTable[backendKey, backendJoin](c),
	}
}

// Serial returns a number that no other Source has.
func (s *Source) Serial() uint64 { return s.serial }

// Compilations returns the compilations of which the dump holds a graph, in its order.
// They have only what the titles tell, and no VM. The caller must not modify them.
func (s *Source) Compilations(ctx context.Context) ([]Compilation, error) {
	return s.remembered(&s.found, func(contents *dump.Contents) ([]Compilation, error) {
		return finder{s, contents}.findAll(ctx)
	})
}

// attributedCompilations is Compilations, with what the dump tells of who compiled it when.
func (s *Source) attributedCompilations(ctx context.Context) ([]Compilation, error) {
	return s.remembered(&s.attributed, func(contents *dump.Contents) ([]Compilation, error) {
		found, err := s.Compilations(ctx)
		if err != nil {
			return nil, err
		}
		all := slices.Clone(found)
		props, err := s.Archive.Props(contents.Catalogue)
		if err != nil {
			return nil, err
		}
		for i := range all {
			c := &all[i]
			written, err := c.groupText(ctx, "date")
			if err != nil {
				return nil, err
			}
			c.date = parseDate(written)
			c.process = props.Text("vm.uuid")
		}
		return all, nil
	})
}

// remembered calls find, unless memory has its result for the dump as it is now.
func (s *Source) remembered(memory *atomic.Pointer[findings], find func(*dump.Contents) ([]Compilation, error)) ([]Compilation, error) {
	if known := memory.Load(); known != nil && known.generation == s.Generation() {
		return known.compilations, nil
	}
	contents, err := s.Contents()
	if err != nil {
		return nil, err
	}
	all, err := find(contents)
	if err == nil {
		memory.Store(&findings{contents.Generation, all})
	}
	return all, err
}

// Graph names a graph of a run, without decoding it.
type Graph struct {
	Source   *Source
	Contents *dump.Contents
	Number   int
}

// Title returns the graph's title.
func (g Graph) Title() string { return g.Contents.Entry(g.Number).Title }

// Path returns the graph's directory, relative to dumps/.
func (g Graph) Path() string { return g.Source.Name + "/" + g.Contents.GraphPath(g.Number) }

// Nodes returns how many nodes the graph has.
func (g Graph) Nodes() int { return g.Contents.Entry(g.Number).Nodes }

// Load decodes the graph. An error names the file.
func (g Graph) Load(ctx context.Context) (*ir.Graph, error) {
	decoded, err := g.Contents.Graph(ctx, g.Number)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", g.Source.Path, err)
	}
	return decoded, nil
}

// totals returns the summary.Totals of the graph. It decodes the graph only if they are
// not cached.
func (g Graph) totals(ctx context.Context) (summary.Totals, error) {
	return g.Source.totals.GetContext(ctx, g.Number, func(ctx context.Context) (summary.Totals, int, error) {
		decoded, err := g.Load(ctx)
		if err != nil {
			return summary.Totals{}, 0, err
		}
		return summary.TotalsOf(decoded), 0, nil
	})
}

// PhasesToCompare returns the phases, numbered by their positions.
func (c *Compilation) PhasesToCompare() []compare.Phase {
	phases := make([]compare.Phase, len(c.Phases))
	for i, phase := range c.Phases {
		phases[i] = compare.Phase{Index: i, Title: phase.Title(), Load: phase.Load}
	}
	return phases
}

// span is the numbers of the first and the last phase of a compilation.
type span struct{ first, last int }

// effectsOf returns what each of a compilation's phases did to the graph before it.
func effectsOf(ctx context.Context, c *Compilation) ([]compare.Effect, error) {
	last := c.Last()
	if last == nil {
		return nil, nil
	}
	key := span{c.Phases[0].Number, last.Number}
	return last.Source.effects.GetContext(ctx, key, func(ctx context.Context) ([]compare.Effect, int, error) {
		effects := make([]compare.Effect, len(c.Phases))
		err := compare.Walk(ctx, c.PhasesToCompare(), func(position int, before, after *ir.Graph) {
			effects[position] = compare.EffectOf(before, after)
		})
		const bytesPerEffect = 24
		return effects, bytesPerEffect * len(effects), err
	})
}
