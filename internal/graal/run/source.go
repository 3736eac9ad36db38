package run

import (
	"context"
	"fmt"

	"bgvfs/cache"
	"bgvfs/internal/graal/beside"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/summary"
)

// Source is a dump as a member of a run. It caches the dump's compilations and their
// figures, so that they need not be computed again when another dump of the run
// changes.
type Source struct {
	*dump.Dump
	Run  string // Run is the name of the run in runs/.
	Name string // Name is the dump's directory, relative to dumps/.
	// FilesBeside returns the files that a VM wrote beside its dumps. It may be nil.
	FilesBeside func(directory string) []*beside.File

	compilations *cache.Table[int64, []Compilation] // by the dump's generation
	totals       *cache.Table[int, summary.Totals]
	effects      *cache.Table[span, []compare.Effect]
	backends     *cache.Table[backendKey, backendJoin]
}

// NewSource returns a dump as a member of a run. It reads nothing.
func NewSource(d *dump.Dump, run, name string, c *cache.Cache) *Source {
	return &Source{
		Dump: d, Run: run, Name: name,
		compilations: cache.NewTable[int64, []Compilation](c),
		totals:       cache.NewTable[int, summary.Totals](c),
		effects:      cache.NewTable[span, []compare.Effect](c),
		backends:     cache.NewTable[backendKey, backendJoin](c),
	}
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
		before := ir.Empty
		for i, phase := range c.Phases {
			after, err := phase.Load(ctx)
			if err != nil {
				return nil, 0, err
			}
			effects[i] = compare.EffectOf(before, after)
			before = after
		}
		const bytesPerEffect = 24
		return effects, bytesPerEffect * len(effects), nil
	})
}
