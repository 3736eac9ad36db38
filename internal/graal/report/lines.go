// This file finds a method's hottest lines.

package report

import (
	"cmp"
	"context"
	"slices"

	"bgvfs/internal/graal/asm"
	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/plain"
)

// linesIn returns the samples of some owners that have a line, or else an instruction in a certain compilation.
func linesIn(ctx context.Context, counts *profile.Counts, owners []profile.Owner, shown *run.Compilation) (parts []profile.HotLine, err error) {
	for _, owner := range owners {
		if share := (run.Share{Part: counts.ByOwner[owner], Whole: counts.Total}); owner.Compilation != nil && share.Percent() < leastOfLine/10 {
			continue // Its few samples are not worth a disassembly.
		}
		lines, err := counts.LinesOf(ctx, owner)
		if err != nil {
			return nil, err
		}
		hasPlace := func(l profile.HotLine) bool {
			return l.Line != profile.Line{} || l.Offset >= 0 && l.Compilation == shown
		}
		parts = append(parts, lists.Where(lines, hasPlace)...)
	}
	return parts, nil
}

func samplesOf(l profile.HotLine) int { return l.Samples }

// linesByJFR divides a method's samples among its lines as JFR's are divided. It is for the code of which
// perf has only addresses.
func (r *reporter) linesByJFR(ctx context.Context, m method) ([]profile.HotLine, error) {
	counts, err := profile.Of(r.VM).CountsOfJFR(ctx)
	if err != nil {
		return nil, err
	}
	owners := lists.Where(counts.OwnersIn(r.Subject.Run, r.VM), func(o profile.Owner) bool { return methodOf(o) == m.name })
	total := lists.Sum(owners, func(o profile.Owner) int { return counts.ByOwner[o] })
	parts, err := linesIn(ctx, counts, owners, nil)
	for i := range parts {
		parts[i].Samples = parts[i].Samples * r.shareOf(m.owners).Part / total
	}
	return parts, err
}

// addLines adds a method's hottest lines. What a line of the user's has inlined from the platform counts as that line.
func (r *reporter) addLines(ctx context.Context, f *finding) error {
	parts, err := linesIn(ctx, r.counts, f.owners, f.shown)
	if err != nil {
		return err
	}
	remark := ""
	if r.counts.Tool == profile.Perf && 2*lists.Sum(parts, samplesOf) < r.shareOf(f.owners).Part {
		if parts, err = r.linesByJFR(ctx, f.method); err != nil {
			return err
		}
		remark = "(by JFR)"
		f.lacks.linesOfJFR = len(parts) > 0
		f.lacks.machineCode = len(parts) == 0 && f.shown != nil && f.shown.IsDumped() && !f.shown.HasCFG()
		if len(parts) == 0 && f.shown != nil && f.shown.Unit.Guest && f.shown.HasCFG() {
			f.lacks.guestLines = []string{f.name}
		}
	}
	mostFirst := func(a, b profile.HotLine) int {
		return cmp.Or(b.Samples-a.Samples, cmp.Compare(a.Line.Text(), b.Line.Text()), cmp.Compare(a.Via.Text(), b.Via.Text()))
	}
	var lines []profile.HotLine
	for _, same := range lists.Group(parts, func(l profile.HotLine) profile.Line { return cmp.Or(l.Via, l.Line).WithoutFile() }) {
		sum := slices.MinFunc(same, mostFirst)
		sum.Samples = lists.Sum(same, samplesOf)
		lines = append(lines, sum)
	}
	slices.SortFunc(lines, mostFirst)
	for _, l := range lines[:min(len(lines), mostLines)] {
		text := cmp.Or(where(l.Line, l.Via), "instructions that have no line, most at "+asm.OffsetText(l.Offset))
		if share := (run.Share{Part: l.Samples, Whole: r.counts.Total}); share.Percent() >= leastOfLine {
			leads := f.leadTo(l.Compilation, l.Nearest)
			if len(leads) > 0 && l.Offset >= 0 {
				leads[0].Offset = asm.OffsetText(l.Offset)
			}
			f.addFigure(DetailColumn, percent(share), plain.Join("  ", text, remark), leads)
		}
	}
	return nil
}
