// This file orders the differences of two profiled runs by what they cost.
//
// Two runs of one program differ in far more than the chance of sampling. The compiler inlines other
// calls each time, which moves samples from one compilation to another. The time within a method and
// all that it calls does not move, so that decides whether a method has become slower.

package run

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"bgvfs/internal/lists"
	"bgvfs/internal/text/row"
)

// Trend says how the time of B compares with that of A.
type Trend string

// The trends, in the order in which their rows come.
const (
	More Trend = "more"
	Less Trend = "less"
	// Unknown means that samples have come or gone, and may only have moved between compilations.
	Unknown Trend = "unknown"
	// Noise means that the difference is no larger than between two runs of one program.
	Noise Trend = "noise"
)

// These bounds lie above the differences between equal runs of a database on a busy machine.
const (
	noiseDeviations = 4
	// Counts also follow the load of the machine, so they must grow by a larger factor than shares.
	shareFactor, countFactor = 1.5, 2
	// JFR may give the samples of one slow instruction to another inlined method in each run. So a smaller
	// difference than this percentage of the run must also show in the method's own code.
	convincing = 15
)

// trendOf also returns the difference, as a percentage of the shorter run.
func trendOf(a, b Share) (trend Trend, percent float64) {
	onePercent := float64(min(a.Whole, b.Whole)) / 100
	for _, each := range []struct{ a, b, factor float64 }{
		{onePercent * a.Percent(), onePercent * b.Percent(), shareFactor},
		{float64(a.Part), float64(b.Part), countFactor},
	} {
		difference := math.Abs(each.b - each.a)
		switch {
		case difference <= noiseDeviations*math.Sqrt(each.a+each.b):
		case each.b > each.factor*each.a:
			return More, difference / onePercent
		case each.a > each.factor*each.b:
			return Less, difference / onePercent
		}
	}
	return Noise, 0
}

// Cost is the samples of something in both runs. Its Trend is "" unless both have a profile.
type Cost struct {
	A, B  int
	Trend Trend
}

func (c Cost) details() []row.Detail {
	if c.Trend == "" {
		return nil
	}
	return []row.Detail{{Key: "samples", Value: fmt.Sprintf("%d>%d", c.A, c.B)}, {Key: "time", Value: string(c.Trend)}}
}

func (c Cost) compare(other Cost) int {
	order := []Trend{More, Less, Unknown, Noise}
	change := func(c Cost) int { return max(c.A-c.B, c.B-c.A) }
	return cmp.Or(slices.Index(order, c.Trend)-slices.Index(order, other.Trend), change(other)-change(c))
}

// weigh adds the samples, if both runs have those of one profiler.
func (r *Result) weigh(ctx context.Context, a, b []*Compilation) error {
	toolsA, err := toolsOf(ctx, a)
	if err != nil {
		return err
	}
	toolsB, err := toolsOf(ctx, b)
	if err != nil || len(toolsA) != 1 || !slices.Equal(toolsA, toolsB) {
		return err
	}
	r.IsProfiled = true
	for i := range r.Changed {
		if r.Changed[i].Cost, err = costOf(ctx, r.Changed[i].pair); err != nil {
			return err
		}
	}
	slices.SortStableFunc(r.Changed, func(x, y Change) int { return x.Cost.compare(y.Cost) })
	return nil
}

// toolsOf returns the profilers whose samples are placed in some compilations.
func toolsOf(ctx context.Context, all []*Compilation) (tools []string, err error) {
	for _, c := range lists.DistinctBy(all, func(c *Compilation) *VM { return c.VM }) {
		if c.VM.Profile == nil {
			continue
		}
		samples, err := c.VM.Profile.Samples(ctx)
		if err != nil {
			return nil, err
		}
		if samples.ByID != nil && samples.Total > 0 {
			tools = lists.AppendNew(tools, samples.Tool)
		}
	}
	return tools, nil
}

func costOf(ctx context.Context, p pair) (cost Cost, err error) {
	var own, within [2]Share
	for side, c := range []*Compilation{p.a, p.b} {
		if own[side], err = c.Share(ctx); err != nil {
			return cost, err
		}
		if own[side].Whole == 0 {
			return Cost{Trend: Unknown}, nil
		}
		if within[side], err = c.VM.Profile.Within(ctx, c); err != nil {
			return cost, err
		}
	}
	ownTrend, _ := trendOf(own[0], own[1])
	cost = Cost{own[0].Part, own[1].Part, Noise}
	hasCallers := within[0].Whole > 0 && within[1].Whole > 0
	switch trend, percent := trendOf(within[0], within[1]); {
	case !hasCallers && ownTrend != Noise:
		cost.Trend = Unknown
	case hasCallers && (trend == ownTrend || percent >= convincing):
		cost.Trend = trend
	}
	return cost, nil
}
