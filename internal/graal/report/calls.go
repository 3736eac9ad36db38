// This file finds the calls that remain in a compilation, and cost most.

package report

import (
	"cmp"
	"context"
	"slices"

	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/plain"
)

// hotCall is a call that remains, with what is known of its cost.
type hotCall struct {
	*inlining.Site
	via    profile.Line
	within run.Share
	// around is the samples of its block.
	around int
}

func (r *reporter) addCalls(ctx context.Context, f *finding) error {
	tree, err := inlining.Of(ctx, f.shown)
	if err != nil {
		return err
	}
	calls, err := r.hotCallsIn(ctx, f.shown, tree)
	f.lacks.positions = !tree.HasPositions && !f.shown.Unit.Guest
	for _, call := range calls[:min(len(calls), mostCalls)] {
		verb := "calls "
		if call.within.Whole > 0 {
			verb = "is within its call of "
		}
		text := verb + callee(call.Callee) + at(profile.ParseLine(call.Source), call.via)
		f.addFigure(DetailColumn, percent(call.within), plain.Join("; ", text, whyNotInlined(call.Site)), leadTo(f.shown, int(call.Call.ID)))
		f.lacks.reasons = f.lacks.reasons || len(call.Reasons) == 0 && !r.PrintsInlining && !f.shown.Unit.Guest
	}
	return err
}

// hotCallsIn goes by the time within a call, which JFR tells. It falls back on perf's samples around
// the call, and then on whether the call is in a loop.
func (r *reporter) hotCallsIn(ctx context.Context, c *run.Compilation, tree inlining.Tree) (calls []hotCall, err error) {
	shares, err := profile.SharesOf(ctx, c)
	if err != nil {
		return nil, err
	}
	g, err := c.Last().Load(ctx)
	if err != nil {
		return nil, err
	}
	tree.Walk(func(s *inlining.Site, _ int) {
		if s.Call == nil {
			return
		}
		call := hotCall{Site: s, via: profile.ParseLine(g.Node(s.Call.ID).Via())}
		isHot := s.Call.Heat.Depth > 0 && s.Call.Heat.Frequency > 1
		if r.counts.Total > 0 && shares != nil {
			call.within = shares.Within(s.Call.ID)
			call.around = shares.Around(s.Call.ID)
			isHot = cmp.Or(call.within, run.Share{Part: call.around, Whole: r.counts.Total}).Percent() >= leastOfCall
		}
		if isHot {
			calls = append(calls, call)
		}
	})
	slices.SortStableFunc(calls, func(a, b hotCall) int {
		return cmp.Or(b.within.Part-a.within.Part, b.around-a.around, cmp.Compare(b.Call.Heat.Frequency, a.Call.Heat.Frequency))
	})
	return lists.DistinctBy(calls, func(c hotCall) string { return c.Source }), nil
}
