package run

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"bgvfs/internal/graal/compare"
	"bgvfs/internal/parallel"
	"bgvfs/internal/text/row"
)

// phaseTotals sums the changes that a phase made, over all the graphs with its title.
type phaseTotals struct {
	title          string
	times, changed int
	added, removed int
	worst          *Graph // worst is the graph that grew most, or nil if none grew.
	worstGrowth    int
}

func (p *phaseTotals) add(g *Graph, effect compare.Effect) {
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

func (p *phaseTotals) growth() int { return p.added - p.removed }

// totalsByPhase returns the totals of each phase. The phase that grew graphs most comes first.
func totalsByPhase(ctx context.Context, all []*Compilation) ([]*phaseTotals, error) {
	effects, err := parallel.Map(ctx, all, effectsOf)
	if err != nil {
		return nil, err
	}
	byTitle := map[string]*phaseTotals{}
	for i, c := range all {
		for step, effect := range effects[i] {
			g := &c.Phases[step]
			if byTitle[g.Title()] == nil {
				byTitle[g.Title()] = &phaseTotals{title: g.Title()}
			}
			byTitle[g.Title()].add(g, effect)
		}
	}
	return slices.SortedFunc(maps.Values(byTitle), func(a, b *phaseTotals) int {
		return cmp.Or(cmp.Compare(b.growth(), a.growth()), cmp.Compare(a.title, b.title))
	}), nil
}

// PhasesTable returns phases.tsv, which has a row for each title of a phase.
func PhasesTable(ctx context.Context, all []*Compilation) ([]byte, error) {
	phases, err := totalsByPhase(ctx, all)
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
