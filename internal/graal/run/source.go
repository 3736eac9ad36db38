package run

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"bgvfs/cache"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
)

// Source is a dump as a part of a run. It keeps the dump's compilations and caches their
// figures, so that they need not be computed again when another file of the run changes.
type Source struct {
	*dump.Dump
	Run  string // Run is the name of the run in runs/.
	Name string // Name is the dump's directory, relative to dumps/.
	// Directory is where the VM was dumping when it wrote the dump.
	Directory string
	// IsJoinedOnce is set for a dump that is not watched. What a join has found is then not kept for another.
	IsJoinedOnce bool

	serial uint64
	// found lies outside the cache, where the graphs that a query decodes would evict it.
	found atomic.Pointer[findings]

	measured measurements
	marks    *cache.Table[int, ir.Marks]
	effects  *cache.Table[span, []compare.Effect]
	backends *cache.Table[backendKey, backendJoin]
}

// findings are the compilations in one generation of a dump.
type findings struct {
	generation   uint64
	compilations []Compilation
	// process and dates tell who made the compilations when. Only a join needs them, so dates is nil until then.
	process string
	dates   []date
}

// NewSource returns a dump as a part of a run. It reads nothing.
func NewSource(d *dump.Dump, run, name string, c *cache.Cache) *Source {
	return &Source{
		Dump: d, Run: run, Name: name, Directory: DirectoryOf(d.Path), serial: rand.Uint64(),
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
	known, err := s.findings(ctx)
	if err != nil {
		return nil, err
	}
	s.found.Store(known)
	return known.compilations, nil
}

func (s *Source) findings(ctx context.Context) (*findings, error) {
	if known := s.found.Load(); known != nil && known.generation == s.Generation() {
		return known, nil
	}
	contents, err := s.Contents()
	if err != nil {
		return nil, err
	}
	all, err := finder{s, contents}.findAll(ctx)
	if err != nil {
		return nil, err
	}
	return &findings{generation: contents.Generation, compilations: all}, nil
}

// datedFindings is findings, with the process and the dates.
func (s *Source) datedFindings(ctx context.Context) (*findings, error) {
	known, err := s.findings(ctx)
	if err != nil || len(known.dates) == len(known.compilations) {
		return known, err
	}
	props, err := s.Archive.Props(known.compilations[0].Graphs[0].Contents.Catalogue)
	if err != nil {
		return nil, err
	}
	dated := *known
	dated.process = props.Text("vm.uuid")
	for i := range known.compilations {
		written, err := known.compilations[i].groupText(ctx, "date")
		if err != nil {
			return nil, err
		}
		dated.dates = append(dated.dates, parseDate(written))
	}
	if !s.IsJoinedOnce {
		s.found.Store(&dated)
	}
	return &dated, nil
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
