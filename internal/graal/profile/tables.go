// This file writes hot.tsv and allocations.tsv.

package profile

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/parallel"
	"bgvfs/internal/text/row"
)

// profilesOf returns the profiles of a run's VMs.
func profilesOf(r *run.Run) []*Profile {
	return lists.Where(lists.Map(r.VMs, Of), func(p *Profile) bool { return p != nil })
}

// OwnersIn returns the owners of a VM's samples that belong in the tables of a run.
func (c *Counts) OwnersIn(r *run.Run, vm *run.VM) []Owner {
	return lists.Where(slices.Collect(maps.Keys(c.ByOwner)), func(o Owner) bool { return r.Shows(vm, o.Compilation) })
}

func pathOf(o Owner) string {
	if o.Compilation == nil {
		return ""
	}
	return o.Compilation.Path
}

// hotRow is a row of hot.tsv.
type hotRow struct {
	HotLine
	vm    *run.VM
	total int
}

// HotTable returns hot.tsv, which has a row for each line of each owner.
func HotTable(ctx context.Context, r *run.Run) ([]byte, error) {
	var rows []hotRow
	for _, p := range profilesOf(r) {
		counts, err := p.Counts(ctx)
		if err != nil {
			return nil, err
		}
		lines, err := parallel.Map(ctx, counts.OwnersIn(r, p.vm), counts.LinesOf)
		if err != nil {
			return nil, err
		}
		for _, line := range lists.Without(slices.Concat(lines...), func(l HotLine) bool { return l.Tier == Foreign }) {
			rows = append(rows, hotRow{line, p.vm, counts.Total})
		}
	}
	if foreign := foreignSamples(r); foreign > 0 {
		rows = append(rows, hotRow{HotLine: HotLine{Owner: Owner{Tier: Foreign}, Samples: foreign}, vm: &run.VM{}})
	}
	rank := func(r hotRow) int {
		if r.IsApart() {
			return 0
		}
		return r.Samples
	}
	slices.SortStableFunc(rows, func(a, b hotRow) int {
		return cmp.Or(rank(b)-rank(a), cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Line.Text(), b.Line.Text()), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Tier, b.Tier))
	})
	text := row.Append(nil, "share", "samples", "source", "method", "id", "path", "tier", "via", "run", "pid")
	for _, r := range rows {
		share := run.Share{Part: r.Samples, Whole: r.total}
		if r.IsApart() {
			share.Whole = 0
		}
		fields := []string{share.Text(), strconv.Itoa(r.Samples), r.Line.Text(), r.Name(), r.ID}
		text = row.AppendWithPath(text, fields, pathOf(r.Owner), string(r.Tier), r.Via.Text(), r.vm.Run, r.vm.Process)
	}
	return text, nil
}

// foreignSamples counts the samples in perf's files that are of none of a run's VMs. Several VMs may share a file.
func foreignSamples(r *run.Run) (foreign int) {
	isCounted := map[*run.File]bool{}
	for _, p := range lists.Where(profilesOf(r), func(p *Profile) bool { return r.Shows(p.vm, nil) }) {
		for _, f := range p.perf {
			if !isCounted[f.File] {
				foreign += f.facts.Samples
			}
			isCounted[f.File] = true
			foreign -= f.facts.VMs[p.vm.Process].Samples
		}
	}
	return foreign
}

// AllocationsTable returns allocations.tsv, which has a row for each type that a method allocated in a line.
func AllocationsTable(ctx context.Context, r *run.Run) ([]byte, error) {
	type allocatedRow struct {
		Allocated
		vm *run.VM
	}
	var rows []allocatedRow
	for _, p := range profilesOf(r) {
		all, err := p.Allocations(ctx)
		if err != nil {
			return nil, err
		}
		for _, a := range lists.Where(all, func(a Allocated) bool { return r.Shows(p.vm, a.Compilation) }) {
			rows = append(rows, allocatedRow{a, p.vm})
		}
	}
	rank := func(r allocatedRow) int { return min(r.Bytes.Part, r.Bytes.Whole) } // What is counted apart has no whole.
	slices.SortStableFunc(rows, func(a, b allocatedRow) int { return rank(b) - rank(a) })
	text := row.Append(nil, "share", "type", "method", "source", "escapes", "path", "bytes", "cause", "via", "id", "node", "run", "pid")
	for _, r := range rows {
		fields := []string{r.Bytes.Text(), r.Type, r.Name(), r.Line.Text(), r.Escapes}
		text = row.AppendWithPath(text, fields, pathOf(r.Owner), strconv.Itoa(r.Bytes.Part), r.Cause, r.Via.Text(), r.ID, r.Node, r.vm.Run, r.vm.Process)
	}
	return text, nil
}
