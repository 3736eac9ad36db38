package runs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"bgvfs/internal/graal/compare"
	"bgvfs/internal/parallel"
	"bgvfs/internal/row"
)

// phase is what all the graphs with one title did to the graphs before them.
type phase struct {
	title          string
	times, changed int
	added, removed int
	worst          *Graph // nil if it never grew one
	worstGrowth    int
}

func (p *phase) add(g *Graph, effect compare.Effect) {
	p.times++
	if effect != (compare.Effect{}) {
		p.changed++
	}
	p.added += effect.Added
	p.removed += effect.Removed
	if growth := effect.Added - effect.Removed; growth > p.worstGrowth {
		p.worst = g
		p.worstGrowth = growth
	}
}

func (p *phase) growth() int { return p.added - p.removed }

func effectsOf(ctx context.Context, c *Compilation) ([]compare.Effect, error) {
	if c.Last == nil {
		return nil, nil
	}
	graphs := make([]int, len(c.Phases))
	for i, g := range c.Phases {
		graphs[i] = g.Number
	}
	effects, err := c.Last.Contents.Effects(ctx, graphs)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Last.Dump.Path, err)
	}
	return effects, nil
}

// phasesOf returns the phase that grew graphs most first.
func phasesOf(ctx context.Context, all []*Compilation) ([]*phase, error) {
	effects, err := parallel.MapContext(ctx, all, effectsOf)
	if err != nil {
		return nil, err
	}
	byTitle := map[string]*phase{}
	for i, c := range all {
		for step, effect := range effects[i] {
			g := &c.Phases[step]
			if byTitle[g.Title()] == nil {
				byTitle[g.Title()] = &phase{title: g.Title()}
			}
			byTitle[g.Title()].add(g, effect)
		}
	}
	return slices.SortedFunc(maps.Values(byTitle), func(a, b *phase) int {
		return cmp.Or(cmp.Compare(b.growth(), a.growth()), cmp.Compare(a.title, b.title))
	}), nil
}

func phasesText(ctx context.Context, all []*Compilation) ([]byte, error) {
	phases, err := phasesOf(ctx, all)
	if err != nil {
		return nil, err
	}
	text := row.Append(nil, "phase", "times", "changed", "added", "removed", "growth", "worst")
	for _, p := range phases {
		worst := row.None
		if p.worst != nil {
			worst = p.worst.Path()
		}
		fields := slices.Concat([]string{p.title}, numbers(p.times, p.changed, p.added, p.removed, p.growth()))
		text = appendWithPath(text, fields, worst)
	}
	return text, nil
}
