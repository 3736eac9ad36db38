// This file says how the samples divide among the sorts of code.

package report

import (
	"fmt"
	"slices"

	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/plain"
)

// tierWords has the report's words for each tier, in the order of the report.
var tierWords = []struct {
	tier  profile.Tier
	words string
}{
	{run.Graal, "Graal's code"},
	{run.C2, "C2's code"},
	{profile.Compiled, "compiled code of an unknown tier"},
	{hotspot.C1, "C1's code"},
	{profile.Interpreter, "interpreter"},
	{profile.InterpreterOrStub, "interpreter and stubs"},
	{profile.Stub, "stubs"},
	{profile.Unplaced, "unknown code"},
	{profile.GC, "garbage collection"},
	{profile.VM, "VM"},
	{profile.Native, "native libraries"},
	{profile.Kernel, "kernel"},
}

// samplesIn returns the share of some tiers.
func (r *reporter) samplesIn(tiers ...profile.Tier) run.Share {
	owners := lists.Where(r.owners, func(o profile.Owner) bool { return slices.Contains(tiers, o.Tier) })
	return r.shareOf(owners)
}

func (r *reporter) shareOf(owners []profile.Owner) run.Share {
	return run.Share{Part: lists.Sum(owners, func(o profile.Owner) int { return r.counts.ByOwner[o] }), Whole: r.counts.Total}
}

func (r *reporter) whereTimeWent() (s Section) {
	if r.counts.Total == 0 {
		return nil
	}
	var parts []string
	for _, each := range tierWords {
		const visible = 0.5
		if share := r.samplesIn(each.tier); share.Percent() >= visible {
			parts = append(parts, percent(share)+" "+each.words)
		}
	}
	s.add(0, "Where the time went")
	s.add(2, plain.Join(", ", parts...))
	if compiler := r.counts.Apart(); compiler > 0 {
		s.add(2, fmt.Sprintf("Apart from that, the compilers' threads took %s as much again.", percent(run.Share{Part: compiler, Whole: r.counts.Total})))
	}
	return s
}
