package bgvview

import (
	"context"

	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/summary"
)

// Totals returns how many rows of some kinds the summary of graph n has.
func (c *Contents) Totals(ctx context.Context, n int) (summary.Totals, error) {
	return c.dump.totals.GetContext(ctx, n, func(ctx context.Context) (totals summary.Totals, size int, err error) {
		err = c.Visit(ctx, n, func(g *ir.Graph) { totals = summary.TotalsOf(g) })
		return totals, 0, err
	})
}

// span is the first and the last of a compilation's phases, which settle those between.
type span struct{ first, last int }

// Effects returns what each of a compilation's Phases did to the graph before it.
func (c *Contents) Effects(ctx context.Context, phases []int) ([]compare.Effect, error) {
	if len(phases) == 0 {
		return nil, nil
	}
	return c.dump.effects.GetContext(ctx, span{phases[0], phases[len(phases)-1]}, func(ctx context.Context) ([]compare.Effect, int, error) {
		effects := make([]compare.Effect, len(phases))
		before := ir.Empty
		for i, n := range phases {
			err := c.Visit(ctx, n, func(g *ir.Graph) {
				effects[i] = compare.EffectOf(before, g)
				before = g
			})
			if err != nil {
				return nil, 0, err
			}
		}
		return effects, 24 * len(effects), nil
	})
}
